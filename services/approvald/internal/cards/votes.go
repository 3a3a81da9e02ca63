package cards

import (
	"strings"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func progress(approval *pb.Approval, language string) string {
	if approval.GetOutcome() != nil {
		return ""
	}
	return chattext.Progress(approval, language)
}

// people adds who is behind the request, whose allow it takes, and who has voted.
func (b builder) people() {
	approval := b.card.GetApproval()
	b.literal(chattext.Owner, approval.GetPresentation().GetOwner())
	b.literal(chattext.Initiator, strings.Join(approval.GetPresentation().GetInitiators(), ", "))
	if approval.GetOutcome() == nil {
		b.literal(chattext.Needs, chattext.Need(approval, b.language))
		if at := approval.GetEscalateTime(); at != nil {
			b.prose(chattext.EscalatedAt, chattext.Time(at))
		}
	}
	// No count of none, which would go stale where a card cannot be edited. An allow names its voters by itself.
	if len(approval.GetQuorum().GetVotes()) > 0 && approval.GetStatus() != pb.Status_STATUS_ALLOWED {
		b.literal(chattext.Votes, chattext.Progress(approval, b.language))
		b.literal(chattext.VotedAnswer, words.Answer(chattext.AnswerVotedFor(approval), "\n"))
	}
}
