// Package approvals is the lifecycle: a request becomes a pending record, which is settled once,
// and an allow is then consumed. The ledger decides every race; memory only mirrors what has been committed.
package approvals

import (
	"fmt"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Courier puts approvals before people who are not watching an inbox: in chats, or by push.
type Courier interface {
	// Reaches reports whether the courier is a route for a request that is about to be stored.
	Reaches(record *Record) bool
	// Opened runs inside the transaction that stores a pending record, unless delivery is switched off for it
	// or its requester already has enough identical ones announced.
	Opened(tx *ledger.Tx, record *Record) error
	// Settled runs inside the transaction that settles any record, the cancellations at start-up included.
	Settled(tx *ledger.Tx, record *Record) error
}

// Options is what a Service needs.
type Options struct {
	Ledger *ledger.Ledger
	Epoch  int64
	Key    *keyring.Key
	Grants *grants.Store
	Names  access.Names
	// NodeName, if set, returns the sanitized name of a node, or "".
	NodeName func(id string) string
	// Config returns the configuration now in force.
	Config  func() *config.Config
	Site    settings.Site
	Log     *zap.Logger
	Metrics prometheus.Registerer
}

// Service owns every approval.
type Service struct {
	Options
	couriers []Courier
	pending  *pendingSet
	remnants *remnantSet
	throttle throttle
	prefixes prefixMemory
	hub      *hub
	metrics  *metrics

	closed     bool // to new requests; only the ledger's writer touches it
	stopped    chan struct{}
	background sync.WaitGroup
}

// New returns a service that has yet to be started.
func New(options Options) *Service {
	s := &Service{Options: options, pending: newPendingSet(), remnants: newRemnantSet(), stopped: make(chan struct{})}
	s.hub = newHub(s.observe)
	s.metrics = newMetrics(options.Metrics, s.pending.count)
	return s
}

// AddCourier must be called before Start.
func (s *Service) AddCourier(courier Courier) { s.couriers = append(s.couriers, courier) }

// Start cancels what older epochs left pending, and begins to watch deadlines.
func (s *Service) Start() error {
	var orphans []*Record
	err := s.Ledger.Write(func(tx *ledger.Tx) (err error) {
		if orphans, err = loadPending(tx); err != nil {
			return err
		}
		for _, orphan := range orphans {
			if _, _, err := s.commitVerdict(tx, &entry{record: orphan}, restarted); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.metrics.orphans.Add(float64(len(orphans)))
	s.background.Go(s.dispatch)
	s.background.Go(s.watchDeadlines)
	return nil
}

// Stop refuses further requests, cancels what is pending, tells every waiter and subscriber, and ends their calls.
func (s *Service) Stop() error {
	// In a commit of its own, so that every earlier request has reached memory by the next.
	err := s.Ledger.Write(func(*ledger.Tx) error {
		s.closed = true
		return nil
	})
	if err == nil {
		err = s.Ledger.Write(func(tx *ledger.Tx) error {
			tx.UseReserve()
			_, err := s.settleAll(tx, s.pending.matching(func(*entry) bool { return true }), restarted)
			return err
		})
	}
	close(s.stopped)
	s.hub.events.close(fault.ErrShuttingDown)
	s.background.Wait()
	if err != nil {
		return fmt.Errorf("cannot cancel the pending approvals, so the next start will: %w", err)
	}
	return nil
}
