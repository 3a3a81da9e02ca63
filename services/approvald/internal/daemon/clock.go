package daemon

import (
	"time"

	"go.uber.org/zap"

	"github.com/approvald/approvald/services/approvald/internal/devices"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/nodes"
)

// clockCheckInterval bounds how long reads go by the old clock when nothing is being written.
const clockCheckInterval = time.Second

// followClock keeps a clock that is set back, now or while approvald was stopped, from prolonging what is stored.
// Approvals need no part in it, since their deadlines are on the steady clock too.
func (d *Daemon) followClock() error {
	d.ledger.OnClockSetBack(d.rewind)
	return d.ledger.Write(func(tx *ledger.Tx) error {
		by, err := setBackWhileStopped(tx)
		switch {
		case err != nil:
			return err
		case by > 0:
			return d.rewind(tx, by)
		}
		return storeReading(tx)
	})
}

func (d *Daemon) rewind(tx *ledger.Tx, by ledger.Millis) error {
	tx.UseReserve()
	for _, rewind := range []func(*ledger.Tx, ledger.Millis) error{grants.Rewind, devices.Rewind, nodes.Rewind, d.reviewers.Rewind, d.deliveries.Rewind} {
		if err := rewind(tx, by); err != nil {
			return err
		}
	}
	tx.OnCommit(func() {
		d.Log.Warn("the clock has been set back; nothing lasts longer for it", zap.Duration("by", by.Sub(0)))
	})
	return storeReading(tx)
}

func (d *Daemon) watchClock() {
	checks, readings := time.NewTicker(clockCheckInterval), time.NewTicker(readingInterval)
	defer checks.Stop()
	defer readings.Stop()
	for d.running.Err() == nil {
		var err error
		select {
		case <-checks.C:
			err = d.ledger.FollowClock()
		case <-readings.C:
			err = d.ledger.Write(storeReading)
		case <-d.running.Done():
			err = d.ledger.Write(storeReading)
		}
		if err != nil {
			d.Log.Error("cannot store the time", zap.Error(err))
		}
	}
}
