package conversation

import (
	"strings"
	"time"

	"github.com/approvald/approvald/internal/chatcard"
	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// shortestPrefix keeps the first word of "/deny a bad idea" from being taken for the start of an id.
const shortestPrefix = 4

// quotedCard reads the card that a message replies to. It returns neither a card nor an answer if there is none.
func (t *turn) quotedCard(message *pb.HandleMessageRequest) (*pb.GetCardResponse, *answer) {
	decision, hasButtons := chatcard.ReadDecision(message.GetRepliesToData())
	quoted := decision.About
	if choice, ok := chatcard.ReadAnswer(message.GetRepliesToData()); ok {
		quoted, hasButtons = choice.About, true
	}
	if message.GetRepliesTo() == "" && !hasButtons {
		return nil, nil
	}
	req := &pb.GetCardRequest{MessageKey: message.GetRepliesTo()}
	if hasButtons {
		req.Id = quoted.Target
	}
	found, err := t.find(req)
	if err != nil {
		// Somebody who answers the help text with an invite code is not yet a reviewer.
		elsewhere := fault.ReasonOf(err) == fault.NotFound ||
			fault.ReasonOf(err) == fault.NotAReviewer && inviteShape.MatchString(strings.TrimSpace(message.GetText()))
		if elsewhere && !hasButtons {
			return nil, nil
		}
		return nil, new(t.explain(err, chattext.NotFound))
	}
	if hasButtons && !quoted.Is(found.GetCard().GetApproval()) {
		return nil, new(t.answer(invalid, chattext.NotFound))
	}
	return found, nil
}

// answerByReply takes a reply to a card as the reason to deny it, unless the reply agrees. Words never allow:
// a guess at their meaning must not run anything. A question takes the reply as its answer.
// It is false if the message replies to no card.
func (t *turn) answerByReply(message *pb.HandleMessageRequest, text string) bool {
	switch card, refusal := t.quotedCard(message); {
	case refusal != nil:
		t.report(*refusal)
	case card == nil:
		return false
	case words.NeedsAnswer(card.GetCard().GetApproval().GetPresentation()):
		t.report(t.typeAnswer(card, text))
	case card.GetCard().GetApproval().GetStatus() != pb.Status_STATUS_PENDING, !chattext.Agrees(text):
		t.report(t.resolve(card, deny, text))
	case card.GetCard().GetApproval().GetStepUp():
		t.report(t.answer(forbidden, chattext.PasskeyNeeded, card.GetCard().GetApproval().GetUrl()))
	case card.GetPartial():
		t.report(t.answer(invalid, chattext.Unread))
	default:
		t.report(t.answer(invalid, chattext.ReplyCannotAllow))
	}
	return true
}

// meant returns the card that a command's first word names and the rest of its words, or else the quoted card
// and all of them. In a reply the first word is usually the person's own, so only a whole id counts as one.
func (t *turn) meant(quoted *pb.GetCardResponse, arguments string) (*pb.GetCardResponse, string, error) {
	id, rest := chatcard.CutWord(arguments)
	named, err := t.find(&pb.GetCardRequest{Id: id, MatchPrefix: quoted == nil && len(id) >= shortestPrefix})
	if reason := fault.ReasonOf(err); quoted != nil && (reason == fault.NotFound || reason == fault.InvalidID) {
		return quoted, arguments, nil
	}
	return named, rest, err
}

// deny handles "/deny ID [note]", "/deny [note]" in reply to a card, and a bare "/deny".
func (t *turn) deny(message *pb.HandleMessageRequest, arguments string) answer {
	quoted, refusal := t.quotedCard(message)
	switch {
	case refusal != nil:
		return *refusal
	case arguments == "" && quoted == nil:
		return t.denyOnlyRequest(message)
	case arguments == "":
		return t.resolve(quoted, deny, "")
	}
	found, note, err := t.meant(quoted, arguments)
	if err != nil {
		return t.explain(err, chattext.DenyWhich)
	}
	return t.resolve(found, deny, note)
}

// denyOnlyRequest denies the one request that waits for the sender, if there can be no doubt that they meant it.
func (t *turn) denyOnlyRequest(message *pb.HandleMessageRequest) answer {
	list, err := t.waiting()
	if err != nil {
		return t.explain(err, chattext.NotFound)
	}
	waiting, more := list.GetApprovals(), list.GetNextPageToken() != ""
	if len(waiting) == 0 && !more {
		return t.answer(invalid, chattext.NothingPending)
	}
	// A platform keeps a message through an outage, so it may be older than the request.
	if len(waiting) != 1 || more || message.GetWriteTime().AsTime().Before(waiting[0].GetCreateTime().AsTime().Truncate(time.Second)) {
		return t.answer(invalid, chattext.DenyWhich)
	}
	found, err := t.find(&pb.GetCardRequest{Id: waiting[0].GetId()})
	if err != nil {
		return t.explain(err, chattext.NotFound)
	}
	return t.resolve(found, deny, "")
}
