package channel

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/peer"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/approvald/approvald/internal/chattext"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// An event gets two attempts, since the second learns what became of the first.
const (
	eventAttempts  = 2
	attemptTimeout = 5 * time.Second
)

// inbox passes what people do to approvald, and posts its replies.
type inbox struct{ *runtime }

func (in inbox) Press(ctx context.Context, press Press) Answer {
	resp, excuse := pass(ctx, in, in.conversations.HandlePress, &approvaldv1.HandlePressRequest{
		Event: in.event(press.SenderID, press.Chat), Data: validText(press.Data), Receipt: press.Card.proto(), AnswerInChat: press.AnswerInChat,
		Note: validText(press.Note), Answer: validText(press.Answer),
	})
	answer := Answer{Result: resultOf(resp.GetResult()), Text: resp.GetText()}
	if excuse != "" {
		answer.Text = excuse
		if press.AnswerInChat {
			in.excuse(press.Chat, press.Event, excuse)
		}
	}
	in.metrics.countAnswer("button", answer.Result)
	in.log.Info("button pressed", zap.String("sender", press.SenderID), zap.Stringer("result", answer.Result))
	in.post(resp.GetReplies(), press.SenderID, press.Chat, press.Event)
	return answer
}

func (in inbox) Message(ctx context.Context, message Message) {
	req := &approvaldv1.HandleMessageRequest{
		Event: in.event(message.SenderID, message.Chat), Text: validText(message.Text),
		RepliesTo: validText(message.RepliesTo), RepliesToData: validText(message.RepliesToData),
	}
	if !message.Time.IsZero() {
		req.WriteTime = timestamppb.New(message.Time)
	}
	resp, excuse := pass(ctx, in, in.conversations.HandleMessage, req)
	if excuse != "" {
		in.excuse(message.Chat, message.Event, excuse)
	}
	if excuse != "" || resp.GetResult() != approvaldv1.ChatResult_CHAT_RESULT_UNSPECIFIED {
		via, result := "command", resultOf(resp.GetResult())
		if resp.GetPlainWords() {
			via = "reply"
		}
		in.metrics.countAnswer(via, result)
		in.log.Info("answer typed", zap.String("sender", message.SenderID), zap.Stringer("result", result))
	}
	in.post(resp.GetReplies(), message.SenderID, message.Chat, message.Event)
}

func (in inbox) event(senderID string, chat Chat) *approvaldv1.ChatEvent {
	return &approvaldv1.ChatEvent{
		Id: uuid.NewString(), SenderId: senderID, Chat: chat.proto(), Language: string(in.worker.Language), Traits: in.worker.format().Traits,
	}
}

// pass returns approvald's response, or else what to tell the person. It says that nothing was recorded only
// if no attempt left this process.
func pass[Req, Resp any](ctx context.Context, in inbox, call func(context.Context, Req, ...grpc.CallOption) (*Resp, error), req Req) (*Resp, string) {
	excuse := chattext.Unreachable
	for range eventAttempts {
		var reached peer.Peer
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		resp, err := call(attempt, req, grpc.Peer(&reached))
		cancel()
		if err == nil {
			return resp, ""
		}
		in.log.Warn("approvald did not take a call", zap.String("error", sdk.Message(err)))
		if reached.Addr != nil {
			excuse = chattext.Unconfirmed
		}
	}
	return nil, in.worker.format().Say(excuse)
}

// resultOf relies on the two enums having the same order.
func resultOf(result approvaldv1.ChatResult) Result {
	return min(Result(result), Handled)
}

func (in inbox) excuse(chat Chat, event any, text string) {
	card := in.worker.cardOf(nil)
	card.Parts = []Part{{Text: text, Style: Prose}}
	in.replyWith(chat, event, card, nil)
}

// post queues the replies to an event. Only one in the event's own chat answers it.
func (in inbox) post(replies []*approvaldv1.ChatReply, senderID string, from Chat, event any) {
	for _, reply := range replies {
		chat := Chat{ID: reply.GetChat().GetId(), Shared: reply.GetChat().GetShared()}
		var answers any
		if chat == from {
			answers = event
		}
		in.replyWith(chat, answers, in.worker.cardOf(reply.GetCard()), func(sent Receipt) {
			if reply.GetAdopt() && sent.MessageKey != "" {
				in.adopt(senderID, reply, sent)
			}
		})
	}
}

// adopt has approvald finalize a reply along with the request's cards, however it is settled.
func (in inbox) adopt(senderID string, reply *approvaldv1.ChatReply, sent Receipt) {
	ctx, cancel := context.WithTimeout(in.working, callTimeout)
	defer cancel()
	id := reply.GetCard().GetApproval().GetId()
	_, err := in.service.AdoptCard(ctx, &approvaldv1.AdoptCardRequest{
		Sender: &approvaldv1.ChatSender{SenderId: senderID}, ApprovalId: id, Chat: reply.GetChat(), Receipt: sent.proto(),
	})
	if err != nil {
		in.log.Warn("could not record a card", zap.String("approval", id), zap.Error(err))
	}
}

func (c Chat) proto() *approvaldv1.Chat { return &approvaldv1.Chat{Id: c.ID, Shared: c.Shared} }

func (r Receipt) proto() *approvaldv1.Receipt {
	return &approvaldv1.Receipt{Locator: validText(string(r.Locator)), MessageKey: validText(r.MessageKey), Partial: r.Partial}
}

// validText keeps a call from failing to encode, which for a report would be tried for ever.
func validText(text string) string { return strings.ToValidUTF8(text, "?") }
