package watch

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnAllowThatTakesAPasskeyShowsTheLink(t *testing.T) {
	d := deskWithQuestion(true)
	d.current.StepUp, d.current.Url = true, "https://gate.example/approve/q1"
	d.strike("a")
	assert.Contains(t, d.screen(), "Use a passkey at https://gate.example/approve/q1")
	assert.Empty(t, d.sent)
}
