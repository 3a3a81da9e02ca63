package grpcapi

import (
	"regexp"

	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// forOperators matches advice that takes a reviewer's or an admin's credential to follow.
var forOperators = regexp.MustCompile(`(?i)approvalctl|admin|invit|sudo`)

// adviceFor returns an error whose next step fits the caller. An agent acts on what it reads, so it is never
// pointed to a wider credential or to a command that uses one. Nor is an unknown caller, which may be an agent.
func adviceFor(caller *access.Caller, refusal *fault.Error) *fault.Error {
	if caller != nil && caller.Role != access.Agent || !forOperators.MatchString(refusal.NextStep) {
		return refusal
	}
	fitted := *refusal
	switch refusal.Reason {
	case fault.Forbidden:
		fitted.NextStep = "An agent may only ask, and follow its own requests. Leave this to a person."
	case fault.NotFound, fault.AmbiguousID:
		fitted.NextStep = "Check the id or name, and give it in full."
	default:
		fitted.NextStep = "Tell the person who runs approvald."
	}
	return &fitted
}
