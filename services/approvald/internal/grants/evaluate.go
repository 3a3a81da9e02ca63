package grants

import (
	"maps"
	"slices"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/services/approvald/internal/action"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/sessions"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// Evaluate looks up the grants that could cover a routed request, and returns policy's verdict. It changes nothing.
func (s *Service) Evaluate(q ledger.Querier, current *config.Config, req *action.Request) (_ policy.Verdict, err error) {
	facts := policy.Facts{Config: current, Call: req.Call, Breach: req.Breach, OnceOnly: req.OnceOnly, Consent: req.Record.Consent, Shapes: req.Shapes}
	if req.Shapes != nil {
		if facts.Grants, err = s.candidates(q, req); err != nil {
			return policy.Verdict{}, err
		}
	}
	return policy.Evaluate(facts, s.names), nil
}

// candidates returns the live grants by their shapes. A grant for a session above the request's own counts too.
func (s *Service) candidates(q ledger.Querier, req *action.Request) (map[keyring.Digest][]*policy.Grant, error) {
	within := []string{"", req.Session}
	// A key that sanitizing has changed may have become another session's.
	if req.Session != "" && req.Session == req.Record.Source.SessionKey {
		ancestors, err := sessions.Ancestors(q, req.Session, req.Record.Requester)
		if err != nil {
			return nil, err
		}
		within = append(within, ancestors...)
	}
	shapeOf := map[keyring.Digest]keyring.Digest{}
	for _, shape := range req.Shapes.All() {
		for _, session := range within {
			shapeOf[policy.GrantDigest(s.key, shape, session)] = shape
		}
	}
	live, err := store.LiveGrantsByDigest(q, s.ledger.Clock(), slices.Collect(maps.Keys(shapeOf)))
	byShape := map[keyring.Digest][]*policy.Grant{}
	for _, grant := range live {
		shape := shapeOf[keyring.Digest(grant.Digest)]
		byShape[shape] = append(byShape[shape], grant)
	}
	return byShape, err
}
