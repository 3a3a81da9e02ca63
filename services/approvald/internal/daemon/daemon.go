// Package daemon puts approvald together, and starts, reloads and stops it.
package daemon

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/version"
	"github.com/approvald/approvald/services/approvald/internal/cascade"
	"github.com/approvald/approvald/services/approvald/internal/connections"
	"github.com/approvald/approvald/services/approvald/internal/delivery"
	"github.com/approvald/approvald/services/approvald/internal/devices"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/inbox"
	"github.com/approvald/approvald/services/approvald/internal/jobs"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
	"github.com/approvald/approvald/services/approvald/internal/passkeys"
	"github.com/approvald/approvald/services/approvald/internal/push"
	"github.com/approvald/approvald/services/approvald/internal/revocations"
	"github.com/approvald/approvald/services/approvald/internal/search"
	"github.com/approvald/approvald/services/approvald/internal/signin"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/subscriptions"
	"github.com/approvald/approvald/services/approvald/internal/timers"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
	"github.com/approvald/approvald/services/approvald/internal/webhooks"
)

// stopGrace is how long calls get to finish once their answers are ready. Only a peer that does not read needs it all.
const stopGrace = 2 * time.Second

// Daemon is a running approvald.
type Daemon struct {
	Options
	listeners
	config      atomic.Pointer[config.Config]
	registry    *prometheus.Registry
	started     time.Time
	wallAtStart timestamp.Millis

	ledger      *ledger.Ledger
	key         *keyring.Key
	keySecret   string
	revocations *revocations.Log
	tokens      *identity.Tokens
	signIns     *signin.Service
	directory   *identity.Directory
	cascade     cascade.Cascade
	journal     *journal.Journal
	grants      *grants.Service
	hub         *subscriptions.Hub
	approvals   *lifecycle.Service
	deliveries  *delivery.Outbox
	pushes      *push.Service
	webhooks    *webhooks.Service
	passkeys    *passkeys.Service
	connections *connections.Registry
	devices     *devices.Service
	inbox       *inbox.Service
	jobs        *jobs.Service
	grpc        *grpc.Server
	health      *health.Server
	ready       readiness

	// running ends when approvald stops, after pending approvals have been cancelled.
	running    context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
}

// SettingsError is a bad configuration, certificate or token file, which starting again will not cure.
type SettingsError struct{ error }

func asSettingsError(err error) error {
	if ledger.AsFault(err) != nil {
		return err
	}
	return SettingsError{err}
}

// Start opens the ledger, begins a new epoch and serves. On PostgreSQL it waits for its turn.
func Start(options Options) (*Daemon, error) {
	if options.Database != nil {
		return TakeOver(context.Background(), options, false, func() {})
	}
	if err := options.checkStateDir(); err != nil {
		return nil, err
	}
	l, err := ledger.Open(options.State.Ledger(), options.Now)
	if err != nil {
		return nil, err
	}
	return startOn(l, options)
}

func newDaemon(l *ledger.Ledger, options Options) *Daemon {
	d := &Daemon{Options: options, ledger: l, registry: newRegistry(true), started: time.Now(), wallAtStart: timestamp.At(options.Now())}
	d.running, d.stop = context.WithCancel(context.Background())
	d.closers = append(d.closers, l.Close)
	return d
}

func startOn(l *ledger.Ledger, options Options) (_ *Daemon, err error) {
	d := newDaemon(l, options)
	defer func() {
		if err != nil {
			err = errors.Join(err, d.Close())
		}
	}()
	epoch, err := d.openState()
	if err != nil {
		return nil, err
	}
	initial, _, err := d.loadConfig()
	if err != nil {
		return nil, asSettingsError(err)
	}
	d.use(initial)
	if err := d.wire(epoch); err != nil {
		return nil, err
	}
	if err := d.load(true); err != nil {
		return nil, asSettingsError(err)
	}
	if err := d.announceRestore(); err != nil {
		return nil, err
	}
	d.ledger.GuardReserve()
	d.expireCredentials()
	if err := d.listen(d.Options, d.grpc, d.registry); err != nil {
		return nil, err
	}
	d.jobs.Start()
	d.background.Go(d.pruneRegularly)
	d.background.Go(func() { d.webhooks.Run(d.running) })
	d.background.Go(func() { d.pushes.Run(d.running) })
	d.background.Go(func() { d.approvals.RunEscalations(d.running) })
	d.background.Go(func() { search.KeepIndexed(d.running, d.ledger, d.Log) })
	d.background.Go(func() { timers.KeepClock(d.running, d.ledger, d.Log) })
	d.Log.Info("approvald is ready", zap.String("version", version.String()), zap.Int64("epoch", epoch), zap.Strings("listen", d.addresses))
	return d, nil
}

// Healthy returns an error unless the ledger's writer is taking changes.
func (d *Daemon) Healthy() error {
	return d.ledger.Write(store.Probe)
}

// Active returns a context that ends, with the cause, when approvald loses its hold on PostgreSQL. It must then be closed.
func (d *Daemon) Active() context.Context { return d.ledger.Active() }

// Addresses returns where gRPC is served, the Unix socket first.
func (d *Daemon) Addresses() []string { return d.addresses }

func (d *Daemon) stopServing() error {
	d.health.SetServingStatus("", healthpb.HealthCheckResponse_NOT_SERVING)
	err := d.approvals.Stop()
	grace := delivery.ShutdownGrace
	if d.Active().Err() != nil {
		// Nothing more can be stored here. The next active approvald finishes the cards.
		err, grace = nil, 0
		d.stop()
		d.grpc.Stop()
	}
	d.deliveries.Stop(grace)
	d.health.Shutdown()
	d.stop()
	force := time.AfterFunc(stopGrace, d.grpc.Stop)
	defer force.Stop()
	d.grpc.GracefulStop()
	d.background.Wait()
	return err
}

// Close cancels what is pending, tells everyone who waits, and releases the ledger.
func (d *Daemon) Close() error {
	defer d.stop()
	return d.close()
}
