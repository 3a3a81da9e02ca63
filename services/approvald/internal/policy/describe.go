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

// DescribeGrant returns the parts of a grant that follow from what the reviewer saw and from terms that have passed CheckTerms.
func DescribeGrant(shown *pb.Presentation, terms *pb.GrantTerms) *pb.Grant {
	grant := &pb.Grant{AgentId: shown.AgentId, RequesterName: shown.RequesterName, Terms: terms}
	var what, where, proviso string
	if exec := shown.GetExec(); exec != nil {
		grant.Kind, grant.Subject, grant.Cwd = pb.Kind_KIND_EXEC, exec.Command, exec.Cwd
		if len(exec.Argv) > 0 { // shown only where the text is not what runs
			grant.Subject = shell.Join(exec.Argv)
		}
		what = "run exactly this command"
		if len(grant.Subject) <= maxQuotedLength {
			what = "run exactly “" + grant.Subject + "”"
		}
		if length := terms.GetPrefixLength(); length > 0 {
			grant.Subject = shell.Join(shown.GrantOffer.PrefixArguments[:length])
			what = "run “" + grant.Subject + "” with any further arguments"
			proviso = " Pipes, redirections, substitutions and commands with new risk flags will still ask."
		}
		if exec.NodeId != "" {
			where += " on this node"
		}
		if len(exec.EnvNames) > 0 {
			where += " with the same values of " + strings.Join(exec.EnvNames, ", ")
		}
	} else {
		plugin := shown.GetPlugin()
		grant.Kind, grant.Subject, grant.Cwd = pb.Kind_KIND_PLUGIN, cmp.Or(plugin.GetToolName(), plugin.GetTitle()), plugin.GetCwd()
		switch {
		case terms.GetWholeTool():
			what = "call “" + grant.Subject + "” with any arguments"
		case plugin.GetToolName() != "":
			what = "call “" + grant.Subject + "” with exactly these arguments"
		default:
			what = "repeat exactly “" + grant.Subject + "”"
		}
	}
	if grant.Cwd != "" {
		where = " in " + grant.Cwd + where
	}
	session, until := "in any session", "until revoked"
	if terms.GetSessionOnly() {
		session = "in this session only"
	}
	if terms.GetLifetime() != nil {
		until = "for " + spell(terms.Lifetime.AsDuration())
	}
	grant.Summary = fmt.Sprintf("Lets %s %s%s without asking, %s, %s.%s", shown.RequesterName, what, where, session, until, proviso)
	if subject := []rune(grant.Subject); len(subject) > maxSubjectLength {
		grant.Subject = string(subject[:maxSubjectLength-1]) + "…"
	}
	return grant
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
