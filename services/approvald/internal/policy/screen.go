package policy

import (
	"slices"

	"github.com/approvald/approvald/internal/commandline"
	"github.com/approvald/approvald/internal/config"
)

// NeedsApproval reports whether a call is too dangerous to leave to its requester's own permissions.
// A rule that may apply to what cannot be seen counts.
func NeedsApproval(current *config.Config, call *config.Call, breach commandline.Breach) bool {
	return breach != "" || len(call.Risks) > 0 || slices.ContainsFunc(current.Rules, func(rule config.Rule) bool {
		return rule.Decision != config.Allow && rule.Match.Hits(call) != config.Miss
	})
}
