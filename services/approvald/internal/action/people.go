package action

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

const maxInitiatorBytes = 256

// presentPeople returns those behind a request: whose token or device asks, and for whom.
func presentPeople(caller *access.Caller, names access.Names, initiator string) (owner string, initiators []string) {
	for _, written := range append(slices.Clip(caller.Initiators), initiator) {
		written = strings.TrimPrefix(strings.TrimSpace(written), "@")
		if written == "" {
			continue
		}
		// What is no reviewer's name, such as a CI system's bot, is still worth showing.
		shown := sanitize.Line(written)
		if name, err := config.ReviewerName(written); err == nil {
			shown = sanitize.Escape(names.Canonical(name))
		}
		if shown != "" && !slices.Contains(initiators, shown) {
			initiators = append(initiators, shown)
		}
	}
	return sanitize.Escape(cmp.Or(caller.Owner, caller.Reviewer(names))), initiators
}

// DefaultTimeout is how long reviewers have if the requester does not say. Those whom an escalation adds get as long.
func DefaultTimeout(lastEscalation time.Duration) time.Duration {
	return min(lastEscalation+defaultTimeout, maxTimeout)
}
