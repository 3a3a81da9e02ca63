// Package search finds settled approvals by a piece of their text and by labels, such as who answered.
//
// Each approval gets a numbered entry some time after it is settled. Every 64 entries get a Bloom filter of their labels
// and n-grams, every 16 such runs a filter of their own, and so on upwards. A search descends only where a filter may
// match, and compares the entries there. So filters decide how fast it is, and never what it finds.
package search

import (
	"strings"
	"unicode"

	"github.com/approvald/approvald/internal/words"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

const (
	// separator stands between fields, so that no match spans two. Sanitized text never holds it.
	separator = "\x1f"
	// maxEntryText is the most text that an entry repeats. Longer text is read from the approval itself.
	maxEntryText = 2048
)

// Label is a fact about an approval that a search can ask for.
type Label string

// Reviewer labels what a person answered, and what a grant of theirs allowed.
func Reviewer(name string) Label { return Label("r" + fold(name)) }

// Session labels what a session asked.
func Session(key string) Label { return Label("s" + fold(strings.TrimSpace(key))) }

// Agent labels what an agent asked.
func Agent(id string) Label { return Label("a" + id) }

// Requester labels what was asked under a name.
func Requester(name string) Label { return Label("q" + name) }

// Grant labels what a grant allowed, and the request on which it was given.
func Grant(id string) Label { return Label("g" + id) }

// Rule labels what a rule decided.
func Rule(name string) Label { return Label("u" + name) }

// Kind labels the approvals of a kind.
func Kind(word string) Label { return Label("k" + word) }

// Status labels the approvals that ended in a status.
func Status(word string) Label { return Label("o" + word) }

// Viewer labels what a viewer key admits.
func Viewer(key string) Label { return Label("v" + key) }

// fold goes through upper case so that letters with two lower cases, such as σ and ς, become one.
func fold(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}

func textOf(r *approval.Record) string {
	exec, plugin, proposal := r.Presentation.GetExec(), r.Presentation.GetPlugin(), r.Presentation.GetSystemAgent()
	fields := []string{
		exec.GetCommand(), exec.GetCwd(), exec.GetWarning(), exec.GetNodeName(),
		plugin.GetTitle(), plugin.GetDescription(), plugin.GetToolName(), plugin.GetPluginId(), plugin.GetCwd(), plugin.GetArguments(), plugin.GetDetail(),
		proposal.GetTitle(), proposal.GetDescription(), r.Outcome.Note,
		r.Presentation.GetQuestion().GetTitle(), r.Presentation.GetQuestion().GetDetail(), words.Answer(r.Outcome.Answer, separator),
	}
	for _, file := range r.Presentation.GetAttachments() {
		fields = append(fields, file.Name)
	}
	if len(exec.GetArgv()) > 0 {
		fields = append(fields, r.Summary())
	}
	var text strings.Builder
	for _, field := range fields {
		if field != "" {
			text.WriteString(fold(field) + separator)
		}
	}
	return text.String()
}

// entryOf returns the entry of a settled approval with its whole text, or nil if it has been pruned.
func entryOf(q ledger.Querier, id string) (*store.SearchEntry, error) {
	r, err := store.Approval(q, id)
	if err != nil || r == nil {
		return nil, err
	}
	labels := []Label{
		Reviewer(r.Outcome.Resolver.Name), Session(r.Source.SessionKey), Agent(r.Source.AgentId), Kind(words.Of(r.Kind)), Status(words.Of(r.Status)),
		Requester(r.Presentation.GetRequesterName()),
	}
	for _, rule := range r.Outcome.Rules {
		labels = append(labels, Rule(rule))
	}
	// People search for the key that they gave, which lacks the prefix that approvald puts on an agent's sessions.
	if parts := strings.SplitN(r.Source.SessionKey, ":", 3); len(parts) == 3 {
		labels = append(labels, Session(parts[2]))
	}
	for _, voter := range r.Voters() {
		labels = append(labels, Reviewer(voter))
	}
	for _, viewer := range r.Viewers() {
		labels = append(labels, Viewer(viewer))
	}
	for _, grantID := range r.Outcome.GrantIDs {
		labels = append(labels, Grant(grantID))
		grant, err := store.Grant(q, grantID)
		if err != nil {
			return nil, err
		}
		if grant != nil {
			labels = append(labels, Reviewer(grant.Shown.GetCreatedBy()))
		}
	}
	e := &store.SearchEntry{Position: store.Position{Resolved: r.Outcome.Resolved, ID: id}, Labels: separator, Text: textOf(r)}
	for _, label := range labels {
		e.Labels += string(label) + separator
	}
	return e, nil
}

// wholeText returns an entry's text, also if that was too long to be kept in it.
func wholeText(q ledger.Querier, e *store.SearchEntry) (string, error) {
	if e.Text != "" {
		return e.Text, nil
	}
	r, err := store.Approval(q, e.ID)
	if err != nil || r == nil {
		return "", err
	}
	return textOf(r), nil
}
