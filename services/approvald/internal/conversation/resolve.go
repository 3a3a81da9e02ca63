package conversation

import (
	"cmp"
	"errors"
	"slices"

	"github.com/approvald/approvald/internal/chatcard"
	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const (
	allowOnce   = pb.Decision_DECISION_ALLOW_ONCE
	allowAlways = pb.Decision_DECISION_ALLOW_ALWAYS
	deny        = pb.Decision_DECISION_DENY

	recorded       = pb.ChatResult_CHAT_RESULT_RECORDED
	alreadySettled = pb.ChatResult_CHAT_RESULT_ALREADY_SETTLED
	forbidden      = pb.ChatResult_CHAT_RESULT_FORBIDDEN
	invalid        = pb.ChatResult_CHAT_RESULT_INVALID
	handled        = pb.ChatResult_CHAT_RESULT_HANDLED
)

// answer is the truth about an attempt to answer, in words.
type answer struct {
	result pb.ChatResult
	text   string
	// foreign is true if the text holds a name or an id, which must not become markup.
	foreign bool
	// vote is true if what was recorded is a vote, which no outcome follows yet.
	vote bool
}

func (t *turn) answer(result pb.ChatResult, phrase chattext.Phrase, values ...any) answer {
	return answer{result: result, text: t.Say(phrase, values...), foreign: len(values) > 0}
}

func (a answer) part() *pb.CardPart {
	if a.foreign {
		return chatcard.Literal("", a.text)
	}
	return chatcard.Prose("", a.text)
}

func (t *turn) find(req *pb.GetCardRequest) (*pb.GetCardResponse, error) {
	req.Sender, req.Language = t.sender(), t.Language
	return t.chats.GetCard(t.ctx, t.caller, req)
}

// waiting lists enough of the sender's pending approvals to tell whether there is only one.
func (t *turn) waiting() (*pb.ListApprovalsResponse, error) {
	return t.approvals.List(t.caller, &pb.ListApprovalsRequest{Sender: t.sender(), PageSize: 2})
}

// resolve sends a decision, unless the record rules it out.
func (t *turn) resolve(found *pb.GetCardResponse, decision pb.Decision, note string) answer {
	if refusal, refused := t.refuse(found, decision); refused {
		return refusal
	}
	return t.send(found.GetCard().GetApproval(), &pb.ResolveApprovalRequest{Decision: decision, Note: note})
}

// refuse checks a decision against the record, because a malformed answer would deny the request.
func (t *turn) refuse(found *pb.GetCardResponse, decision pb.Decision) (answer, bool) {
	switch approval := found.GetCard().GetApproval(); {
	case approval.GetStatus() != pb.Status_STATUS_PENDING:
		return t.answer(alreadySettled, chattext.AlreadySettled, found.GetCard().GetSummary()), true
	case approval.GetStepUp() && decision != deny:
		return t.answer(forbidden, chattext.PasskeyNeeded, approval.GetUrl()), true
	case !offers(approval, decision):
		return t.answer(invalid, chattext.NotOffered), true
	case found.GetPartial() && decision != deny:
		return t.answer(invalid, chattext.Unread), true
	}
	return answer{}, false
}

func offers(approval *pb.Approval, decision pb.Decision) bool {
	return slices.Contains(approval.GetPresentation().GetDecisions(), decision)
}

// send takes the id and the kind from the record, and words what the ledger then holds.
func (t *turn) send(approval *pb.Approval, req *pb.ResolveApprovalRequest) answer {
	if t.failure != nil {
		return answer{}
	}
	req.Id, req.Kind, req.Sender = approval.GetId(), approval.GetKind(), t.sender()
	resp, err := t.approvals.Resolve(t.caller, req)
	if err != nil {
		return t.explain(err, chattext.NotFound)
	}
	summary := chattext.Summary(resp.GetApproval(), t.Language)
	if resp.GetVoted() {
		progress := chattext.Cut(chattext.Progress(resp.GetApproval(), t.Language), 120)
		if resp.GetNoteMasked() {
			progress += "\n" + t.Say(chattext.NoteMasked)
		}
		return answer{result: recorded, text: t.Say(chattext.VoteRecorded, progress), foreign: true, vote: true}
	}
	if !resp.GetApplied() {
		return t.answer(alreadySettled, chattext.AlreadySettled, summary)
	}
	if chattext.NoteIgnored(resp.GetApproval()) {
		summary += "\n" + t.Say(chattext.NoteNotPassedOn)
	}
	if resp.GetNoteMasked() {
		summary += "\n" + t.Say(chattext.NoteMasked)
	}
	return t.answer(recorded, chattext.Recorded, summary)
}

// explain words a refusal. Any other error fails the call.
func (t *turn) explain(err error, notFound chattext.Phrase) answer {
	refusal, _ := errors.AsType[*fault.Error](err)
	switch fault.ReasonOf(err) {
	case fault.NotAReviewer:
		return t.answer(forbidden, chattext.NotAReviewer, t.senderID)
	case fault.NotFound, fault.InvalidID:
		return t.answer(invalid, notFound)
	case fault.AmbiguousID:
		return t.answer(invalid, chattext.Ambiguous)
	case fault.InvalidInvite:
		return t.answer(invalid, chattext.InvalidInvite)
	case fault.LimitReached:
		return t.answer(invalid, chattext.TooFast)
	case fault.CannotAllow:
		return t.answer(forbidden, chattext.CannotAllow, refusal.Message)
	case fault.Conflict:
		return t.answer(invalid, chattext.Refused, refusal.Message+". "+refusal.NextStep)
	case fault.StepUpRequired:
		return t.answer(forbidden, chattext.PasskeyNeeded, refusal.Metadata["url"])
	case fault.Forbidden:
		return t.answer(forbidden, chattext.Refused, refusal.Message)
	case pb.ErrorReason_ERROR_REASON_UNSPECIFIED, fault.Storage, fault.Internal, fault.ShuttingDown, fault.Unauthenticated:
		t.failure = cmp.Or(t.failure, err)
		return answer{}
	}
	return t.answer(invalid, chattext.Refused, refusal.Message)
}
