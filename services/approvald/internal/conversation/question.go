package conversation

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/approvald/approvald/internal/chatcard"
	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// selections holds the choices that each person has pressed and not yet sent. A restart loses them,
// which shows, since every press is answered with all that is picked.
type selections struct {
	mu   sync.Mutex
	open map[selectionKey]selection
}

type selectionKey struct{ channel, sender, id, stamp string }

type selection struct {
	picked  []uint32
	expires time.Time
}

// press picks or drops the choice of that number, if there is one, and returns all that is picked.
func (s *selections) press(channel, senderID string, approval *pb.Approval, number int) []uint32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := selectionKey{channel, senderID, approval.GetId(), chatcard.Stamp(approval)}
	picked := slices.Clone(s.open[key].picked)
	if number == chatcard.SendPicked {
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

func (t *turn) pressAnswer(press *pb.HandlePressRequest, pressed chatcard.AnswerData) answer {
	found, err := t.findPressed(press, pressed.Target)
	if err != nil {
		return t.explain(err, chattext.InvalidButton)
	}
	approval := found.GetCard().GetApproval()
	question := approval.GetPresentation().GetQuestion()
	sends := pressed.Number == chatcard.SendPicked
	if !pressed.Is(approval) || pressed.Number > len(question.GetChoices()) || sends && !question.GetMultiple() {
		return t.answer(invalid, chattext.InvalidButton)
	}
	t.adopt(press, found)
	if refusal, refused := t.refuse(found, allowOnce); refused {
		return refusal
	}
	if !question.GetMultiple() {
		return t.sendAnswer(approval, &pb.Answer{ChoiceIndexes: []uint32{uint32(pressed.Number - 1)}})
	}
	picked := t.selections.press(t.caller.Channel, t.senderID, approval, pressed.Number)
	switch {
	case len(picked) == 0:
		return t.answer(invalid, chattext.NonePicked)
	case sends:
		return t.sendAnswer(approval, &pb.Answer{ChoiceIndexes: picked})
	}
	// Markers alone, so that all of them fit in a toast.
	var names []string
	for _, index := range picked {
		names = append(names, chattext.Markers(question)[index])
	}
	return t.answer(handled, chattext.Picked, strings.Join(names, ", "))
}

func (t *turn) sendAnswer(approval *pb.Approval, given *pb.Answer) answer {
	return t.send(approval, &pb.ResolveApprovalRequest{Decision: allowOnce, Answer: given})
}

// typeAnswer answers a question with what was typed, if that is on offer.
func (t *turn) typeAnswer(found *pb.GetCardResponse, typed string) answer {
	approval := found.GetCard().GetApproval()
	if !words.NeedsAnswer(approval.GetPresentation()) {
		return t.answer(invalid, chattext.TakesNoAnswer)
	}
	if refusal, refused := t.refuse(found, allowOnce); refused {
		return refusal
	}
	given := chattext.ReadAnswer(approval.GetPresentation().GetQuestion(), typed)
	switch {
	case strings.Trim(typed, "… ") == "": // the card's example, sent as it stands
		return t.answer(invalid, chattext.AnswerUsage)
	case given == nil:
		return t.answer(invalid, chattext.NotAChoice)
	}
	return t.sendAnswer(approval, given)
}

// answerCommand handles "/answer ID ANSWER", and "/answer ANSWER" in reply to a card.
func (t *turn) answerCommand(message *pb.HandleMessageRequest, arguments string) answer {
	quoted, refusal := t.quotedCard(message)
	if refusal != nil {
		return *refusal
	}
	if arguments == "" {
		return t.answer(invalid, chattext.AnswerUsage)
	}
	found, typed, err := t.meant(quoted, arguments)
	if err != nil {
		return t.explain(err, chattext.AnswerUsage)
	}
	return t.typeAnswer(found, typed)
}

// answerOnlyQuestion takes a message that quotes nothing for a choice, if just one request waits and is older than it.
// Other words may be meant for anything, so they are never an answer. It is false if no such question waits.
func (t *turn) answerOnlyQuestion(message *pb.HandleMessageRequest, text string) bool {
	list, err := t.waiting()
	waiting := list.GetApprovals()
	if err != nil || len(waiting) == 0 || !words.NeedsAnswer(waiting[0].GetPresentation()) {
		return false
	}
	given := chattext.ReadAnswer(waiting[0].GetPresentation().GetQuestion(), text)
	certain := len(waiting) == 1 && list.GetNextPageToken() == "" && message.GetWriteTime().AsTime().After(waiting[0].GetCreateTime().AsTime())
	if !certain || len(given.GetChoiceIndexes()) == 0 {
		t.tell(chattext.AnswerUsage)
		return true
	}
	if found, err := t.find(&pb.GetCardRequest{Id: waiting[0].GetId()}); err != nil {
		t.report(t.explain(err, chattext.NotFound))
	} else {
		t.report(t.typeAnswer(found, text))
	}
	return true
}
