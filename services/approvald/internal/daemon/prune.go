package daemon

import (
	"time"

	"go.uber.org/zap"

	"github.com/approvald/approvald/services/approvald/internal/approvals"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/sessions"
)

const (
	retention = 30 * 24 * time.Hour
	// The wait before the first round also gives a wrong clock time to be corrected.
	pruneInterval = 10 * time.Minute
	// Small enough that a write which shares the commit does not notice.
	rowsPerPrune = 64
)

// pruner deletes up to limit rows that ended before cutoff, and returns how many.
type pruner func(tx *ledger.Tx, cutoff ledger.Millis, limit int) (int64, error)

var pruners = []pruner{approvals.Prune, grants.Prune, sessions.Prune}

func (d *Daemon) pruneRegularly() {
	ticker := time.NewTicker(pruneInterval)
	defer ticker.Stop()
	for {
		select {
		case <-d.running.Done():
			return
		case <-ticker.C:
		}
		if err := d.prune(); err != nil {
			d.Log.Error("cannot prune the ledger; will try again", zap.Error(err))
		}
	}
}

func (d *Daemon) prune() error {
	// A clock that has jumped ahead since the start must not eat the history.
	cutoff := min(ledger.At(d.Now()), d.wallAtStart.Add(time.Since(d.started))).Add(-retention)
	for _, prune := range pruners {
		for deleted := int64(rowsPerPrune); deleted == rowsPerPrune && d.running.Err() == nil; {
			began := time.Now()
			if err := d.ledger.Write(func(tx *ledger.Tx) (err error) {
				deleted, err = prune(tx, cutoff, rowsPerPrune)
				return err
			}); err != nil {
				return err
			}
			// Leaves the writer free at least half of the time.
			time.Sleep(time.Since(began))
		}
	}
	return nil
}
