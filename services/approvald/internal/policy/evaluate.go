// Package policy decides what becomes of a new request: who reviews it, whether a grant answers it, and what
// allow-always would grant. It is pure: the caller looks up the facts.
package policy

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
)

// Facts is all that Evaluate goes by.
type Facts struct {
	Risks []pb.Risk
	// Consent is who may review the request, from Route.
	Consent access.Consent
	// Grants are the live grants among the request's candidates, newest first.
	Grants []*Grant
	// Reachable says that a reviewer can be told of the request, or that it may wait until one looks.
	Reachable bool
}

// Evaluate returns the answer that a request gets at once, or nil if a person is to be asked.
func Evaluate(facts Facts, names access.Names) *approval.Settle {
	for _, grant := range facts.Grants {
		if grant.covers(facts, names) {
			return &approval.Settle{Decision: approval.AllowOnce, Reason: pb.Reason_REASON_GRANT, GrantIDs: []string{grant.ID}}
		}
	}
	if !facts.Reachable {
		return &approval.Settle{Decision: approval.Deny, Reason: pb.Reason_REASON_NO_ROUTE}
	}
	return nil
}
