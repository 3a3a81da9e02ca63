package policy

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/approvald/approvald/internal/shell"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const (
	maxSubjectLength = 512
	// A summary names a longer command instead of repeating it.
	maxQuotedLength = 120
)

// The subjects of the suggestions for tools. A host follows FetchesSubject.
const (
	EditsSubject   = "edits in this project"
	FetchesSubject = "fetches from "
)

// DescribeGrants returns, for each of GrantSubject.Digests, the parts of a grant that follow from what the reviewer saw
// and from terms that have passed CheckTerms.
func DescribeGrants(shown *pb.Presentation, terms *pb.GrantTerms) []*pb.Grant {
	if !terms.GetSuggested() {
		return []*pb.Grant{describe(shown, terms, nil)}
	}
	var grants []*pb.Grant
	for _, subject := range shown.GrantOffer.Suggestion.Subjects {
		grants = append(grants, describe(shown, terms, []string{subject}))
	}
	return grants
}

// Summary says in plain words what all of those grants cover.
func Summary(shown *pb.Presentation, terms *pb.GrantTerms) string {
	return english.summary(outline(shown, terms), english.word(shown, terms, shown.GetGrantOffer().GetSuggestion().GetSubjects()))
}

// Preview is Summary in each language.
func Preview(shown *pb.Presentation, terms *pb.GrantTerms) *pb.PreviewGrantResponse {
	all := describe(shown, terms, shown.GetGrantOffer().GetSuggestion().GetSubjects())
	return &pb.PreviewGrantResponse{Summary: all.Summary, SummaryZh: all.SummaryZh}
}

// wording is the pieces of a summary that depend on the kind of action.
type wording struct{ subject, arguments, what, where, proviso string }

// outline returns the parts of a grant that need no words.
func outline(shown *pb.Presentation, terms *pb.GrantTerms) *pb.Grant {
	grant := &pb.Grant{AgentId: shown.AgentId, RequesterName: shown.RequesterName, Terms: terms}
	grant.Kind, grant.Cwd = pb.Kind_KIND_PLUGIN, shown.GetPlugin().GetCwd()
	if exec := shown.GetExec(); exec != nil {
		grant.Kind, grant.Cwd = pb.Kind_KIND_EXEC, exec.Cwd
	}
	if terms.GetSuggested() || terms.GetWholeProject() {
		grant.Cwd = shown.GrantOffer.Project
	}
	return grant
}

func describe(shown *pb.Presentation, terms *pb.GrantTerms, suggested []string) *pb.Grant {
	grant, w := outline(shown, terms), english.word(shown, terms, suggested)
	grant.Subject, grant.Arguments = cut(w.subject), cut(w.arguments)
	grant.Summary, grant.SummaryZh = english.summary(grant, w), chinese.summary(grant, chinese.word(shown, terms, suggested))
	return grant
}

func cut(text string) string {
	if runes := []rune(text); len(runes) > maxSubjectLength {
		return string(runes[:maxSubjectLength-1]) + "…"
	}
	return text
}

func (p *phrasebook) summary(grant *pb.Grant, w wording) string {
	terms := grant.Terms
	switch {
	case terms.GetSuggested() || terms.GetWholeProject():
		w.where = fmt.Sprintf(p.inProject, grant.Cwd) + w.where
	case grant.Cwd != "":
		w.where = fmt.Sprintf(p.inDirectory, grant.Cwd) + w.where
	}
	session, until := p.anySession, p.untilRevoked
	if terms.GetSessionOnly() {
		session = p.thisSession
	}
	if terms.GetLifetime() != nil {
		until = p.spell(terms.Lifetime.AsDuration())
	}
	return fmt.Sprintf(p.sentence, grant.RequesterName, w.what, w.where, session, until, w.proviso)
}

func (p *phrasebook) word(shown *pb.Presentation, terms *pb.GrantTerms, suggested []string) wording {
	if shown.GetExec() != nil {
		return p.wordCommand(shown, terms, suggested)
	}
	return p.wordTool(shown.GetPlugin(), terms, suggested)
}

func (p *phrasebook) wordCommand(shown *pb.Presentation, terms *pb.GrantTerms, prefixes []string) (w wording) {
	exec := shown.GetExec()
	if length := terms.GetPrefixLength(); length > 0 {
		prefixes = []string{shell.Join(shown.GrantOffer.PrefixArguments[:length])}
	}
	// An argv is shown only where the text is not what runs.
	w.subject = cmp.Or(shell.Join(exec.Argv), exec.Command)
	switch {
	case terms.GetSuggested() || terms.GetPrefixLength() > 0:
		last := len(prefixes) - 1
		quoted := "“" + prefixes[last] + "”"
		if last > 0 {
			quoted = "“" + strings.Join(prefixes[:last], "”"+p.comma+"“") + "”" + p.and + quoted
		}
		w.subject, w.what, w.proviso = prefixes[0], fmt.Sprintf(p.runPrefixes, quoted), p.prefixAsks
	case len(w.subject) <= maxQuotedLength:
		w.what = fmt.Sprintf(p.runExactly, w.subject)
	default:
		w.what = p.runThis
	}
	switch {
	case w.proviso == "" && len(shown.Attachments) > 0:
		w.proviso = p.scriptAsks
	case w.proviso != "" && len(shown.Attachments)+len(shell.Scripts(exec.Command)) > 0:
		w.proviso = p.scriptMayChange + w.proviso
	}
	if exec.NodeId != "" {
		w.where += p.onNode
	}
	if len(exec.EnvNames) > 0 {
		w.where += fmt.Sprintf(p.withVariables, strings.Join(exec.EnvNames, ", "))
	}
	return w
}

func (p *phrasebook) wordTool(plugin *pb.PluginPresentation, terms *pb.GrantTerms, suggested []string) wording {
	name := cmp.Or(plugin.GetToolName(), plugin.GetTitle())
	arguments := cmp.Or(plugin.GetArguments(), plugin.GetDetail(), plugin.GetDescription())
	switch {
	case terms.GetSuggested() && suggested[0] == EditsSubject:
		return wording{subject: EditsSubject, what: p.edit, proviso: p.editsAsk}
	case terms.GetSuggested():
		return wording{subject: suggested[0], what: fmt.Sprintf(p.fetch, strings.TrimPrefix(suggested[0], FetchesSubject))}
	case terms.GetWholeTool():
		return wording{subject: name, what: fmt.Sprintf(p.callAny, name)}
	case plugin.GetToolName() != "":
		return wording{subject: name, arguments: arguments, what: fmt.Sprintf(p.callExactly, name)}
	}
	return wording{subject: name, arguments: arguments, what: fmt.Sprintf(p.repeat, name)}
}

// spell writes a lifetime in the largest unit that divides it.
func (p *phrasebook) spell(d time.Duration) string {
	count, unit := int64(d/time.Second), p.second
	for _, larger := range []struct {
		factor int64
		name   string
	}{{60, p.minute}, {60, p.hour}, {24, p.day}} {
		if count%larger.factor != 0 {
			break
		}
		count, unit = count/larger.factor, larger.name
	}
	if count != 1 {
		unit += p.plural
	}
	return fmt.Sprintf(p.forTime, count, unit)
}
