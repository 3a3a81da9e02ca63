package cards_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/cards"
)

func TestACompoundLineIsWholeAndItsOpenPartsAreListed(t *testing.T) {
	approval := pending(&pb.ExecPresentation{Command: "ls 🙂 && make | tail", OpenParts: []*pb.OpenPart{{Start: 8, End: 12}}})
	assert.Contains(t, cards.Full(approval, "ref", "en").GetFallbackText(), "│ ls 🙂 && make | tail\nParts that need your answer:\n│ ▸ make\n")
	assert.Contains(t, cards.Full(approval, "ref", "zh").GetFallbackText(), "需要你答复的部分:\n│ ▸ make\n")
}

func TestARulesVerdictGivesItsNameItsReasonAndWhoAsked(t *testing.T) {
	approval := pending(&pb.ExecPresentation{Command: "git push -f"})
	approval.Status = pb.Status_STATUS_DENIED
	approval.Outcome = &pb.Outcome{Reason: pb.Reason_REASON_RULE, Rule: "no-force", Note: "Open a pull request.", ResolveTime: noon}
	card := cards.Outcome(approval, "ref", "en")
	assert.Regexp(t, `(?s)^⛔ Denied by a rule\n.*Asked by: deployer\n.*Rule: no-force\nReason: Open a pull request\.`, card.GetFallbackText())
	assert.Contains(t, card.GetSummary(), "Denied by a rule (no-force)")
}
