package policy

import (
	"time"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// QuorumFor returns what a call needs on its route, which may be nil. It is nil if any one reviewer decides.
// Hiding part of a command sheds neither the passkey nor the independence of another route that it may be on.
func QuorumFor(current *config.Config, call *config.Call, route *config.Route) *approval.Quorum {
	if !route.HasQuorum() {
		return nil
	}
	quorum := &approval.Quorum{Need: route.Need()}
	for _, possible := range append(current.UnsureRoutes(call), route, current.SureRoute(call)) {
		if possible != nil {
			quorum.Independent = quorum.Independent || possible.IsIndependent()
			quorum.StepUp = quorum.StepUp || possible.StepUp == config.StepUpPasskey
		}
	}
	return quorum
}

// QuorumNow returns what the routes now ask of a request. It is nil if it cannot be told which one it takes.
func QuorumNow(current *config.Config, call *config.Call) *approval.Quorum {
	if !call.IsWhole() && len(current.UnsureRoutes(call)) > 0 {
		return nil
	}
	return QuorumFor(current, call, current.RouteFor(call))
}

// Escalations returns the steps of a route, which may be nil, that fall due within a request's timeout.
func Escalations(route *config.Route, start timestamp.Due, timeout time.Duration) (steps []approval.Escalation) {
	if route == nil {
		return nil
	}
	for _, step := range route.Escalate {
		if after := time.Duration(step.After); after < timeout {
			steps = append(steps, approval.Escalation{Due: start.Add(after), Reviewers: ViewerKeys(step.Reviewers), Channels: step.Channels})
		}
	}
	return steps
}

// ViewerKeys returns a route's reviewers as a record holds them. A group stays one key, however large it is.
func ViewerKeys(reviewers config.List) []string {
	keys := make([]string, len(reviewers))
	for i, entry := range reviewers {
		keys[i] = access.ReviewerKey(entry)
		if group, isGroup := config.GroupOf(entry); isGroup {
			keys[i] = access.GroupKey(group)
		}
	}
	return keys
}
