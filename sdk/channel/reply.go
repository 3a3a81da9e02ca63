package channel

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const (
	deny = approvaldv1.Decision_DECISION_DENY
	// shortestPrefix keeps the first word of "/deny a bad idea" from being taken for the start of an id.
	shortestPrefix = 4
)

// denyCommand is /deny under each of its names, and what follows. Chinese puts no space after a word.
var denyCommand = regexp.MustCompile(`(?is)^/(?:(?:deny|reject|no)(?:$|[\s\p{Zs},:;!，：；！。]+)|拒绝[\s\p{Zs},:;!，：；！。]*)(.*)`)

// quotedCard reads the card that a message replies to. It returns neither a card nor an answer if there is none.
func (in inbox) quotedCard(ctx context.Context, message Message) (*approvaldv1.GetCardResponse, *Answer) {
	quoted, hasButtons := decodeCallback(message.RepliesToData)
	if choice, ok := decodeAnswer(message.RepliesToData); ok {
		quoted, hasButtons = choice.callback, true
	}
	if message.RepliesTo == "" && !hasButtons {
		return nil, nil
	}
	req := &approvaldv1.GetCardRequest{MessageKey: message.RepliesTo}
	if hasButtons {
		req.Id = quoted.target
	}
	found, err := in.find(ctx, message.SenderID, req)
	if err != nil {
		// Somebody who answers the help text with an invite code is not yet a reviewer.
		elsewhere := sdk.Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_NOT_FOUND ||
			sdk.Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_NOT_A_REVIEWER && inviteShape.MatchString(message.Text)
		if elsewhere && !hasButtons {
			return nil, nil
		}
		return nil, new(in.explain(err, message.SenderID, chattext.NotFound))
	}
	if hasButtons && !quoted.belongsTo(found.GetCard().GetApproval()) {
		return nil, new(in.answer(Invalid, chattext.NotFound))
	}
	return found, nil
}

// answerByReply takes a reply to a card as the reason to deny it, unless the reply agrees. Words never allow:
// a guess at their meaning must not run anything. A question takes the reply as its answer.
// It returns nil if the message replies to no card.
func (in inbox) answerByReply(ctx context.Context, message Message) []Part {
	card, refusal := in.quotedCard(ctx, message)
	switch {
	case refusal != nil:
		return in.report("reply", message, *refusal)
	case card == nil:
		return nil
	case words.NeedsAnswer(card.GetCard().GetApproval().GetPresentation()):
		return in.report("reply", message, in.typeAnswer(ctx, message.SenderID, card, message.Text))
	case card.GetCard().GetApproval().GetStatus() != approvaldv1.Status_STATUS_PENDING, !chattext.Agrees(message.Text):
		return in.report("reply", message, in.resolve(ctx, message.SenderID, card, deny, message.Text))
	case card.GetPartial():
		return in.report("reply", message, in.answer(Invalid, chattext.Unread))
	}
	return in.report("reply", message, in.answer(Invalid, chattext.ReplyCannotAllow))
}

// deny handles "/deny ID [note]", "/deny [note]" in reply to a card, and a bare "/deny".
func (in inbox) deny(ctx context.Context, message Message, arguments string) Answer {
	quoted, refusal := in.quotedCard(ctx, message)
	if refusal != nil {
		return *refusal
	}
	id, note := cutWord(arguments)
	switch {
	case id == "" && quoted == nil:
		return in.denyOnlyRequest(ctx, message)
	case id == "":
		return in.resolve(ctx, message.SenderID, quoted, deny, "")
	}
	// In a reply the first word is usually the note's, so only a whole id counts as one.
	named, err := in.find(ctx, message.SenderID, &approvaldv1.GetCardRequest{Id: id, MatchPrefix: quoted == nil && len(id) >= shortestPrefix})
	switch {
	case err == nil:
		return in.resolve(ctx, message.SenderID, named, deny, note)
	case quoted != nil:
		return in.resolve(ctx, message.SenderID, quoted, deny, arguments)
	}
	return in.explain(err, message.SenderID, chattext.DenyWhich)
}

// denyOnlyRequest denies the one request that waits for the sender, if there can be no doubt that they meant it.
func (in inbox) denyOnlyRequest(ctx context.Context, message Message) Answer {
	list, err := in.client.Approvals().ListApprovals(ctx, &approvaldv1.ListApprovalsRequest{Sender: sender(message.SenderID), PageSize: 2})
	if err != nil {
		return in.explain(err, message.SenderID, chattext.NotFound)
	}
	waiting, more := list.GetApprovals(), list.GetNextPageToken() != ""
	if len(waiting) == 0 && !more {
		return in.answer(Invalid, chattext.NothingPending)
	}
	// A platform keeps a message through an outage, so it may be older than the request.
	if len(waiting) != 1 || more || message.Time.Before(waiting[0].GetCreateTime().AsTime().Truncate(time.Second)) {
		return in.answer(Invalid, chattext.DenyWhich)
	}
	found, err := in.find(ctx, message.SenderID, &approvaldv1.GetCardRequest{Id: waiting[0].GetId()})
	if err != nil {
		return in.explain(err, message.SenderID, chattext.NotFound)
	}
	return in.resolve(ctx, message.SenderID, found, deny, "")
}

// withPlainSlash mends the full-width slash that a Chinese input method puts before a command.
func withPlainSlash(text string) string {
	if command, found := strings.CutPrefix(text, "／"); found {
		return "/" + command
	}
	return text
}
