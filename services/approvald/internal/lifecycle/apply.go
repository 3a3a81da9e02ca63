package lifecycle

import (
	"fmt"
	"slices"

	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timers"
)

// apply is the only way in which a stored record changes. It returns the record as it then stands, and what happened.
func (s *Service) apply(tx *ledger.Tx, r *approval.Record, command approval.Command) (*approval.Record, []approval.Event, error) {
	next, events, err := approval.Apply(r, command, tx.Reading)
	if err != nil {
		return nil, nil, err
	}
	for _, event := range events {
		stored, err := store.UpdateApproval(tx, next, event)
		if err != nil {
			return nil, nil, err
		}
		if !stored {
			return s.applyToStoredRow(tx, r, command)
		}
		if err := s.record(tx, r, next, event); err != nil {
			return nil, nil, err
		}
	}
	return next, events, nil
}

// applyToStoredRow follows a lost compare-and-set. Memory shows only what has been committed,
// so it misses a verdict that came earlier in this same commit.
func (s *Service) applyToStoredRow(tx *ledger.Tx, stale *approval.Record, command approval.Command) (*approval.Record, []approval.Event, error) {
	current, err := store.Approval(tx, stale.ID)
	if err != nil {
		return nil, nil, err
	}
	if current == nil || current.Status == stale.Status && !current.Overdue(tx.Clock) {
		return nil, nil, fmt.Errorf("the ledger refused a change to approval %s", stale.ID)
	}
	current.Requester, current.Size = stale.Requester, stale.Size
	return s.apply(tx, current, command)
}

// applyAll returns the ids of the records that a command has settled.
func (s *Service) applyAll(tx *ledger.Tx, records []*approval.Record, command approval.Command) (ids []string, _ error) {
	for _, r := range records {
		next, events, err := s.apply(tx, r, command)
		if err != nil {
			return nil, err
		}
		if settledByCommand(next, events) {
			ids = append(ids, r.ID)
		}
	}
	return ids, nil
}

// settledByCommand is false if the record was settled before, or has expired instead.
func settledByCommand(r *approval.Record, events []approval.Event) bool {
	return slices.Contains(events, approval.Settled) && r.Status != approval.Expired
}

// expire handles a record's deadline timer.
func (s *Service) expire(tx *ledger.Tx, id string) error {
	r, err := s.find(tx, id)
	if r != nil {
		_, _, err = s.apply(tx, r, approval.Expire{})
	}
	return err
}

// record does all that follows from a stored event: its journal entry, its timer, its cards, and memory.
func (s *Service) record(tx *ledger.Tx, was, r *approval.Record, event approval.Event) error {
	if err := s.Journal.Append(tx, journalEntry(was, r, event)); err != nil {
		return err
	}
	tx.AfterCommit(func() { s.observer.observe(r, event) })
	switch event {
	case approval.Settled:
		return s.recordSettled(tx, r)
	case approval.Narrowed, approval.Voted, approval.Recounted, approval.Raised, approval.Escalated:
		return s.recordRevised(tx, was, r, event)
	case approval.Used, approval.Withdrawn:
		if r.UsableUntil == 0 {
			tx.OnCommit(func() { s.volatile.dropNodeRun(r.ID) })
		}
	case approval.Replaced:
		return s.recordReplaced(tx, r)
	}
	return nil
}

func (s *Service) recordSettled(tx *ledger.Tx, r *approval.Record) error {
	for _, courier := range s.Couriers {
		if err := courier.Settled(tx, r); err != nil {
			return err
		}
	}
	now := tx.Clock
	tx.OnCommit(func() {
		// In this order, a reader that no longer finds the entry finds what was kept of it.
		if e := s.pending.get(r.ID); e != nil {
			s.volatile.keep(r, e.nodeRun, now)
			s.pending.settle(e, r)
		}
		s.Hub.Publish(r)
	})
	if len(r.Escalations) > 0 {
		if err := s.escalations.Clear(tx, r.ID, timers.Lifetime(r.Durable)); err != nil {
			return err
		}
	}
	return s.deadlines.Clear(tx, r.ID, timers.Lifetime(r.Durable))
}
