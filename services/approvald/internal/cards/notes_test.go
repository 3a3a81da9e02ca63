package cards_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/cards"
)

func TestACardSaysWhatBecomesOfANote(t *testing.T) {
	approval := pending(&pb.ExecPresentation{Command: "ls"})
	approval.Presentation.IgnoresAllowNote = true
	text := func() string { return cards.Full(approval, "", "en").GetFallbackText() }
	assert.Contains(t, text(), "only with a denial")

	approval.Status, approval.Outcome = pb.Status_STATUS_ALLOWED, &pb.Outcome{Note: "then stop"}
	assert.Contains(t, text(), "did not reach the agent")
	approval.Status = pb.Status_STATUS_DENIED
	assert.NotContains(t, text(), "did not reach the agent")
	approval.Status, approval.Outcome.Note = pb.Status_STATUS_CANCELLED, "Answered at the terminal."
	assert.Contains(t, text(), "Note: Answered at the terminal.")
}
