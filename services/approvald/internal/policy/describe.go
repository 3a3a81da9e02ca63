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

	prefixProviso = " Other commands, new risk flags and writes outside the project will still ask."
	editsProviso  = " Credentials and the settings of git or an agent will still ask."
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
	return describe(shown, terms, shown.GetGrantOffer().GetSuggestion().GetSubjects()).Summary
}

// wording is the pieces of a summary that depend on the kind of action.
type wording struct{ subject, what, where, proviso string }

func describe(shown *pb.Presentation, terms *pb.GrantTerms, suggested []string) *pb.Grant {
	grant := &pb.Grant{AgentId: shown.AgentId, RequesterName: shown.RequesterName, Terms: terms}
	var w wording
	if exec := shown.GetExec(); exec != nil {
		grant.Kind, grant.Cwd, w = pb.Kind_KIND_EXEC, exec.Cwd, wordCommand(shown, terms, suggested)
	} else {
		grant.Kind, grant.Cwd, w = pb.Kind_KIND_PLUGIN, shown.GetPlugin().GetCwd(), wordTool(shown.GetPlugin(), terms, suggested)
	}
	switch {
	case terms.GetSuggested() || terms.GetWholeProject():
		grant.Cwd = shown.GrantOffer.Project
		w.where = " in " + grant.Cwd + " and below" + w.where
	case grant.Cwd != "":
		w.where = " in " + grant.Cwd + w.where
	}
	session, until := "in any session", "until revoked"
	if terms.GetSessionOnly() {
		session = "in this session only"
	}
	if terms.GetLifetime() != nil {
		until = "for " + spell(terms.Lifetime.AsDuration())
	}
	grant.Subject = w.subject
	grant.Summary = fmt.Sprintf("Lets %s %s%s without asking, %s, %s.%s", shown.RequesterName, w.what, w.where, session, until, w.proviso)
	if subject := []rune(grant.Subject); len(subject) > maxSubjectLength {
		grant.Subject = string(subject[:maxSubjectLength-1]) + "…"
	}
	return grant
}

func wordCommand(shown *pb.Presentation, terms *pb.GrantTerms, prefixes []string) (w wording) {
	exec := shown.GetExec()
	if length := terms.GetPrefixLength(); length > 0 {
		prefixes = []string{shell.Join(shown.GrantOffer.PrefixArguments[:length])}
	}
	// An argv is shown only where the text is not what runs.
	w.subject = cmp.Or(shell.Join(exec.Argv), exec.Command)
	switch {
	case terms.GetSuggested() || terms.GetPrefixLength() > 0:
		last := len(prefixes) - 1
		w.subject, w.what, w.proviso = prefixes[0], "“"+prefixes[last]+"” with any further arguments", prefixProviso
		if last > 0 {
			w.what = "“" + strings.Join(prefixes[:last], "”, “") + "” and " + w.what
		}
		w.what = "run " + w.what
	case len(w.subject) <= maxQuotedLength:
		w.what = "run exactly “" + w.subject + "”"
	default:
		w.what = "run exactly this command"
	}
	switch {
	case w.proviso == "" && len(shown.Attachments) > 0:
		w.proviso = " A changed script or attachment will ask again."
	case w.proviso != "" && len(shown.Attachments)+len(shell.Scripts(exec.Command)) > 0:
		w.proviso = " It holds even if the script or an attachment changes." + w.proviso
	}
	if exec.NodeId != "" {
		w.where += " on this node"
	}
	if len(exec.EnvNames) > 0 {
		w.where += " with the same values of " + strings.Join(exec.EnvNames, ", ")
	}
	return w
}

func wordTool(plugin *pb.PluginPresentation, terms *pb.GrantTerms, suggested []string) wording {
	name := cmp.Or(plugin.GetToolName(), plugin.GetTitle())
	switch {
	case terms.GetSuggested() && suggested[0] == EditsSubject:
		return wording{subject: EditsSubject, what: "edit files", proviso: editsProviso}
	case terms.GetSuggested():
		return wording{subject: suggested[0], what: "fetch from " + strings.TrimPrefix(suggested[0], FetchesSubject) + " while working"}
	case terms.GetWholeTool():
		return wording{subject: name, what: "call “" + name + "” with any arguments"}
	case plugin.GetToolName() != "":
		return wording{subject: name, what: "call “" + name + "” with exactly these arguments"}
	}
	return wording{subject: name, what: "repeat exactly “" + name + "”"}
}

// spell writes a duration in the largest unit that divides it.
func spell(d time.Duration) string {
	count, unit := int64(d/time.Second), "second"
	for _, larger := range []struct {
		factor int64
		name   string
	}{{60, "minute"}, {60, "hour"}, {24, "day"}} {
		if count%larger.factor != 0 {
			break
		}
		count, unit = count/larger.factor, larger.name
	}
	if count != 1 {
		unit += "s"
	}
	return fmt.Sprintf("%d %s", count, unit)
}
