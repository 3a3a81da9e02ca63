package journal

import (
	"math"
	"slices"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// Types returns every type of entry.
func Types() []Type { return slices.Clone(types) }

// Last returns the number of the newest entry.
func Last(q ledger.Querier) (int64, error) {
	row, err := lastBefore(q, math.MaxInt64)
	if row == nil {
		return 0, err
	}
	return row.Seq, nil
}

// After returns up to limit entries that follow seq, oldest first.
func (j *Journal) After(q ledger.Querier, seq int64, limit int) ([]*pb.JournalEntry, error) {
	rows, err := store.JournalFrom(q, seq+1, limit)
	entries := make([]*pb.JournalEntry, len(rows))
	for i, row := range rows {
		entries[i] = entryProto(j.read(row))
		entries[i].Seq = row.Seq // a damaged line may claim another
	}
	return entries, err
}

// Appended returns a channel that is closed when the next entry is committed. Take it before reading, so as to miss none.
func (j *Journal) Appended() <-chan struct{} {
	fresh := make(chan struct{})
	for {
		if waiting := j.followers.Load(); waiting != nil {
			return *waiting
		}
		if j.followers.CompareAndSwap(nil, &fresh) {
			return fresh
		}
	}
}

func (j *Journal) wakeFollowers() {
	if waiting := j.followers.Swap(nil); waiting != nil {
		close(*waiting)
	}
}
