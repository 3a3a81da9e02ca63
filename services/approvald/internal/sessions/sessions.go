// Package sessions knows who owns each agent session, and so who gets to observe its approvals.
package sessions

import (
	"cmp"
	"slices"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/limits"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

const (
	maxAudience = 64
	// rowOverhead is what a report takes in the ledger and the journal beside its text, in bytes.
	rowOverhead = 512
	// byOperator stands for every reporter but an agent token: an admin or the approval runtime.
	byOperator = "operator"
)

// Service takes reports of who owns a session.
type Service struct {
	ledger  *ledger.Ledger
	journal *journal.Journal
	limits  *limits.Limiter
}

// New returns a Service.
func New(l *ledger.Ledger, j *journal.Journal, limiter *limits.Limiter) *Service {
	return &Service{ledger: l, journal: j, limits: limiter}
}

// Report replaces what is known of a session's owners.
func (s *Service) Report(caller *access.Caller, req *pb.ReportSessionRequest) (*pb.ReportSessionResponse, error) {
	// A rate of their own, so that a report before each request does not halve the requests.
	if err := s.limits.Admit("sessions", caller); err != nil {
		return nil, err
	}
	owners := &store.SessionOwners{Key: req.SessionKey, Controller: req.Controller, Requester: req.Requester, Parent: req.Parent, SpawnedBy: req.SpawnedBy, ReportedBy: byOperator}
	bytes := rowOverhead + len(req.SessionKey)
	for _, key := range []*string{&owners.Key, &owners.Controller, &owners.Requester, &owners.Parent, &owners.SpawnedBy} {
		normalized, err := caller.SessionKey(*key, req.AgentId)
		if err != nil {
			return nil, err
		}
		*key, bytes = normalized, bytes+2*len(normalized)
	}
	if owners.Key == "" {
		return nil, fault.Invalid("session_key is required")
	}
	if caller.Role == access.Agent {
		owners.ReportedBy = caller.Requester().Key()
	}
	response := &pb.ReportSessionResponse{}
	return response, s.ledger.WriteFor(caller, func(tx *ledger.Tx) (err error) {
		if err := s.save(tx, owners, bytes); err != nil {
			return err
		}
		response.Audience, err = Audience(tx, owners.Key)
		return err
	})
}

func (s *Service) save(tx *ledger.Tx, owners *store.SessionOwners, bytes int) error {
	known, err := store.Session(tx, owners.Key)
	if err != nil {
		return err
	}
	owners.Updated = tx.Now
	if known != nil {
		known.Updated = tx.Now
		if *known == *owners {
			return store.TouchSession(tx, owners.Key)
		}
	}
	if err := cmp.Or(s.limits.Charge(tx, bytes), store.SaveSession(tx, owners)); err != nil {
		return err
	}
	return s.journal.Append(tx, journal.Entry{Type: journal.SessionReported, Subject: owners.Key, Details: journal.Details{
		"controller": owners.Controller, "requester": owners.Requester, "parent": owners.Parent, "spawned_by": owners.SpawnedBy,
	}})
}

// Audience returns a normalized key and its ancestors, breadth first.
func Audience(q ledger.Querier, source string) ([]string, error) {
	return walk(q, source, func(string) bool { return true })
}

// Ancestors returns the sessions above a normalized key whose grants it inherits. Only the word of the requester
// itself or of an operator counts, so that no other token of the same agent can move a session under a grant.
func Ancestors(q ledger.Querier, source string, requester access.Requester) ([]string, error) {
	tree, err := walk(q, source, func(reporter string) bool { return reporter == byOperator || reporter == requester.Key() })
	if len(tree) == 0 {
		return nil, err
	}
	return tree[1:], err
}

func walk(q ledger.Querier, source string, believed func(reporter string) bool) ([]string, error) {
	if source == "" {
		return nil, nil
	}
	audience := []string{source}
	for i := 0; i < len(audience) && len(audience) < maxAudience; i++ {
		owners, err := store.Session(q, audience[i])
		if err != nil {
			return nil, err
		}
		if owners == nil || !believed(owners.ReportedBy) {
			continue
		}
		for _, key := range above(owners) {
			if key != "" && len(audience) < maxAudience && !slices.Contains(audience, key) {
				audience = append(audience, key)
			}
		}
	}
	return audience, nil
}

func above(o *store.SessionOwners) []string {
	if o.Controller != "" || o.Requester != "" {
		return []string{o.Controller, o.Requester}
	}
	return []string{cmp.Or(o.Parent, o.SpawnedBy)}
}
