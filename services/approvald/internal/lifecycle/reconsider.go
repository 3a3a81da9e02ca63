package lifecycle

import (
	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
)

var stranded = approval.Settle{Decision: approval.Deny, Reason: pb.Reason_REASON_NO_ROUTE, Note: "Its reviewers have changed. Ask again."}

// Reconsider follows a change of rules, routes or people, inside its transaction. A deny rule settles what is pending.
// Each other request keeps only those of its reviewers that the routes still name. One that has lost its last is
// denied, so that nobody waits in vain.
func (s *Service) Reconsider(tx *ledger.Tx, before, after access.Roster) error {
	s.reconsidered = tx.Clock
	actions := map[string]*pb.Action{}
	for _, r := range s.pending.inWrite(func(e *entry) bool { actions[e.record().ID] = e.action; return true }) {
		if err := s.reconsider(tx, r, callOf(r, actions[r.ID]), before, after); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) reconsider(tx *ledger.Tx, r *approval.Record, call *config.Call, before, after access.Roster) error {
	if denial := policy.Restrict(s.Config(), call).Answer; denial != nil {
		_, _, err := s.apply(tx, r, *denial)
		return err
	}
	if !r.Routed {
		return nil
	}
	narrowed, _, err := s.apply(tx, r, approval.Narrow{To: policy.Reroute(s.Config(), r.Consent, call)})
	if err == nil && access.Stranded(r.Consent, before, narrowed.Consent, after) {
		_, _, err = s.apply(tx, narrowed, stranded)
	}
	return err
}

// callOf returns a record as rules see it. Without its action, it goes by what reviewers were shown.
func callOf(r *approval.Record, action *pb.Action) *config.Call {
	if action == nil {
		return policy.Recall(r.Kind, r.Presentation)
	}
	return &config.Call{Kind: r.Kind, Agent: r.Source.AgentId, Risks: r.Presentation.Risks, Action: action}
}

// overruled returns the refusal for an allow that has not outlasted a change of rules.
func (s *Service) overruled(r *approval.Record, action *pb.Action) error {
	requested := r.Deadline.Add(r.Created.Sub(r.Expires))
	if r.Status != approval.Allowed || r.Epoch == s.Epoch && requested > s.reconsidered {
		return nil
	}
	if why := policy.Overrule(s.Config(), callOf(r, action), r.Outcome); why != "" {
		return fault.New(fault.AllowLapsed, "the allow has ended, because "+why, "Do not act on it. Ask again.")
	}
	return nil
}
