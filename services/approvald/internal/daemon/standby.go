package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/approvald/approvald/services/approvald/internal/grpcapi"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const reconnectInterval = 250 * time.Millisecond

// standby is an approvald that waits for its turn. It listens where the active one would, and refuses every call.
type standby struct {
	*listeners
	// seesActive is 1 while another approvald holds the database.
	seesActive prometheus.Gauge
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
	if w.stoodBy {
		// Otherwise a takeover would bring back a token that has been replaced on the other machine.
		if err := w.checkTokens(l.Reader(ctx)); err != nil {
			return nil, errors.Join(err, l.Close())
		}
	}
	return startOn(l, w.Options)
}

// standBy is called again and again while another approvald is active.
func (w *watch) standBy(q ledger.Querier) error {
	if !w.stoodBy {
		ready, err := w.checkCouldTakeOver(q)
		if !ready || err != nil {
			return err
		}
		w.stoodBy = true
		w.Log.Info("standing by, as another approvald is active")
	}
	if err := w.listen(true); err != nil {
		return err
	}
	return journal.Follow(q, w.State.Path(journalHead))
}

func (w *watch) listen(seesActive bool) error {
	if w.standby == nil {
		certificates, err := w.TLS.load()
		if err != nil {
			return SettingsError{err}
		}
		server, registry := grpcapi.NewStandby(), newRegistry(false)
		s := &standby{
			listeners:  &listeners{},
			seesActive: prometheus.NewGauge(prometheus.GaugeOpts{Name: "approvald_standby_sees_active", Help: "1 while a standby reaches the database and finds another approvald active."}),
		}
		registry.MustRegister(s.seesActive)
		s.certificates.Store(certificates)
		s.closers = append(s.closers, func() error { server.Stop(); return nil })
		w.standby = s
		if err := s.listen(w.Options, server, registry); err != nil {
			// Without its cause, so that a busy port is not taken for an outage of the database.
			return errors.New(err.Error())
		}
		w.waiting()
	}
	w.standby.seesActive.Set(gaugeValue(seesActive))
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
