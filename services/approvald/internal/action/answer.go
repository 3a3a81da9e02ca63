package action

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// Answer checks what comes with an allow against what is on offer, and returns it as it is stored: sanitized, and with
// both labels and positions in the question's order. It is nil for a request that takes no answer.
func Answer(shown *pb.Presentation, given *pb.Answer) (_ *pb.Answer, masked bool, _ error) {
	question, text := shown.GetQuestion(), strings.TrimSpace(given.GetText())
	if !words.NeedsAnswer(shown) {
		if text != "" || len(given.GetChoices())+len(given.GetChoiceIndexes()) > 0 {
			return nil, false, fault.New(fault.NotOffered, "this request takes no answer", "Allow it without one, or deny it.")
		}
		return nil, false, nil
	}
	if utf8.RuneCountInString(text) > maxNoteLength {
		return nil, false, fault.Oversized("answer", maxNoteLength, "characters")
	}
	answer, err := pickedChoices(question, given)
	if err != nil {
		return nil, false, err
	}
	parts := len(answer.Choices)
	if text != "" {
		parts++
	}
	switch {
	case parts == 0:
		return nil, false, notOffered(question, "this question needs an answer")
	case text != "" && !question.FreeText:
		return nil, false, notOffered(question, "this question takes only its choices, and no other text")
	case parts > 1 && !question.Multiple:
		return nil, false, notOffered(question, "this question takes only one answer")
	}
	answer.Text, masked = sanitize.Note(text)
	return answer, masked, nil
}

func pickedChoices(question *pb.QuestionPresentation, given *pb.Answer) (*pb.Answer, error) {
	picked := make([]bool, len(question.Choices))
	for _, index := range given.GetChoiceIndexes() {
		if index >= uint32(len(picked)) {
			return nil, notOffered(question, fmt.Sprintf("this question has no choice at position %d", index))
		}
		picked[index] = true
	}
	for _, label := range given.GetChoices() {
		index := slices.IndexFunc(question.Choices, func(choice *pb.Choice) bool { return choice.Label == label })
		if index < 0 {
			return nil, notOffered(question, "that answer is not on offer")
		}
		picked[index] = true
	}
	answer := &pb.Answer{}
	for i, choice := range question.Choices {
		if picked[i] {
			answer.Choices, answer.ChoiceIndexes = append(answer.Choices, choice.Label), append(answer.ChoiceIndexes, uint32(i))
		}
	}
	return answer, nil
}

func notOffered(question *pb.QuestionPresentation, problem string) error {
	var offers []string
	for _, choice := range question.Choices {
		offers = append(offers, strconv.Quote(choice.Label))
	}
	if question.FreeText {
		offers = append(offers, "your own words")
	}
	return fault.New(fault.NotOffered, problem, "Answer with "+strings.Join(offers, " or ")+"; or deny it.")
}
