package gateway

import (
	"cmp"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/chattext"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

// stillPending is the reply to an allow that counted as a vote. The protocol's replies to a verdict all mean that the
// approval is settled, so this has to be an error.
func stillPending(approval *approvaldv1.Approval) error {
	return wire.Invalid("Your vote is recorded, and the approval is still pending: %s.", chattext.Progress(approval, "en")).With(wire.Object{
		"reason": "APPROVAL_VOTE_RECORDED", "counted": approval.GetQuorum().GetCounted(), "needed": approval.GetQuorum().GetNeeded(),
	})
}

// asGatewayShows returns an approval in the terms that the protocol has.
func asGatewayShows(approval *approvaldv1.Approval) *approvaldv1.Approval {
	approval = withoutQuestion(approval)
	if !chattext.TakesVotes(approval) && !approval.GetStepUp() || approval.GetOutcome() != nil {
		return approval
	}
	// The protocol has no field for votes, so they go before the text that its clients show.
	notice := "An allow is one vote. Votes so far: " + chattext.Cut(chattext.Progress(approval, "en"), 120) + ".\n\n"
	approval = proto.CloneOf(approval)
	// Nor can it carry a passkey's assertion.
	if approval.GetStepUp() {
		notice = "To allow, use a passkey at " + cmp.Or(approval.GetUrl(), approval.GetUrlPath()) + " (here you can only deny).\n\n"
		approval.Presentation.Decisions = []approvaldv1.Decision{deny}
	}
	switch shown := approval.GetPresentation().GetKind().(type) {
	case *approvaldv1.Presentation_Exec:
		shown.Exec.Warning = strings.TrimSpace(notice + shown.Exec.GetWarning())
	case *approvaldv1.Presentation_Plugin:
		shown.Plugin.Description = withinDescription(notice, shown.Plugin.GetDescription())
	case *approvaldv1.Presentation_SystemAgent:
		shown.SystemAgent.Description = withinDescription(notice, shown.SystemAgent.GetDescription())
	}
	return approval
}

// withinDescription leaves the notice out where it would push some of the request past the protocol's limit.
func withinDescription(notice, description string) string {
	if both := notice + description; cut(both, maxDescriptionLength) == both {
		return both
	}
	return description
}
