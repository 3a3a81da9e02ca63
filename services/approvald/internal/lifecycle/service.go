// Package lifecycle takes an approval from its request to its use. Each change loads a record, has the approval
// package apply a command to it, and stores the result with its journal entry. The ledger decides every race.
package lifecycle

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/action"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/limits"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/subscriptions"
	"github.com/approvald/approvald/services/approvald/internal/timers"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	deadlineTimers = "deadline"
	tidyInterval   = 30 * time.Second
)

// Courier puts approvals before people who are not watching an inbox: in chats, or by push.
type Courier interface {
	// Reaches reports whether the courier is a route for a request that is about to be stored.
	Reaches(record *approval.Record) bool
	// Opened runs inside the transaction that stores a pending record, unless delivery is switched off for it
	// or its requester already has enough identical ones announced.
	Opened(tx *ledger.Tx, record *approval.Record) error
	// Settled runs inside the transaction that settles any record, the cancellations at start-up included.
	Settled(tx *ledger.Tx, record *approval.Record) error
}

// Options is what a Service needs.
type Options struct {
	Ledger   *ledger.Ledger
	Journal  *journal.Journal
	Epoch    int64
	Key      *keyring.Key
	Grants   *grants.Service
	Limits   *limits.Limiter
	Hub      *subscriptions.Hub
	Couriers []Courier
	Passkeys Passkeys
	// PasskeySite is where passkeys work, which is known even without a public URL if the page is on this machine.
	PasskeySite settings.Site
	Names       access.People
	// NodeName returns the sanitized name of a node, or "".
	NodeName func(id string) string
	// Config returns the configuration now in force.
	Config  func() *config.Config
	Links   approval.Links
	Log     *zap.Logger
	Metrics prometheus.Registerer
}

// Service owns every approval.
type Service struct {
	Options
	pending                *pendingSet
	volatile               *volatileSet
	prefixes               prefixMemory
	deadlines, escalations *timers.Queue
	observer               *observer

	// Only the ledger's writer touches these. nextAlert is by requester.
	closed       bool // to new requests
	reconsidered timestamp.Due
	nextAlert    map[string]timestamp.Due

	running    context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Open takes up the durable requests of earlier runs, cancels their other ones, and begins to watch deadlines.
func Open(ctx context.Context, options Options) (_ *Service, err error) {
	s := &Service{Options: options, pending: newPendingSet(), volatile: newVolatileSet(), nextAlert: map[string]timestamp.Due{}}
	s.observer = newObserver(options.Log, options.Metrics, s.pending.count)
	if s.deadlines, err = timers.Open(ctx, s.Ledger, deadlineTimers, s.expire); err != nil {
		return nil, err
	}
	if s.escalations, err = timers.Open(ctx, s.Ledger, escalationTimers, s.escalate); err != nil {
		return nil, err
	}
	if err := s.Ledger.Write(s.resume); err != nil {
		return nil, err
	}
	s.running, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.background.Go(func() { s.deadlines.Run(s.running, s.Log) })
	s.background.Go(s.tidy)
	return s, nil
}

var restarted = approval.Cancel{Reason: pb.Reason_REASON_GATEWAY_RESTART}

func (s *Service) resume(tx *ledger.Tx) error {
	left, err := store.PendingApprovals(tx)
	if err != nil {
		return err
	}
	for _, r := range left {
		if r.Durable {
			err = s.resumeDurable(tx, r)
		} else {
			tx.OnCommit(s.observer.orphans.Inc)
			_, _, err = s.apply(tx, r, restarted)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) resumeDurable(tx *ledger.Tx, r *approval.Record) error {
	subject, err := s.loadGrantSubject(tx, r.ID)
	if err != nil {
		return err
	}
	kept := &action.Request{GrantSubject: subject}
	r.Size = memoryOf(r, kept)
	e := s.newEntry(r, kept)
	tx.OnCommit(func() {
		s.pending.restore(e)
		e.waiters.start(abandonAfterRestart)
	})
	return nil
}

func (s *Service) tidy() {
	ticker := time.NewTicker(tidyInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.running.Done():
			return
		case <-ticker.C:
			now := s.Ledger.Clock()
			s.volatile.forgetOld(now)
			s.prefixes.forgetOld(now)
			s.Limits.ForgetIdle()
		}
	}
}

// Stop refuses further requests, cancels what is pending and not durable, and ends the calls of waiters and subscribers.
func (s *Service) Stop() error {
	err := s.Ledger.Write(func(tx *ledger.Tx) error {
		tx.UseReserve()
		s.closed = true
		_, err := s.applyAll(tx, s.pending.inWrite(func(e *entry) bool { return !e.record().Durable }), restarted)
		return err
	})
	s.stop()
	s.Hub.Close()
	s.background.Wait()
	if err != nil {
		return fmt.Errorf("cannot cancel the pending approvals, so the next start will: %w", err)
	}
	return nil
}
