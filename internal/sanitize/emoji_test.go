package sanitize

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAJoinerBetweenEmojiDisguisesNothing(t *testing.T) {
	for text, want := range map[string]bool{
		"plain": false, "👩🏽\u200d🚀 ship": false, "❤\ufe0f\u200d🔥": false, "👨\u200d👩\u200d👧": false, "🤷\u200d♀\ufe0f": false,
		"r\u200dm": true, "👩\u200dm": true, "\u200d🚀": true, "👩\u200d": true, "👩\u200d\u200d🚀": true, "👩\u200d🚀\u202e": true,
	} {
		assert.Equal(t, want, MayDisguise(text), "%q", text)
	}
}
