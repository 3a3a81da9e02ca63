package action

import (
	"slices"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const (
	// maxColouredSpans is far above what a script that a person would read has.
	maxColouredSpans = 8192
)

// presentSpans leaves out the colours of a command with very many parts, but never a mask, a line break or a hidden character.
func presentSpans(all []sanitize.Span) (spans []*pb.Span) {
	if len(all) > maxColouredSpans {
		all = slices.DeleteFunc(all, func(span sanitize.Span) bool { return span.Role < sanitize.RoleMask })
	}
	for _, span := range all {
		spans = append(spans, &pb.Span{Start: int32(span.Start), End: int32(span.End), Role: spanRoles[span.Role]})
	}
	return spans
}
