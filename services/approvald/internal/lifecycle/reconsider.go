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
// Each other request keeps only those of its reviewers that the routes still name. One that has lost its last, or has too
// few for its quorum, is denied, so that nobody waits in vain. A quorum can rise but not fall, and votes are counted anew.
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

func (s *Service) reconsider(tx *ledger.Tx, r *approval.Record, call *config.Call, before, after access.Roster) (err error) {
	if denial := policy.Restrict(s.Config(), call).Answer; denial != nil {
		_, _, err := s.apply(tx, r, *denial)
		return err
	}
	was := r.Eventually()
	commands := []approval.Command{approval.Raise{To: policy.QuorumNow(s.Config(), call)}}
	if r.Routed {
		commands = append(commands, approval.Narrow{To: policy.Reroute(s.Config(), was, call, s.Names), People: s.Names})
	}
	for _, command := range append(commands, approval.Recount{People: s.Names}) {
		if r, _, err = s.apply(tx, r, command); err != nil {
			return err
		}
	}
	switch now := r.Eventually(); {
	case r.Routed && access.Stranded(was, before, now, after) && (!s.Config().GroupsAreOpen() || !now.ListsAGroup()):
		_, _, err = s.apply(tx, r, stranded)
	case !s.canMeetQuorum(r):
		_, _, err = s.apply(tx, r, tooFewPeople)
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

// overruled returns the refusal for an allow that has not outlasted a change of rules or routes.
func (s *Service) overruled(r *approval.Record, action *pb.Action) error {
	requested := r.Deadline.Add(r.Created.Sub(r.Expires))
	if r.Status != approval.Allowed || r.Epoch == s.Epoch && requested > s.reconsidered {
		return nil
	}
	call := callOf(r, action)
	why := policy.Overrule(s.Config(), call, r.Outcome)
	if why == "" && !r.Quorum.Covers(policy.QuorumNow(s.Config(), call)) {
		why = "its route now asks for more votes, or for a passkey"
	}
	if why != "" {
		return fault.New(fault.AllowLapsed, "the allow has ended, because "+why, "Do not act on it. Ask again.")
	}
	return nil
}
