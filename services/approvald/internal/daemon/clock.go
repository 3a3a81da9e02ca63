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

// followClock keeps a clock that is set back from prolonging what is stored.
// Approvals need no part in it, since their deadlines are on the steady clock too.
func (d *Daemon) followClock() {
	for _, rewind := range []func(*ledger.Tx, ledger.Millis) error{grants.Rewind, devices.Rewind, nodes.Rewind, d.reviewers.Rewind, d.deliveries.Rewind} {
		d.ledger.OnClockSetBack(rewind)
	}
	d.ledger.OnClockSetBack(func(tx *ledger.Tx, by ledger.Millis) error {
		tx.OnCommit(func() {
			d.Log.Warn("the clock has been set back; nothing lasts longer for it", zap.Duration("by", by.Sub(0)))
		})
		return nil
	})
}

func (d *Daemon) watchClock() {
	ticker := time.NewTicker(clockCheckInterval)
	defer ticker.Stop()
	for {
		select {
		case <-d.running.Done():
			return
		case <-ticker.C:
		}
		if err := d.ledger.FollowClock(); err != nil {
			d.Log.Error("cannot store that the clock has been set; will try again", zap.Error(err))
		}
	}
}
