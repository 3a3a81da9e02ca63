package cards_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/cards"
)

func TestACardKeepsTypedEscapesApartFromRealOnes(t *testing.T) {
	card := func(detail string) string {
		approval := pending(nil)
		approval.Presentation.Kind = &pb.Presentation_Plugin{Plugin: &pb.PluginPresentation{Detail: sanitize.Prose(detail)}}
		return cards.Full(approval, "", "en").GetFallbackText()
	}
	assert.Contains(t, card("\ta\u200b = '\\u{9}'"), `→   a‹U+200B› = '\u{9}'`)
	assert.Contains(t, card(`\u{200B}`), "is literal text")
	assert.NotContains(t, card("\u200b"), "is literal text")
}
