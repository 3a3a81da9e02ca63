package sanitize

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCommandShowsHiddenCharactersAsEscapes(t *testing.T) {
	assert.Equal(t, `echo ok\u{A}rm\u{A0}-r \u{202E}gpj.x\u{200B} \u{1B}[2K привіт 😀`,
		Command("echo ok\nrm\u00a0-r \u202egpj.x\u200b \x1b[2K привіт 😀").Text)
}

func TestCommandMasksEveryKindOfSecretAtOnce(t *testing.T) {
	assert.Equal(t, `API_KEY=*** deploy --token *** -H "Authorization: Bearer ***" https://bob:***@example.com/app *** --verbose`,
		Command(`API_KEY=a0value0 deploy --token b0value0 -H "Authorization: Bearer c0value0" https://bob:d0value0@example.com/app sk-e0value0123 --verbose`).Text)
}
