package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/services/approvald/internal/grpcapi"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const (
	reconnectInterval = 250 * time.Millisecond
	// recheckInterval is how often a standby reads its files again.
	recheckInterval = 2 * time.Second
)

// standby is an approvald that waits for its turn. It listens where the active one would, and refuses every call.
type standby struct {
	*listeners
	// seesActive is 1 while another approvald holds the database.
	seesActive prometheus.Gauge
	// inStep is 1 while a takeover would keep the tokens and the configuration that are in force.
	inStep prometheus.Gauge
	health *health.Server
}

// TakeOver starts approvald on PostgreSQL, as soon as no other is active there. It calls waiting once if it has
// to stand by. A database that cannot be reached is an error unless persist is set, or until it has been seen once.
func TakeOver(ctx context.Context, options Options, persist bool, waiting func()) (*Daemon, error) {
	w := &watch{Options: options, waiting: waiting}
	defer w.close()
	var lastFailure string
	for {
		d, err := w.attempt(ctx)
		switch {
		case err == nil:
			return d, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !ledger.IsOutage(err) || !persist && !w.stoodBy:
			return nil, err
		case err.Error() != lastFailure:
			lastFailure = err.Error()
			options.Log.Error("waiting for the database", zap.Error(err))
		}
		if err := w.listen(false); err != nil {
			return nil, err
		}
		select {
		case <-ctx.Done():
		case <-time.After(reconnectInterval):
		}
	}
}

// watch is the state of one TakeOver.
type watch struct {
	Options
	waiting func()
	standby *standby
	// stoodBy is whether another approvald has been seen active.
	stoodBy bool
	// difference is what recheck last found, and rechecked when.
	difference string
	rechecked  time.Time
}

func (w *watch) attempt(ctx context.Context) (*Daemon, error) {
	if err := w.checkStateDir(); err != nil {
		return nil, err
	}
	l, err := w.Database.Open(ctx, w.State.Ledger(), w.standBy, w.Now)
	if err != nil {
		return nil, err
	}
	w.close()
	if err := w.checkTakeover(l.Reader(ctx)); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	d, err := startOn(l, w.Options)
	if err == nil {
		d.watchDatabase()
	}
	return d, err
}

// standBy is called again and again while another approvald is active.
func (w *watch) standBy(q ledger.Standby) error {
	// In a rolling upgrade the checks wait for the takeover, which migrates the ledger first.
	if !w.stoodBy && !q.Older {
		ready, err := w.checkCouldTakeOver(q)
		if !ready || err != nil {
			return err
		}
	}
	if !w.stoodBy {
		w.stoodBy = true
		w.Log.Info("standing by, as another approvald is active")
	}
	if err := w.listen(true); err != nil {
		return err
	}
	if time.Since(w.rechecked) >= recheckInterval {
		w.recheck(q)
	}
	lost, err := journal.Follow(q, w.State.Path(journalHead))
	if lost > 0 {
		w.Log.Warn("the ledger lacks an entry that it once had; unless it has been restored, check what was revoked since", zap.Int64("seq", lost))
	}
	return err
}

// recheck is a standby's reload. It goes on standing by whatever it finds, as the files may be on their way.
func (w *watch) recheck(q ledger.Standby) {
	w.rechecked = time.Now()
	certificates, err := w.TLS.load()
	if err == nil {
		w.standby.certificates.Store(certificates)
	}
	if err == nil && q.Older {
		err = errors.New("the active approvald is of an older release; upgrade it too")
	}
	if err == nil {
		err = w.checkInStep(q)
	}
	status, difference := healthpb.HealthCheckResponse_SERVING, ""
	if err != nil {
		status, difference = healthpb.HealthCheckResponse_NOT_SERVING, err.Error()
	}
	w.standby.inStep.Set(gaugeValue(err == nil))
	w.standby.health.SetServingStatus(settings.HealthInStep, status)
	switch {
	case difference == w.difference:
	case err != nil:
		w.Log.Warn("this standby is out of step with the active approvald", zap.Error(err))
	default:
		w.Log.Info("this standby is in step again")
	}
	w.difference = difference
}

func (w *watch) listen(seesActive bool) error {
	if w.standby == nil {
		certificates, err := w.TLS.load()
		if err != nil {
			return SettingsError{err}
		}
		server, checks := grpcapi.NewStandby()
		registry := newRegistry(false)
		s := &standby{
			listeners:  &listeners{},
			seesActive: prometheus.NewGauge(prometheus.GaugeOpts{Name: "approvald_standby_sees_active", Help: "1 while a standby reaches the database and finds another approvald active."}),
			inStep:     prometheus.NewGauge(prometheus.GaugeOpts{Name: "approvald_standby_in_step", Help: "1 while a standby has the tokens and the configuration that are in force."}),
			health:     checks,
		}
		registry.MustRegister(s.seesActive, s.inStep)
		s.certificates.Store(certificates)
		s.closers = append(s.closers, func() error { server.Stop(); return nil })
		w.standby, w.rechecked = s, time.Time{}
		if err := s.listen(w.Options, server, registry); err != nil {
			// Without its cause, so that a busy port is not taken for an outage of the database.
			return errors.New(err.Error())
		}
		w.waiting()
	}
	w.standby.seesActive.Set(gaugeValue(seesActive))
	if !seesActive {
		w.standby.health.SetServingStatus(settings.HealthInStep, healthpb.HealthCheckResponse_NOT_SERVING)
	}
	return nil
}

func (w *watch) close() {
	if w.standby == nil {
		return
	}
	if err := w.standby.close(); err != nil {
		w.Log.Warn("cannot stop listening as a standby", zap.Error(err))
	}
	w.standby = nil
}
