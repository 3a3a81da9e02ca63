package words

import (
	"slices"
	"strings"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// NeedsAnswer reports whether a request can be allowed only with an Answer.
func NeedsAnswer(shown *pb.Presentation) bool {
	return len(shown.GetQuestion().GetChoices()) > 0 || shown.GetQuestion().GetFreeText()
}

// Answer returns the picked choices and then the text, joined by separator.
func Answer(answer *pb.Answer, separator string) string {
	parts := slices.Clone(answer.GetChoices())
	if answer.GetText() != "" {
		parts = append(parts, answer.GetText())
	}
	return strings.Join(parts, separator)
}
