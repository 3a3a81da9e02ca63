package action

import (
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const (
	maxQuestionLength = 512
	maxChoices        = 20
	maxChoiceLength   = 200
	maxChoiceAbout    = 1000
	maxLinkBytes      = 2048
)

// question is not part of Read, since an allow is spent without the question's words.
func (l *limits) question(q *pb.QuestionAction) {
	l.required("title", q.Title, maxQuestionLength)
	l.bytes("detail", q.Detail, maxDetailBytes)
	l.bytes("link", q.Link, maxLinkBytes)
	l.size("choices", len(q.Choices), maxChoices, "choices")
	for _, choice := range q.Choices {
		l.required("a choice's label", choice.GetLabel(), maxChoiceLength)
		l.size("a choice's description", utf8.RuneCountInString(choice.GetDescription()), maxChoiceAbout, "characters")
	}
	if q.Multiple && len(q.Choices) == 0 {
		l.fail(fault.Invalid("multiple needs choices"))
	}
	if q.Link != "" && !isWebLink(q.Link) {
		l.fail(fault.Invalid("link must be an http or https URL, with no user name, space or hidden character"))
	}
}

func isWebLink(text string) bool {
	link, err := url.Parse(text)
	return err == nil && (link.Scheme == "http" || link.Scheme == "https") && link.Host != "" && link.User == nil &&
		!strings.ContainsAny(text, ` \`) && !sanitize.HasHidden(text)
}

// presentQuestion also returns the raw texts, for the check on hidden characters.
func (l *limits) presentQuestion(q *pb.QuestionAction) (*pb.QuestionPresentation, []string) {
	l.question(q)
	if l.err != nil {
		return nil, nil
	}
	shown := &pb.QuestionPresentation{
		Title: sanitize.Line(strings.TrimSpace(q.Title)), Detail: sanitize.Prose(q.Detail), Multiple: q.Multiple, FreeText: q.FreeText, Link: sanitize.Line(q.Link),
	}
	texts := []string{q.Title, q.Detail}
	for _, choice := range q.Choices {
		label := sanitize.Line(strings.TrimSpace(choice.Label))
		if slices.ContainsFunc(shown.Choices, func(other *pb.Choice) bool { return other.Label == label }) {
			l.fail(fault.Invalid("two choices would both be shown as %q", label))
		}
		shown.Choices = append(shown.Choices, &pb.Choice{Label: label, Description: sanitize.Prose(strings.TrimSpace(choice.Description))})
		texts = append(texts, choice.Label, choice.Description)
	}
	return shown, texts
}
