// Package conversation acts on what people type and press in chats, and words the response.
// It has no authority of its own: every step is a call that the worker could make itself, for the same sender.
package conversation

import (
	"context"
	"crypto/rand"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/chatcard"
	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/delivery"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
)

const (
	maxIDBytes    = 256
	maxAnswerText = 200
)

// Service serves the conversations of every channel.
type Service struct {
	chats     *delivery.Chats
	approvals *lifecycle.Service
	log       *zap.Logger

	// choiceKey signs the choices of a grant. See codeOf.
	choiceKey  string
	selections selections
	messages   recent[*pb.HandleMessageResponse]
	presses    recent[*pb.HandlePressResponse]
}

// New returns a service.
func New(chats *delivery.Chats, approvals *lifecycle.Service, log *zap.Logger) *Service {
	return &Service{chats: chats, approvals: approvals, log: log, choiceKey: rand.Text()}
}

// HandleMessage acts on a text.
func (s *Service) HandleMessage(ctx context.Context, caller *access.Caller, req *pb.HandleMessageRequest) (*pb.HandleMessageResponse, error) {
	t, err := s.begin(ctx, caller, req.GetEvent())
	if err != nil {
		return nil, err
	}
	return s.messages.once(t.key(req.GetEvent()), func() (*pb.HandleMessageResponse, error) {
		t.hear(req)
		return &pb.HandleMessageResponse{Replies: t.replies, Result: t.result, PlainWords: t.plainWords}, t.failure
	})
}

// HandlePress acts on a press.
func (s *Service) HandlePress(ctx context.Context, caller *access.Caller, req *pb.HandlePressRequest) (*pb.HandlePressResponse, error) {
	t, err := s.begin(ctx, caller, req.GetEvent())
	if err != nil {
		return nil, err
	}
	return s.presses.once(t.key(req.GetEvent()), func() (*pb.HandlePressResponse, error) {
		answer := t.press(req)
		t.logResult("button pressed", answer)
		// The outcome, or a reply, follows in the chat anyway.
		if req.GetAnswerInChat() && (answer.result != recorded || answer.vote) && !t.repliesHere() && answer != t.answer(handled, chattext.CommandRun) {
			t.reply(answer.part())
		}
		return &pb.HandlePressResponse{Replies: t.replies, Result: answer.result, Text: chattext.Cut(answer.text, maxAnswerText)}, t.failure
	})
}

// turn is one event, and the response to it so far.
type turn struct {
	*Service
	chatcard.Format
	ctx      context.Context
	caller   *access.Caller
	senderID string
	chat     *pb.Chat

	replies    []*pb.ChatReply
	result     pb.ChatResult
	plainWords bool
	// failure is a fault of approvald's own. It ends the call, whatever has been worded since.
	failure error
}

func (s *Service) begin(ctx context.Context, caller *access.Caller, event *pb.ChatEvent) (*turn, error) {
	for field, id := range map[string]string{"event.sender_id": event.GetSenderId(), "event.chat.id": event.GetChat().GetId()} {
		if id == "" || len(id) > maxIDBytes || sanitize.HasHidden(id) {
			return nil, fault.Invalid("%s must be 1 to %d bytes of plain text", field, maxIDBytes)
		}
	}
	if len(event.GetId()) > maxIDBytes {
		return nil, fault.Oversized("event.id", maxIDBytes, "bytes")
	}
	format := chatcard.Format{Language: event.GetLanguage(), Traits: event.GetTraits()}
	if err := format.Check(); err != nil {
		return nil, fault.Invalid("event.traits: %v", err)
	}
	return &turn{Service: s, Format: format, ctx: ctx, caller: caller, senderID: event.GetSenderId(), chat: event.GetChat()}, nil
}

func (t *turn) key(event *pb.ChatEvent) eventKey {
	return eventKey{channel: t.caller.Channel, chat: t.chat.GetId(), sender: t.senderID, id: event.GetId()}
}

func (t *turn) sender() *pb.ChatSender { return &pb.ChatSender{SenderId: t.senderID} }

// privateChat is where to say what others in the event's chat may not read.
func (t *turn) privateChat() *pb.Chat {
	if t.chat.GetShared() {
		return &pb.Chat{Id: t.senderID}
	}
	return t.chat
}

func (t *turn) reply(parts ...*pb.CardPart) { t.post(t.chat, &pb.Card{Parts: parts}) }

func (t *turn) tell(phrase chattext.Phrase, values ...any) {
	t.reply(chatcard.Prose("", t.Say(phrase, values...)))
}

func (t *turn) post(chat *pb.Chat, card *pb.Card) {
	t.replies = append(t.replies, &pb.ChatReply{Chat: chat, Card: t.Finish(card), Adopt: card.GetApproval() != nil})
}

func (t *turn) repliesHere() bool {
	return len(t.replies) > 0 && t.replies[len(t.replies)-1].GetChat() == t.chat
}

// report replies with what a typed answer came to.
func (t *turn) report(answer answer) {
	t.result = answer.result
	t.logResult("answer typed", answer)
	if !t.repliesHere() {
		t.reply(answer.part())
	}
}

func (t *turn) logResult(what string, answer answer) {
	if t.failure == nil {
		t.log.Info(what, zap.String("channel", t.caller.Channel), zap.String("sender", t.senderID), zap.String("result", words.Of(answer.result)))
	}
}
