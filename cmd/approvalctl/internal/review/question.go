package review

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/approvald/approvald/cmd/approvalctl/internal/view"
	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// readAnswers turns the values of --answer into an answer that the request takes, or nil if it needs none.
func readAnswers(approval *approvaldv1.Approval, given []string) (*approvaldv1.Answer, error) {
	question := approval.GetPresentation().GetQuestion()
	switch needed := words.NeedsAnswer(approval.GetPresentation()); {
	case !needed && len(given) > 0:
		return nil, fmt.Errorf("%s takes no answer, so nothing changed; leave out --answer, or use --note", approval.GetId())
	case !needed, len(given) == 0 && approval.GetOutcome() != nil:
		return nil, nil
	case len(given) == 0:
		return nil, refusal(approval, "an answer is needed")
	case len(given) > 1 && !question.GetMultiple():
		return nil, refusal(approval, "only one answer may be given")
	}
	answer := &approvaldv1.Answer{}
	for _, value := range given {
		index, offered := chattext.FindChoice(question, value)
		switch {
		case offered:
			answer.ChoiceIndexes = append(answer.ChoiceIndexes, index)
		case !question.GetFreeText() || strings.TrimSpace(value) == "" || !utf8.ValidString(value):
			return nil, refusal(approval, fmt.Sprintf("%q is not on offer", value))
		case answer.GetText() != "":
			return nil, refusal(approval, "only one answer may be in your own words")
		default:
			answer.Text = strings.TrimSpace(value)
		}
	}
	slices.Sort(answer.ChoiceIndexes)
	answer.ChoiceIndexes = slices.Compact(answer.ChoiceIndexes)
	return answer, nil
}

func refusal(approval *approvaldv1.Approval, cause string) error {
	question := approval.GetPresentation().GetQuestion()
	lines := []string{fmt.Sprintf("%s, so nothing changed. Answer %s with --answer and %s", cause, approval.GetId(), view.Takes(question))}
	for i, marker := range chattext.Markers(question) {
		lines = append(lines, "  "+marker+". "+question.GetChoices()[i].GetLabel())
	}
	return errors.New(strings.Join(lines, "\n"))
}

// sameAnswer reports whether the ledger holds the answer that was sent.
func sameAnswer(sent, recorded *approvaldv1.Answer) bool {
	picked := slices.Sorted(slices.Values(recorded.GetChoiceIndexes()))
	return sent == nil || slices.Equal(sent.GetChoiceIndexes(), picked) && sent.GetText() == recorded.GetText()
}
