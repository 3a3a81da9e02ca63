package channel

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// selections holds the choices that each person has pressed and not yet sent. A restart loses them,
// which shows, since every press is answered with all that is picked.
type selections struct {
	mu   sync.Mutex
	open map[selectionKey]selection
}

type selectionKey struct{ sender, id, stamp string }

type selection struct {
	picked  []uint32
	expires time.Time
}

// press picks or drops the choice of that number, if there is one, and returns all that is picked.
func (s *selections) press(senderID string, approval *approvaldv1.Approval, number int) []uint32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := selectionKey{senderID, approval.GetId(), stampOf(approval)}
	picked := slices.Clone(s.open[key].picked)
	if number == sendPicked {
		return picked
	}
	if at, found := slices.BinarySearch(picked, uint32(number-1)); found {
		picked = slices.Delete(picked, at, at+1)
	} else {
		picked = slices.Insert(picked, at, uint32(number-1))
	}
	if s.open == nil {
		s.open = map[selectionKey]selection{}
	}
	maps.DeleteFunc(s.open, func(_ selectionKey, old selection) bool { return time.Now().After(old.expires) })
	s.open[key] = selection{picked, approval.GetExpireTime().AsTime()}
	return picked
}

func (in inbox) pressAnswer(ctx context.Context, press Press, pressed answerCallback) Answer {
	found, err := in.findPressed(ctx, press, pressed.target)
	if err != nil {
		return in.explain(err, press.SenderID, chattext.InvalidButton)
	}
	approval := found.GetCard().GetApproval()
	question := approval.GetPresentation().GetQuestion()
	if !pressed.belongsTo(approval) || pressed.number > len(question.GetChoices()) || pressed.number == sendPicked && !question.GetMultiple() {
		return in.answer(Invalid, chattext.InvalidButton)
	}
	in.adoptPressed(ctx, press, found)
	if refusal, refused := in.refuse(found, allowOnce); refused {
		return refusal
	}
	if !question.GetMultiple() {
		return in.sendAnswer(ctx, press.SenderID, approval, &approvaldv1.Answer{ChoiceIndexes: []uint32{uint32(pressed.number - 1)}})
	}
	picked := in.selections.press(press.SenderID, approval, pressed.number)
	switch {
	case len(picked) == 0:
		return in.answer(Invalid, chattext.NonePicked)
	case pressed.number == sendPicked:
		return in.sendAnswer(ctx, press.SenderID, approval, &approvaldv1.Answer{ChoiceIndexes: picked})
	}
	// Markers alone, so that all of them fit in a toast.
	var names []string
	for _, index := range picked {
		names = append(names, chattext.Markers(question)[index])
	}
	return in.answer(Handled, chattext.Picked, strings.Join(names, ", "))
}

func (in inbox) sendAnswer(ctx context.Context, senderID string, approval *approvaldv1.Approval, answer *approvaldv1.Answer) Answer {
	return in.send(ctx, senderID, approval, &approvaldv1.ResolveApprovalRequest{Decision: allowOnce, Answer: answer})
}

// typeAnswer answers a question with what was typed, if that is on offer.
func (in inbox) typeAnswer(ctx context.Context, senderID string, found *approvaldv1.GetCardResponse, typed string) Answer {
	approval := found.GetCard().GetApproval()
	if !words.NeedsAnswer(approval.GetPresentation()) {
		return in.answer(Invalid, chattext.TakesNoAnswer)
	}
	if refusal, refused := in.refuse(found, allowOnce); refused {
		return refusal
	}
	answer := chattext.ReadAnswer(approval.GetPresentation().GetQuestion(), typed)
	switch {
	case strings.Trim(typed, "… ") == "": // the card's example, sent as it stands
		return in.answer(Invalid, chattext.AnswerUsage)
	case answer == nil:
		return in.answer(Invalid, chattext.NotAChoice)
	}
	return in.sendAnswer(ctx, senderID, approval, answer)
}

// answerCommand handles "/answer ID ANSWER", and "/answer ANSWER" in reply to a card.
func (in inbox) answerCommand(ctx context.Context, message Message, arguments string) Answer {
	quoted, refusal := in.quotedCard(ctx, message)
	if refusal != nil {
		return *refusal
	}
	id, typed := cutWord(arguments)
	if id == "" {
		return in.answer(Invalid, chattext.AnswerUsage)
	}
	named, err := in.find(ctx, message.SenderID, &approvaldv1.GetCardRequest{Id: id, MatchPrefix: quoted == nil && len(id) >= shortestPrefix})
	switch {
	case err == nil:
		return in.typeAnswer(ctx, message.SenderID, named, typed)
	case quoted != nil:
		return in.typeAnswer(ctx, message.SenderID, quoted, arguments)
	}
	return in.explain(err, message.SenderID, chattext.AnswerUsage)
}

// answerOnlyQuestion takes a message that quotes nothing for a choice, if just one request waits and is older than it.
// Other words may be meant for anything, so they are never an answer. It returns nil if no such question waits.
func (in inbox) answerOnlyQuestion(ctx context.Context, message Message) []Part {
	list, err := in.client.Approvals().ListApprovals(ctx, &approvaldv1.ListApprovalsRequest{Sender: sender(message.SenderID), PageSize: 2})
	waiting := list.GetApprovals()
	if err != nil || len(waiting) == 0 || !words.NeedsAnswer(waiting[0].GetPresentation()) {
		return nil
	}
	answer := chattext.ReadAnswer(waiting[0].GetPresentation().GetQuestion(), message.Text)
	certain := len(waiting) == 1 && list.GetNextPageToken() == "" && message.Time.After(waiting[0].GetCreateTime().AsTime())
	if !certain || len(answer.GetChoiceIndexes()) == 0 {
		return in.prose(chattext.AnswerUsage)
	}
	found, err := in.find(ctx, message.SenderID, &approvaldv1.GetCardRequest{Id: waiting[0].GetId()})
	if err != nil {
		return in.report("reply", message, in.explain(err, message.SenderID, chattext.NotFound))
	}
	return in.report("reply", message, in.typeAnswer(ctx, message.SenderID, found, message.Text))
}
