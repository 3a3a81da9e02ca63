package policy

import (
	"slices"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

// Route returns who may review a call under a configuration, and the route that says so, which may be nil.
// Where routes exist, a token's request that matches none is for admins only, so that losing a route opens nothing.
func Route(current *config.Config, requester access.Requester, call *config.Call) (access.Consent, *config.Route) {
	route := current.RouteFor(call)
	return consentOf(current, requester, route), route
}

func consentOf(current *config.Config, requester access.Requester, route *config.Route) access.Consent {
	consent := access.Consent{Requester: requester}
	switch {
	case route != nil:
		consent.Reviewers, consent.Channels = ViewerKeys(route.Reviewers), route.Channels
	case requester.TokenID != "" && len(current.Routes) > 0:
		consent.Reviewers = []string{}
	}
	return consent
}

// possibleConsents is Route for a call that is only partly known: one consent for each route that it may have taken.
func possibleConsents(current *config.Config, requester access.Requester, call *config.Call) (consents []access.Consent) {
	for _, route := range append(current.UnsureRoutes(call), current.RouteFor(call)) {
		consents = append(consents, consentOf(current, requester, route))
	}
	return consents
}

// eventualConsent is consentOf once the route's escalation steps have been taken.
func eventualConsent(current *config.Config, requester access.Requester, route *config.Route) access.Consent {
	consent := consentOf(current, requester, route)
	if route != nil {
		reviewers, channels := route.Eventually()
		consent.Reviewers, consent.Channels = ViewerKeys(reviewers), channels
	}
	return consent
}

// Reroute returns those of a pending request's reviewers and channels that the routes still name, be it in an escalation.
// A recalled call loses only those that none of its possible routes has.
func Reroute(current *config.Config, was access.Consent, call *config.Call, people access.Membership) access.Consent {
	if !call.Recalled {
		return eventualConsent(current, was.Requester, current.RouteFor(call))
	}
	kept := access.Consent{Requester: was.Requester, Reviewers: []string{}}
	for _, route := range append(current.UnsureRoutes(call), current.RouteFor(call)) {
		narrowed := was.Narrow(eventualConsent(current, was.Requester, route), people)
		if narrowed.Equal(was) {
			return was
		}
		kept.Reviewers, kept.Channels = append(kept.Reviewers, narrowed.Reviewers...), append(kept.Channels, narrowed.Channels...)
	}
	slices.Sort(kept.Reviewers)
	kept.Reviewers = slices.Compact(kept.Reviewers)
	return kept
}
