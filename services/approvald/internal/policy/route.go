package policy

import (
	"strings"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
)

// Request is what routes look at.
type Request struct {
	Requester access.Requester
	Kind      pb.Kind
	Agent     string
	Risks     []pb.Risk
}

// Route returns who may review a request under a configuration, and the route that says so, which may be nil.
// Where routes exist, a token's request that matches none is for admins only, so that losing a route opens nothing.
func Route(current *config.Config, request Request) (access.Consent, *config.Route) {
	consent := access.Consent{Requester: request.Requester}
	if len(current.Routes) == 0 {
		return consent, nil
	}
	route := current.RouteFor(words.Of(request.Kind), strings.ToLower(request.Agent), words.List(request.Risks))
	switch {
	case route != nil:
		consent.Reviewers, consent.Channels = make([]string, len(route.Reviewers)), route.Channels
		for i, name := range route.Reviewers {
			consent.Reviewers[i] = access.ReviewerKey(name)
		}
	case request.Requester.TokenID != "":
		consent.Reviewers = []string{}
	}
	return consent, route
}

// RequestOf returns a record as routes look at it.
func RequestOf(r *approval.Record) Request {
	return Request{Requester: r.Requester, Kind: r.Kind, Agent: r.Source.AgentId, Risks: r.Presentation.Risks}
}
