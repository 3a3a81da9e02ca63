// Package jobs does scheduled work: it queues text for agents, and runs commands on nodes once they are approved.
// A slot is marked as used in the transaction that starts its run, so nothing makes it run twice.
package jobs

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/words"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/connections"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/inbox"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
	"github.com/approvald/approvald/services/approvald/internal/nodes"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timers"
)

const (
	// After a start, this many overdue jobs run at once. The rest follow catchUpGap apart, or closer if that is
	// what it takes to begin them all within catchUpTime.
	catchUpAtOnce = 5
	catchUpGap    = 5 * time.Second
	catchUpTime   = 5 * time.Minute

	maxRunningCommands = 8
	retryPause         = 500 * time.Millisecond
)

// Options is what a Service works with.
type Options struct {
	Ledger      *ledger.Ledger
	Journal     *journal.Journal
	Key         *keyring.Key
	Names       access.Names
	Approvals   *lifecycle.Service
	Grants      *grants.Service
	Nodes       *nodes.Service
	Inbox       *inbox.Service
	Connections *connections.Registry
	// Held reports whether a restored ledger waits for confirmation. Nothing runs until then.
	Held func() bool
	// Config returns the configuration now in force.
	Config  func() *config.Config
	Log     *zap.Logger
	Metrics prometheus.Registerer
}

// Service owns the jobs. A change reads the ledger, and everything else reads the index.
type Service struct {
	Options
	index  *index
	timers *timers.Queue
	// These hold a token for each command that a node is preparing, and running.
	preparing, executing chan struct{}
	// watchers maps the mailbox of each Watch call to its *access.Caller.
	watchers sync.Map
	finished *prometheus.CounterVec

	// active holds the commands that are under way, by run id. Only the ledger's writer touches it.
	active map[string]*commandRun

	running context.Context
	stop    context.CancelFunc
	// starting keeps a goroutine from being added once Stop waits for them.
	starting   sync.Mutex
	background sync.WaitGroup
}

// Open loads the jobs, and ends the runs that the last approvald left unfinished. None runs until Start.
func Open(ctx context.Context, options Options) (_ *Service, err error) {
	s := &Service{
		Options: options, index: newIndex(), active: map[string]*commandRun{},
		preparing: make(chan struct{}, maxRunningCommands), executing: make(chan struct{}, maxRunningCommands),
		finished: promauto.With(options.Metrics).NewCounterVec(
			prometheus.CounterOpts{Name: "approvald_job_runs_total", Help: "Runs of jobs that have ended."}, []string{"status"}),
	}
	s.finished.WithLabelValues(words.Of(statusError))
	s.running, s.stop = context.WithCancel(ctx)
	if s.timers, err = timers.Open(ctx, s.Ledger, "job", s.fire); err != nil {
		return nil, err
	}
	s.timers.LeaveReserve = true
	return s, s.Ledger.Write(s.resume)
}

func (s *Service) resume(tx *ledger.Tx) error {
	rows, err := store.Jobs(tx)
	if err != nil {
		return err
	}
	var overdue []*job
	for _, row := range rows {
		j, err := s.unseal(row, nil)
		if err != nil {
			return err
		}
		if j.State.ActiveRun != nil {
			err = s.finish(tx, j, cutShort(stoppedMessage))
		} else {
			err = s.track(tx, j)
		}
		if err != nil {
			return err
		}
		if j.isDue(tx.Now) {
			overdue = append(overdue, j)
		}
	}
	slices.SortFunc(overdue, func(a, b *job) int { return cmp.Compare(a.next(), b.next()) })
	for i, j := range overdue {
		gap := min(catchUpGap, catchUpTime/time.Duration(len(overdue)))
		delay := gap * time.Duration(max(i+1-catchUpAtOnce, 0))
		if err := s.timers.Set(tx, j.ID, tx.Clock.Add(delay), timers.ThisRunOnly); err != nil {
			return err
		}
	}
	return nil
}

// Start begins to run jobs as they fall due.
func (s *Service) Start() {
	s.spawn(func() {
		for s.Held() {
			if !pause(s.running) {
				return
			}
		}
		s.timers.Run(s.running, s.Log)
	})
}

// Stop starts no more runs, and cuts short those that are under way.
func (s *Service) Stop() error {
	s.starting.Lock()
	s.stop()
	s.starting.Unlock()
	s.background.Wait()
	return nil
}

// spawn does nothing after Stop. The next start ends a run that is left so.
func (s *Service) spawn(work func()) {
	s.starting.Lock()
	defer s.starting.Unlock()
	if s.running.Err() == nil {
		s.background.Go(work)
	}
}

// pause waits before another try, and reports false if ctx ends first.
func pause(ctx context.Context) bool {
	select {
	case <-time.After(retryPause):
		return true
	case <-ctx.Done():
		return false
	}
}
