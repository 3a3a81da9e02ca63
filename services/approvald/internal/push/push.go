// Package push tells reviewers' browsers by Web Push that an approval waits. A message says who asks and
// names the approval, and never what is asked. Only those of durable requests outlast a restart.
package push

import (
	"context"
	"maps"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timers"
)

// Options is what a Service needs.
type Options struct {
	Ledger  *ledger.Ledger
	Journal *journal.Journal
	Key     *keyring.Key
	Names   People
	// Config returns the configuration now in force.
	Config func() *config.Config
	Site   settings.Site
	Log    *zap.Logger
}

// Service keeps the subscriptions, and sends to them.
type Service struct {
	Options
	sender *sender
	// reminders has a timer for each approval with a reminder to come, and unsent for each durable message.
	reminders, unsent *timers.Queue

	running context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	mu sync.Mutex
	// subscriptions is by device id, and notices by approval id.
	subscriptions map[string]*subscription
	// seeEverything is the subscriptions of admins.
	seeEverything map[string]*subscription
	notices       map[string]notice
}

// notice withdraws the messages about one approval.
type notice struct {
	// pending ends when the approval is settled.
	pending context.Context
	settle  context.CancelFunc
}

// Open loads the subscriptions and starts sending. Close stops that.
func Open(ctx context.Context, options Options) (_ *Service, err error) {
	s := &Service{Options: options, subscriptions: map[string]*subscription{}, seeEverything: map[string]*subscription{}, notices: map[string]notice{}}
	s.sender, err = newSender(options.Key, options.Site)
	if err != nil {
		return nil, err
	}
	if err := s.openTimers(ctx); err != nil {
		return nil, err
	}
	stored, err := loadSubscriptions(options.Ledger.Reader(ctx))
	if err != nil {
		return nil, err
	}
	s.running, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	for _, sub := range stored {
		s.install(sub.deviceID, sub)
	}
	return s, nil
}

// Close drops what has not been sent, unless its request is durable.
func (s *Service) Close() error {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.workers.Wait()
	s.sender.client.CloseIdleConnections()
	return nil
}

// Reaches reports whether a device that may review the record has a subscription.
func (s *Service) Reaches(record *approval.Record) bool {
	return slices.ContainsFunc(s.candidates(record), func(sub *subscription) bool { return s.mayReceive(sub, record) })
}

// Opened pushes a record once it is on disk, and again at its route's reminder.
func (s *Service) Opened(tx *ledger.Tx, record *approval.Record) error {
	if err := s.notifyAll(tx, record, false); err != nil {
		return err
	}
	due := tx.Clock.Add(record.RemindAfter)
	if record.RemindAfter <= 0 || due >= record.Deadline {
		return nil
	}
	return s.reminders.Set(tx, record.ID, due, timers.Lifetime(record.Durable))
}

// Settled withdraws what has not been sent for a record.
func (s *Service) Settled(tx *ledger.Tx, record *approval.Record) error {
	tx.OnCommit(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if n, found := s.notices[record.ID]; found {
			delete(s.notices, record.ID)
			n.settle()
		}
	})
	return s.reminders.Clear(tx, record.ID, timers.Lifetime(record.Durable))
}

func (s *Service) notifyAll(tx *ledger.Tx, record *approval.Record, reminder bool) error {
	for _, sub := range s.candidates(record) {
		if err := s.notify(tx, sub, job{record: record, reminder: reminder}); err != nil {
			return err
		}
	}
	return nil
}

// notify queues a message for a device that may review its approval, once tx is on disk.
func (s *Service) notify(tx *ledger.Tx, sub *subscription, j job) error {
	if !s.mayReceive(sub, j.record) {
		return nil
	}
	tx.OnCommit(func() { s.enqueue(sub, j) })
	return s.keepUnsent(tx, sub, j)
}

// whilePending returns a context that ends when an approval is settled.
func (s *Service) whilePending(id string) context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, found := s.notices[id]
	if !found {
		n.pending, n.settle = context.WithCancel(s.running)
		s.notices[id] = n
	}
	return n.pending
}

func (s *Service) subscriptionOf(deviceID string) *subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.subscriptions[deviceID]
}

func (s *Service) all() []*subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.subscriptions))
}

// mayReceive goes by the reviewers and the configuration as they are now, not as they were at subscription.
func (s *Service) mayReceive(sub *subscription, record *approval.Record) bool {
	return record.Admits(sub.viewer, access.Read, s.Names) && endpointAllowed(sub.endpoint, s.Config().Push)
}
