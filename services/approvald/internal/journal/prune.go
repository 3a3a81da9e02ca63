package journal

import (
	"fmt"
	"strconv"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// entriesPerPrune is large because each round adds an entry, and small enough that other writes hardly wait.
const entriesPerPrune = 2000

// Prune deletes some of the oldest entries from before cutoff, and reports whether more are left.
// The entry that it appends is how an export tells pruning from removal.
func (j *Journal) Prune(cutoff timestamp.Millis) (more bool, err error) {
	if !j.exporting.TryLock() {
		return false, nil
	}
	defer j.exporting.Unlock()
	err = j.ledger.Write(func(tx *ledger.Tx) error {
		oldest, err := store.JournalFrom(tx, 0, 1)
		if len(oldest) == 0 || oldest[0].Latest >= cutoff {
			return err
		}
		kept, err := firstSince(tx, cutoff)
		if err != nil {
			return err
		}
		more = kept > oldest[0].Seq+entriesPerPrune
		last, err := lastBefore(tx, min(kept, oldest[0].Seq+entriesPerPrune))
		if last == nil {
			return err
		}
		// Otherwise changing a row's time would be enough to have approvald itself delete it.
		entry, intact := j.read(last)
		if !intact || last.Latest >= cutoff {
			more = false
			return nil
		}
		if err := store.DeleteJournalThrough(tx, last.Seq); err != nil {
			return err
		}
		// Before the commit, so that an export which misses these rows already knows why.
		before := j.pruned.Swap(last.Seq)
		tx.OnRollback(func() { j.pruned.Store(before) })
		return j.Append(tx, Entry{
			Type: JournalPruned, Subject: strconv.FormatInt(last.Seq, 10),
			Summary: fmt.Sprintf("entries %d to %d", oldest[0].Seq, last.Seq), Details: Details{"last_hash": entry.Hash},
		})
	})
	return more, err
}
