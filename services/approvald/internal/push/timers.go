package push

import (
	"context"
	"strconv"
	"strings"
	"sync"

	"go.uber.org/zap"

	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timers"
)

const (
	reminderTimers = "push-reminder"
	// An unsent message's timer waits at its approval's deadline while a device's queue has the message.
	// No queue outlasts approvald, so a start makes each of them due at once.
	unsentTimers = "push"
)

func (s *Service) openTimers(ctx context.Context) (err error) {
	s.reminders, err = timers.Open(ctx, s.Ledger, reminderTimers, s.remind)
	if err != nil {
		return err
	}
	s.unsent, err = timers.Open(ctx, s.Ledger, unsentTimers, s.resend)
	if err != nil {
		return err
	}
	return s.Ledger.Write(func(tx *ledger.Tx) error {
		left, err := store.Timers(tx, unsentTimers)
		for _, timer := range left {
			if err := s.unsent.Set(tx, timer.Subject, tx.Clock, timers.Durable); err != nil {
				return err
			}
		}
		return err
	})
}

// Run sends reminders, and what the last run left unsent, until ctx ends. Call it once the configuration
// has been applied to the pending requests, so that nobody who is no longer their reviewer is told.
func (s *Service) Run(ctx context.Context) {
	var queues sync.WaitGroup
	queues.Go(func() { s.unsent.Run(ctx, s.Log) })
	queues.Go(func() { s.reminders.Run(ctx, s.Log) })
	queues.Wait()
}

// answerable returns nil for an approval that is settled or overdue.
func answerable(tx *ledger.Tx, id string) (*approval.Record, error) {
	record, err := store.Approval(tx, id)
	if record == nil || record.Status != approval.Pending || record.Overdue(tx.Clock) {
		return nil, err
	}
	return record, nil
}

// remind goes by the subscriptions as they are now, so a device that subscribed late is told too.
func (s *Service) remind(tx *ledger.Tx, id string) error {
	record, err := answerable(tx, id)
	if record == nil {
		return err
	}
	return s.notifyAll(tx, record, true)
}

// unsentSubject names a message: its device, whether it is the reminder, and its approval.
func unsentSubject(sub *subscription, j job) string {
	return sub.deviceID + " " + strconv.FormatBool(j.reminder) + " " + j.record.ID
}

func (s *Service) resend(tx *ledger.Tx, subject string) error {
	deviceID, rest, _ := strings.Cut(subject, " ")
	reminder, id, _ := strings.Cut(rest, " ")
	record, err := answerable(tx, id)
	sub := s.subscriptionOf(deviceID)
	if record == nil || sub == nil {
		return err
	}
	return s.notify(tx, sub, job{record: record, reminder: reminder == "true"})
}

func (s *Service) keepUnsent(tx *ledger.Tx, sub *subscription, j job) error {
	if !j.record.Durable {
		return nil
	}
	return s.unsent.Set(tx, unsentSubject(sub, j), j.record.Deadline, timers.Durable)
}

func (s *Service) forgetUnsent(sub *subscription, j job) {
	if !j.record.Durable {
		return
	}
	err := s.Ledger.Write(func(tx *ledger.Tx) error { return s.unsent.Clear(tx, unsentSubject(sub, j), timers.Durable) })
	if err != nil {
		s.Log.Warn("cannot store that a push is done, so a restart may repeat it", zap.String("id", j.record.ID), zap.Error(err))
	}
}
