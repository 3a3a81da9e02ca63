package channel

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/chattext"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const (
	inboxTimeout = 10 * time.Second
	// resolveTimeout leaves time within inboxTimeout to read the approval back.
	resolveTimeout = 5 * time.Second
	maxAnswerText  = 200
)

// inbox turns what people do into calls to approvald.
type inbox struct{ *runtime }

func (in inbox) Press(ctx context.Context, press Press) Answer {
	if command, ok := strings.CutPrefix(press.Data, commandPrefix); ok && strings.HasPrefix(command, "/") && !isAnswer(command) {
		in.Message(ctx, Message{Chat: press.Chat, SenderID: press.SenderID, Text: command, Event: press.Event})
		return in.answer(Handled, chattext.CommandRun)
	}
	ctx, cancel := context.WithTimeout(ctx, inboxTimeout)
	defer cancel()
	answer := in.press(ctx, press)
	in.metrics.countAnswer("button", answer.Result)
	in.log.Info("button pressed", zap.String("sender", press.SenderID), zap.Stringer("result", answer.Result))
	// The outcome, or the choice of a grant, follows in the chat anyway.
	if press.AnswerInChat && answer.Result != Recorded && answer != in.answer(Handled, chattext.ChooseBelow) {
		in.reply(press.Chat, press.Event, answer.part())
	}
	answer.Text = chattext.Cut(answer.Text, maxAnswerText)
	return answer
}

func (in inbox) press(ctx context.Context, press Press) Answer {
	if picked, ok := decodePick(press.Data); ok {
		return in.pressChoice(ctx, press, picked)
	}
	if pressed, ok := decodeAnswer(press.Data); ok {
		return in.pressAnswer(ctx, press, pressed)
	}
	pressed, ok := decodeCallback(press.Data)
	if !ok {
		return in.answer(Invalid, chattext.InvalidButton)
	}
	found, err := in.findPressed(ctx, press, pressed.target)
	if err != nil {
		return in.explain(err, press.SenderID, chattext.InvalidButton)
	}
	approval := found.GetCard().GetApproval()
	if !pressed.belongsTo(approval) || !offers(approval, pressed.decision) {
		return in.answer(Invalid, chattext.InvalidButton)
	}
	in.adoptPressed(ctx, press, found)
	return in.resolve(ctx, press.SenderID, found, pressed.decision, "")
}

func (in inbox) findPressed(ctx context.Context, press Press, target string) (*approvaldv1.GetCardResponse, error) {
	return in.find(ctx, press.SenderID, &approvaldv1.GetCardRequest{Id: target, MessageKey: press.Card.MessageKey})
}

func (in inbox) adoptPressed(ctx context.Context, press Press, found *approvaldv1.GetCardResponse) {
	if press.Card.MessageKey != "" && !found.GetTracked() {
		in.adopt(ctx, press.SenderID, found.GetCard().GetApproval(), press.Chat, press.Card)
	}
}

func (in inbox) find(ctx context.Context, senderID string, req *approvaldv1.GetCardRequest) (*approvaldv1.GetCardResponse, error) {
	req.Sender, req.Language = sender(senderID), string(in.worker.Language)
	return in.service.GetCard(ctx, req)
}

// resolve sends a decision, unless the record rules it out.
func (in inbox) resolve(ctx context.Context, senderID string, found *approvaldv1.GetCardResponse, decision approvaldv1.Decision, note string) Answer {
	if refusal, refused := in.refuse(found, decision); refused {
		return refusal
	}
	return in.send(ctx, senderID, found.GetCard().GetApproval(), &approvaldv1.ResolveApprovalRequest{Decision: decision, Note: note})
}

// refuse checks a decision against the record, because approvald denies a request over a malformed answer.
func (in inbox) refuse(found *approvaldv1.GetCardResponse, decision approvaldv1.Decision) (Answer, bool) {
	switch approval := found.GetCard().GetApproval(); {
	case approval.GetStatus() != approvaldv1.Status_STATUS_PENDING:
		return in.answer(AlreadySettled, chattext.AlreadySettled, found.GetCard().GetSummary()), true
	case !offers(approval, decision):
		return in.answer(Invalid, chattext.NotOffered), true
	case found.GetPartial() && decision != approvaldv1.Decision_DECISION_DENY:
		return in.answer(Invalid, chattext.Unread), true
	}
	return Answer{}, false
}

// send takes the id and the kind from the record, and words what the ledger then holds.
func (in inbox) send(ctx context.Context, senderID string, approval *approvaldv1.Approval, req *approvaldv1.ResolveApprovalRequest) Answer {
	req.Id, req.Kind, req.Sender = approval.GetId(), approval.GetKind(), sender(senderID)
	callCtx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	resp, err := in.client.Resolve(callCtx, req)
	if unclear, ok := errors.AsType[*sdk.UnconfirmedError](err); ok {
		in.log.Warn("an answer was not confirmed", zap.String("approval", approval.GetId()), zap.Error(unclear.Err))
		return in.readBack(ctx, senderID, approval)
	}
	if err != nil {
		return in.explain(err, senderID, chattext.NotFound)
	}
	summary := chattext.Summary(resp.GetApproval(), string(in.worker.Language))
	if resp.GetApplied() {
		if chattext.NoteIgnored(resp.GetApproval()) {
			summary += "\n" + chattext.NoteNotPassedOn.In(string(in.worker.Language))
		}
		if resp.GetNoteMasked() {
			summary += "\n" + chattext.NoteMasked.In(string(in.worker.Language))
		}
		return in.answer(Recorded, chattext.Recorded, summary)
	}
	return in.answer(AlreadySettled, chattext.AlreadySettled, summary)
}

// readBack has time of its own, for the case that the resolve used up all of its.
func (in inbox) readBack(ctx context.Context, senderID string, approval *approvaldv1.Approval) Answer {
	found, err := in.find(ctx, senderID, &approvaldv1.GetCardRequest{Id: approval.GetId()})
	switch {
	case err != nil:
		return in.answer(Unconfirmed, chattext.Unconfirmed)
	case found.GetCard().GetApproval().GetStatus() == approvaldv1.Status_STATUS_PENDING:
		return in.answer(Unconfirmed, chattext.NotRecorded)
	}
	return in.answer(AlreadySettled, chattext.AlreadySettled, found.GetCard().GetSummary())
}

// explain words the error of a call that changed nothing.
func (in inbox) explain(err error, senderID string, notFound chattext.Phrase) Answer {
	switch sdk.Reason(err) {
	case approvaldv1.ErrorReason_ERROR_REASON_NOT_A_REVIEWER:
		return in.answer(Forbidden, chattext.NotAReviewer, senderID)
	case approvaldv1.ErrorReason_ERROR_REASON_NOT_FOUND, approvaldv1.ErrorReason_ERROR_REASON_INVALID_ID:
		return in.answer(Invalid, notFound)
	case approvaldv1.ErrorReason_ERROR_REASON_AMBIGUOUS_ID:
		return in.answer(Invalid, chattext.Ambiguous)
	case approvaldv1.ErrorReason_ERROR_REASON_INVALID_INVITE:
		return in.answer(Invalid, chattext.InvalidInvite)
	case approvaldv1.ErrorReason_ERROR_REASON_LIMIT_REACHED:
		return in.answer(Invalid, chattext.TooFast)
	case approvaldv1.ErrorReason_ERROR_REASON_INVALID_REQUEST, approvaldv1.ErrorReason_ERROR_REASON_TOO_LARGE,
		approvaldv1.ErrorReason_ERROR_REASON_NOT_OFFERED:
		return in.answer(Invalid, chattext.Refused, sdk.Message(err))
	}
	in.log.Warn("approvald did not take a call", zap.String("error", sdk.Message(err)))
	return in.answer(Unconfirmed, chattext.Unreachable)
}

func (in inbox) answer(result Result, phrase chattext.Phrase, values ...any) Answer {
	return Answer{Result: result, Text: phrase.Fill(string(in.worker.Language), values...), foreign: len(values) > 0}
}

// part keeps a name or an id inside the answer from becoming markup.
func (a Answer) part() Part {
	if a.foreign {
		return Part{Text: a.Text, Style: Literal}
	}
	return Part{Text: a.Text, Style: Prose}
}

func offers(approval *approvaldv1.Approval, decision approvaldv1.Decision) bool {
	return slices.Contains(approval.GetPresentation().GetDecisions(), decision)
}

func sender(id string) *approvaldv1.ChatSender { return &approvaldv1.ChatSender{SenderId: id} }

func (c Chat) proto() *approvaldv1.Chat { return &approvaldv1.Chat{Id: c.ID, Shared: c.Shared} }

func (r Receipt) proto() *approvaldv1.Receipt {
	// A report that cannot be encoded would be tried for ever.
	return &approvaldv1.Receipt{
		Locator: strings.ToValidUTF8(string(r.Locator), "?"), MessageKey: strings.ToValidUTF8(r.MessageKey, "?"), Partial: r.Partial,
	}
}
