package words

import (
	"slices"
	"strings"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// The built-in rules, as Outcome.rule names them.
const (
	SelfGuard  = "self-guard"
	PlainReads = "plain-reads"
)

// Policy names the rules and grants that answered in a person's place, as in "rule tests and grants g1, g2".
// It is empty for any other outcome.
func Policy(outcome *approvaldv1.Outcome) string {
	if reason := outcome.GetReason(); reason != approvaldv1.Reason_REASON_RULE && reason != approvaldv1.Reason_REASON_GRANT {
		return ""
	}
	var sources []string
	switch rule := outcome.GetRule(); {
	case rule == SelfGuard, rule == PlainReads:
		sources = append(sources, "the built-in rule "+rule)
	case strings.Contains(rule, ", "):
		sources = append(sources, "rules "+rule)
	case rule != "":
		sources = append(sources, "rule "+rule)
	}
	if ids := outcome.GetGrantIds(); len(ids) > 1 {
		sources = append(sources, "grants "+strings.Join(ids, ", "))
	} else if id := outcome.GetGrantId(); id != "" {
		sources = append(sources, "grant "+id)
	}
	var makers []string
	for _, grant := range outcome.GetGrants() {
		if !slices.Contains(makers, grant.GetCreatedBy()) {
			makers = append(makers, grant.GetCreatedBy())
		}
	}
	if len(makers) > 0 {
		return strings.Join(sources, " and ") + ", given by " + strings.Join(makers, ", ")
	}
	return strings.Join(sources, " and ")
}
