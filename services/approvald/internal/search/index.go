package search

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// spans holds how many entries a filter of each level covers. The first level is the entries themselves.
var spans = []int64{1, 64, 1 << 10, 1 << 14, 1 << 18}

const (
	// Small enough that a verdict which shares the commit does not notice.
	rowsPerWrite = 128
	lookInterval = time.Second
	// A writer that has been busy for this many looks shares its time, or searches would get ever slower.
	maxBusyLooks = 30
	// stepsWhileBusy is how much it then does at each look.
	stepsWhileBusy = 8
)

// KeepIndexed indexes what gets settled, whenever nothing else has been written for a moment, until ctx ends.
func KeepIndexed(ctx context.Context, l *ledger.Ledger, log *zap.Logger) {
	ticker := time.NewTicker(lookInterval)
	defer ticker.Stop()
	var (
		lastChange int64
		busyLooks  int
		failing    bool
	)
	idle := func() bool {
		head, err := store.JournalBefore(l.Reader(ctx), math.MaxInt64, 1)
		if err != nil || len(head) == 0 {
			return false
		}
		before := lastChange
		lastChange = head[0].Seq
		return lastChange == before
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		busyLooks++
		for steps := 0; idle() || busyLooks > maxBusyLooks && steps < stepsWhileBusy; steps++ {
			more, err := Index(ctx, l)
			if err != nil && !failing && ctx.Err() == nil {
				log.Warn("cannot index the history, so searches will be slower; will try again", zap.Error(err))
			}
			failing = err != nil
			if failing || !more {
				busyLooks = 0
				break
			}
		}
	}
}

// Index does one step of indexing, and reports whether there was anything to do. Calls must not overlap.
func Index(ctx context.Context, l *ledger.Ledger) (bool, error) {
	q := l.Reader(ctx)
	marks, err := store.SearchWatermarks(q)
	if err != nil {
		return false, err
	}
	for level, span := range spans[1:] {
		if marks[span]+span <= marks[spans[level]] {
			return true, addFilter(ctx, l, &store.SearchFilter{Span: span, First: marks[span], Oldest: math.MaxInt64})
		}
	}
	waiting, err := store.OldestUnindexed(q, rowsPerWrite)
	if err != nil || len(waiting) == 0 {
		return false, err
	}
	return true, addEntries(ctx, l, waiting, max(marks[1], 1))
}

func addEntries(ctx context.Context, l *ledger.Ledger, waiting []*store.Position, next int64) error {
	// Marking an approval rewrites its row, so a write takes only a few long ones.
	room := 1 << 20
	var entries []*store.SearchEntry
	for _, at := range waiting {
		e, err := entryOf(l.Reader(ctx), at.ID)
		if err != nil {
			return err
		}
		if e == nil {
			continue
		}
		room -= len(e.Text)
		if len(e.Text) > maxEntryText {
			e.Text = ""
		}
		e.Seq = next
		next++
		entries = append(entries, e)
		if room < 0 {
			break
		}
	}
	return l.Write(func(tx *ledger.Tx) error {
		for _, e := range entries {
			if err := store.InsertSearchEntry(tx, e); err != nil {
				return err
			}
		}
		return store.SetSearchWatermark(tx, 1, next)
	})
}

// addFilter moves the watermark last, so that no search meets a filter that a crash left half written.
func addFilter(ctx context.Context, l *ledger.Ledger, f *store.SearchFilter) error {
	filter, err := buildFilter(l.Reader(ctx), f)
	if err != nil {
		return err
	}
	f.Pages = len(filter) / wordsPerPage
	for first := 0; first < f.Pages; first += rowsPerWrite {
		end := min(first+rowsPerWrite, f.Pages)
		if err := cmp.Or(l.Write(func(tx *ledger.Tx) error {
			for page := first; page < end; page++ {
				if err := store.SaveSearchFilterPage(tx, f, page, filter.page(page)); err != nil {
					return err
				}
			}
			if end < f.Pages {
				return nil
			}
			return cmp.Or(store.SaveSearchFilter(tx, f), store.SetSearchWatermark(tx, f.Span, f.First+f.Span))
		}), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// buildFilter also sets the times of f.
func buildFilter(q ledger.Querier, f *store.SearchFilter) (bloom, error) {
	filter, end := newBloom(f.Span), f.First+f.Span
	for first := f.First; first < end; first += spans[2] {
		entries, err := store.SearchEntries(q, first, min(first+spans[2], end))
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			text, err := wholeText(q, e)
			if err != nil {
				return nil, err
			}
			for field := range strings.SplitSeq(text, separator) {
				filter.addGrams(field)
			}
			for label := range strings.SplitSeq(e.Labels, separator) {
				filter.add(Label(label).term())
			}
			f.Oldest, f.Newest = min(f.Oldest, e.Resolved), max(f.Newest, e.Resolved)
		}
	}
	return filter.shrink(), nil
}
