package policy

import (
	"bytes"
	"strings"
)

// Overlaps reports whether another grant may cover some of what this one does. What a grant holds fixed is stored only
// as a digest, so this goes by what reviewers were shown. It is for telling people, and decides nothing.
func (g *Grant) Overlaps(other *Grant) bool {
	switch {
	case g.ID == other.ID || g.Requester != other.Requester || g.Shown.Kind != other.Shown.Kind:
		return false
	case bytes.Equal(g.Digest, other.Digest):
		return true
	}
	ours, theirs := g.Shown.SessionTag, other.Shown.SessionTag
	return (ours == "" || theirs == "" || ours == theirs) &&
		(g.reaches(other) || other.reaches(g)) && (g.includes(other) || other.includes(g))
}

func (g *Grant) reaches(other *Grant) bool {
	project := g.Shown.Terms.GetSuggested() || g.Shown.Terms.GetWholeProject()
	return g.Shown.Cwd == other.Shown.Cwd || project && strings.HasPrefix(other.Shown.Cwd, g.Shown.Cwd+"/")
}

func (g *Grant) includes(other *Grant) bool {
	terms, ours, theirs := g.Shown.Terms, g.Shown.Subject, other.Shown.Subject
	if ours == theirs {
		return terms.GetWholeTool() || g.Shown.Arguments == other.Shown.Arguments
	}
	// A prefix also covers its part of a compound line.
	return (terms.GetSuggested() || terms.GetPrefixLength() > 0) &&
		(strings.HasPrefix(theirs, ours+" ") || strings.Contains(theirs+" ", "; "+ours+" ") ||
			strings.Contains(theirs+" ", "& "+ours+" ") || strings.Contains(theirs+" ", "| "+ours+" "))
}
