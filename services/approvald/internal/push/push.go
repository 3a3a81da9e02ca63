// Package push tells reviewers' browsers by Web Push that an approval waits. A message says who asks and
// names the approval, and never what is asked. Messages are not stored: a restart cancels their approvals anyway.
package push

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Options is what a Service needs.
type Options struct {
	Ledger *ledger.Ledger
	Key    *keyring.Key
	Names  access.Names
	// Config returns the configuration now in force.
	Config func() *config.Config
	Site   settings.Site
	Log    *zap.Logger
}

// Service keeps the subscriptions, and sends to them.
type Service struct {
	Options
	sender *sender

	running context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	mu sync.Mutex
	// subscriptions is by device id, and notices by approval id.
	subscriptions map[string]*subscription
	notices       map[string]*notice
}

// notice is a pending approval that is to be pushed.
type notice struct {
	record *approval.Record
	// pending ends when the approval is settled.
	pending  context.Context
	settle   context.CancelFunc
	reminder *time.Timer
}

// Open loads the subscriptions and starts sending. Close stops that.
func Open(ctx context.Context, options Options) (_ *Service, err error) {
	s := &Service{Options: options, subscriptions: map[string]*subscription{}, notices: map[string]*notice{}}
	if s.sender, err = newSender(options.Key, options.Site); err != nil {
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

// Close drops what has not been sent.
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
	return slices.ContainsFunc(s.all(), func(sub *subscription) bool { return s.mayReceive(sub, record) })
}

// Opened pushes a record once it is on disk, and again at its route's reminder.
func (s *Service) Opened(tx *ledger.Tx, record *approval.Record) error {
	tx.OnCommit(func() {
		// A device that subscribes later still gets the reminder.
		if len(s.all()) == 0 && record.RemindAfter == 0 {
			return
		}
		n := &notice{record: record}
		n.pending, n.settle = context.WithCancel(s.running)
		if record.RemindAfter > 0 {
			n.reminder = time.AfterFunc(record.RemindAfter, func() { s.enqueue(job{notice: n, reminder: true}) })
		}
		s.mu.Lock()
		s.notices[record.ID] = n
		s.mu.Unlock()
		s.enqueue(job{notice: n})
	})
	return nil
}

// Settled withdraws what has not been sent for a record.
func (s *Service) Settled(tx *ledger.Tx, record *approval.Record) error {
	tx.OnCommit(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if n := s.notices[record.ID]; n != nil {
			delete(s.notices, record.ID)
			n.settle()
			if n.reminder != nil {
				n.reminder.Stop()
			}
		}
	})
	return nil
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
