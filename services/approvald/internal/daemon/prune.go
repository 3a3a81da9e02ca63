package daemon

import (
	"time"

	"go.uber.org/zap"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
	"github.com/approvald/approvald/services/approvald/internal/webhooks"
)

const (
	retention = 30 * 24 * time.Hour
	// The wait before the first round also gives a wrong clock time to be corrected.
	pruneInterval = 10 * time.Minute
	// Small enough that a write which shares the commit does not notice.
	rowsPerPrune = 64
)

// pruner deletes up to limit rows that ended before cutoff, and returns how many.
type pruner func(tx *ledger.Tx, cutoff timestamp.Millis, limit int) (int64, error)

var pruners = []pruner{store.PruneApprovals, store.PruneSearchFilters, store.PruneGrants, store.PruneSessions, store.PruneNotices}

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
	now := min(d.ledger.Now(), d.wallAtStart.Add(time.Since(d.started)))
	now, err := webhooks.CaughtUpTo(d.ledger.Reader(d.running), now)
	if err != nil {
		return err
	}
	for _, prune := range append([]pruner{pruneJobRuns, d.inbox.Prune}, pruners...) {
		if err := d.inSteps(func() (more bool, err error) {
			err = d.ledger.Write(func(tx *ledger.Tx) error {
				deleted, err := prune(tx, now.Add(-retention), rowsPerPrune)
				more = deleted == rowsPerPrune
				return err
			})
			return more, err
		}); err != nil {
			return err
		}
	}
	return d.inSteps(func() (bool, error) { return d.journal.Prune(now.Add(-time.Duration(d.config.Load().Audit.Keep))) })
}

// inSteps repeats a step while there is more to do, and leaves the writer free at least half of the time.
func (d *Daemon) inSteps(step func() (more bool, _ error)) error {
	for d.running.Err() == nil {
		began := time.Now()
		if more, err := step(); !more || err != nil {
			return err
		}
		time.Sleep(time.Since(began))
	}
	return nil
}
