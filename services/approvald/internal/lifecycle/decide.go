package lifecycle

import (
	"slices"
	"time"

	"github.com/approvald/approvald/internal/audit"
	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/action"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// alertInterval is how often one requester can make the built-in rule notify people.
const alertInterval = 10 * time.Minute

// Alerter is a Courier that can tell people of a record that nobody was asked about.
type Alerter interface {
	// Alert runs inside the transaction that stores a call which the built-in rule has denied.
	Alert(tx *ledger.Tx, record *approval.Record) error
}

// decide routes a draft, applies the rules and grants to it, and encodes what reviewers are then shown.
func (s *Service) decide(q ledger.Querier, d *draft) (err error) {
	r := d.Record
	d.decidedBy, d.decided = s.Config(), false
	s.route(d)
	if d.verdict, err = s.Grants.Evaluate(q, d.decidedBy, d.Request); err != nil {
		return err
	}
	d.Show(d.verdict)
	if d.encoded, err = store.Encode(r.Presentation); err != nil {
		return err
	}
	r.PresentationDigest, err = audit.Digest([]byte(d.encoded.Presentation))
	r.Size, d.decided = memoryOf(r, d.Request), err == nil
	return err
}

// route gives a draft its reviewers, and looks for a way to reach one.
func (s *Service) route(d *draft) {
	r := d.Record
	consent, route := policy.Route(d.decidedBy, r.Requester, d.Call)
	// The approval runtime's own list of devices is no way around a quorum.
	r.Routed = r.Routed || route.HasQuorum()
	if r.Routed {
		d.route, r.Consent, r.Quorum = route, consent, policy.QuorumFor(d.decidedBy, d.Call, route)
		if route != nil {
			r.RemindAfter, r.Durable = time.Duration(route.RemindAfter), r.Durable || route.Durable && d.CanBeDurable()
		}
	}
	if !d.hasTimeout {
		d.Timeout = action.DefaultTimeout(lastEscalation(d.route))
	}
	d.planEscalations(0)
	d.tooFewPeople = !s.canMeetQuorum(r)
	d.reach = s.reach(d, r)
	// A request waits for an escalation that will reach somebody.
	if d.reach == pb.DeliveryRoute_DELIVERY_ROUTE_NONE && len(r.Escalations) > 0 {
		escalated := *r
		escalated.Consent = r.Eventually()
		d.reach = s.reach(d, &escalated)
	}
}

func (s *Service) reach(d *draft, r *approval.Record) pb.DeliveryRoute {
	switch {
	case d.usesCouriers() && slices.ContainsFunc(s.Couriers, func(c Courier) bool { return c.Reaches(r) }):
		return pb.DeliveryRoute_DELIVERY_ROUTE_FORWARDER
	case !r.Suppressed && s.Hub.InboxIsWatching(r):
		return pb.DeliveryRoute_DELIVERY_ROUTE_INBOX
	case d.delivery.GetRequesterShowsLink():
		return pb.DeliveryRoute_DELIVERY_ROUTE_REQUESTER
	}
	return pb.DeliveryRoute_DELIVERY_ROUTE_NONE
}

// confirm decides again if a reload or the end of a grant has come between a draft's verdict and its transaction,
// or if an earlier run of the transaction failed while it was deciding.
func (s *Service) confirm(tx *ledger.Tx, d *draft) error {
	stale := !d.decided || d.decidedBy != s.Config()
	if answer := d.verdict.Answer; answer != nil && !stale {
		live, err := store.GrantsAreLive(tx, answer.GrantIDs)
		if err != nil {
			return err
		}
		stale = !live
	}
	if stale {
		return s.decide(tx, d)
	}
	return nil
}

// answer returns nil for a request that needs a person and can reach one.
func (d *draft) answer() *approval.Settle {
	// After a restart, reviewers and workers may reconnect later than the requester does.
	reachable := d.reach != pb.DeliveryRoute_DELIVERY_ROUTE_NONE || d.delivery.GetWaiveRoute() || d.Record.PredecessorID != ""
	if d.verdict.Answer == nil && d.tooFewPeople {
		return &tooFewPeople
	}
	if d.verdict.Answer == nil && !reachable {
		return &approval.Settle{Decision: approval.Deny, Reason: pb.Reason_REASON_NO_ROUTE}
	}
	return d.verdict.Answer
}

// alertKey lumps together the requesters that are only a connection, since each could open another.
func alertKey(r *approval.Record) string {
	if r.Requester.IsConnection() {
		return "connection"
	}
	return r.Requester.Key()
}

// mayAlert reports whether people are to hear of a breach. The requester's own delivery options do not count.
func (s *Service) mayAlert(tx *ledger.Tx, r *approval.Record) bool {
	return tx.Clock >= s.nextAlert[alertKey(r)]
}

func (s *Service) alert(tx *ledger.Tx, r *approval.Record) error {
	if r.Suppressed || !slices.Contains(r.Outcome.Rules, config.SelfGuard) {
		return nil
	}
	key := alertKey(r)
	s.nextAlert[key] = tx.Clock.Add(alertInterval)
	tx.OnRollback(func() { delete(s.nextAlert, key) })
	for _, courier := range s.Couriers {
		if alerter, ok := courier.(Alerter); ok {
			if err := alerter.Alert(tx, r); err != nil {
				return err
			}
		}
	}
	return nil
}
