package approvals

import (
	"cmp"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// verdict is a way to settle a record.
type verdict struct {
	status   pb.Status
	decision pb.Decision
	reason   pb.Reason
	note     string
	grantID  string
	// resolver is nil for approvald itself.
	resolver *pb.Resolver
}

var (
	timedOut  = verdict{status: statusExpired, reason: pb.Reason_REASON_TIMEOUT}
	restarted = verdict{status: statusCancelled, reason: pb.Reason_REASON_GATEWAY_RESTART}

	systemResolver = &pb.Resolver{Kind: pb.ResolverKind_RESOLVER_KIND_SYSTEM}
)

// settle applies v to a pending entry and returns the record as it then stands.
// v does not apply if another verdict came first, or if the deadline has passed, which is then recorded.
func (s *Service) settle(tx *ledger.Tx, e *entry, v verdict) (_ *Record, applied bool, _ error) {
	if v != timedOut && e.deadline.passed(instant(tx.Now)) {
		record, _, err := s.commitVerdict(tx, e, timedOut)
		return record, false, err
	}
	return s.commitVerdict(tx, e, v)
}

// settleAll returns the ids to which v applied.
func (s *Service) settleAll(tx *ledger.Tx, entries []*entry, v verdict) (ids []string, _ error) {
	for _, e := range entries {
		_, applied, err := s.settle(tx, e, v)
		if err != nil {
			return nil, err
		}
		if applied {
			ids = append(ids, e.record.ID)
		}
	}
	return ids, nil
}

// commitVerdict is the only way out of pending.
func (s *Service) commitVerdict(tx *ledger.Tx, e *entry, v verdict) (_ *Record, applied bool, _ error) {
	settled := *e.record
	settled.Status, settled.Consent = v.status, s.Consent(e.record)
	settled.Outcome = &pb.Outcome{
		Decision: v.decision, Reason: v.reason, Note: v.note, GrantId: v.grantID,
		ResolveTime: tx.Now.Proto(), Resolver: cmp.Or(v.resolver, systemResolver),
	}
	if won, err := storeOutcome(tx, &settled); err != nil {
		return nil, false, err
	} else if !won {
		winner, err := Load(tx, settled.ID)
		if winner != nil {
			winner.Requester = settled.Requester
		}
		return winner, false, err
	}
	for _, courier := range s.couriers {
		if err := courier.Settled(tx, &settled); err != nil {
			return nil, false, err
		}
	}
	now := tx.Now
	tx.OnCommit(func() {
		// In this order, a reader that misses the entry finds the remnant.
		s.remnants.keep(e, &settled, now)
		s.pending.remove(e)
		if e.result = &settled; e.settled != nil {
			close(e.settled)
		}
		s.hub.publish(&event{record: &settled, size: e.size})
	})
	return &settled, true, nil
}
