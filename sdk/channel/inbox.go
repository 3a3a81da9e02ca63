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
	if press.AnswerInChat && answer.Result != Recorded {
		in.reply(press.Chat, press.Event, answer.part())
	}
	answer.Text = chattext.Cut(answer.Text, maxAnswerText)
	return answer
}

func (in inbox) press(ctx context.Context, press Press) Answer {
	pressed, ok := decodeCallback(press.Data)
	if !ok {
		return in.answer(Invalid, chattext.InvalidButton)
	}
	found, err := in.find(ctx, press.SenderID, &approvaldv1.GetCardRequest{Id: pressed.target, MessageKey: press.Card.MessageKey})
	if err != nil {
		return in.explain(err, press.SenderID, chattext.InvalidButton)
	}
	approval := found.GetCard().GetApproval()
	if !pressed.belongsTo(approval) || !offers(approval, pressed.decision) {
		return in.answer(Invalid, chattext.InvalidButton)
	}
	if press.Card.MessageKey != "" && !found.GetTracked() {
		_, err := in.service.AdoptCard(ctx, &approvaldv1.AdoptCardRequest{
			Sender: sender(press.SenderID), ApprovalId: approval.GetId(), Chat: press.Chat.proto(), Receipt: press.Card.proto(),
		})
		if err != nil {
			in.log.Warn("could not record a pressed card", zap.String("approval", approval.GetId()), zap.Error(err))
		}
	}
	return in.resolve(ctx, press.SenderID, found, pressed.decision, "")
}

func (in inbox) find(ctx context.Context, senderID string, req *approvaldv1.GetCardRequest) (*approvaldv1.GetCardResponse, error) {
	req.Sender, req.Language = sender(senderID), string(in.worker.Language)
	return in.service.GetCard(ctx, req)
}

// resolve sends a decision, and words what the ledger then holds. It takes the kind from the record and checks the
// decision against it, because approvald denies a request over a malformed answer.
func (in inbox) resolve(ctx context.Context, senderID string, found *approvaldv1.GetCardResponse, decision approvaldv1.Decision, note string) Answer {
	approval := found.GetCard().GetApproval()
	if approval.GetStatus() != approvaldv1.Status_STATUS_PENDING {
		return in.answer(AlreadySettled, chattext.AlreadySettled, found.GetCard().GetSummary())
	}
	if !offers(approval, decision) {
		return in.answer(Invalid, chattext.NotOffered)
	}
	if found.GetPartial() && decision != approvaldv1.Decision_DECISION_DENY {
		return in.answer(Invalid, chattext.Unread)
	}
	callCtx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	resp, err := in.client.Resolve(callCtx, &approvaldv1.ResolveApprovalRequest{
		Id: approval.GetId(), Kind: approval.GetKind(), Decision: decision, Note: note, Sender: sender(senderID),
	})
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
