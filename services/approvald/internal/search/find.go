package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Query says which settled approvals are wanted.
type Query struct {
	// Text must occur in one field, in any letter case.
	Text string
	// Labels holds lists, and an approval needs one label of each.
	Labels [][]Label
	Since  timestamp.Millis
	Before store.Position
	Limit  int
}

type finder struct {
	Query
	q ledger.Querier
	// terms is to a filter what Labels is to an entry.
	terms [][]term
	// found is the newest matches so far, in history's order.
	found []store.Position
}

// Find returns the newest matches, last settled first.
func Find(q ledger.Querier, query Query) ([]store.Position, error) {
	if strings.Contains(query.Text, separator) {
		return nil, nil
	}
	f := &finder{Query: query, q: q}
	f.Text = fold(query.Text)
	for _, labels := range query.Labels {
		var terms []term
		for _, label := range labels {
			terms = append(terms, label.term())
		}
		f.terms = append(f.terms, terms)
	}
	for _, t := range termsIn(f.Text) {
		f.terms = append(f.terms, []term{t})
	}
	// In this order, an approval that gets indexed meanwhile may be seen twice, but is never missed.
	if err := f.searchUnindexed(); err != nil {
		return nil, err
	}
	marks, err := store.SearchWatermarks(q)
	if err != nil {
		return nil, err
	}
	for level, span := range spans {
		var coveredAbove int64
		if level+1 < len(spans) {
			coveredAbove = marks[spans[level+1]]
		}
		if err := f.search(level, coveredAbove, marks[span]); err != nil {
			return nil, err
		}
	}
	return f.found, nil
}

func newestFirst(a, b store.Position) int {
	return cmp.Or(cmp.Compare(b.Resolved, a.Resolved), strings.Compare(b.ID, a.ID))
}

// floor is the earliest time at which a further match could still be among the newest.
// Entries are not in order of time if the clock has been set back, so a search cannot simply stop at the limit.
func (f *finder) floor() timestamp.Millis {
	if len(f.found) < f.Limit {
		return f.Since
	}
	return f.found[f.Limit-1].Resolved
}

func (f *finder) searchUnindexed() error {
	for before := f.Before; len(f.found) < f.Limit; {
		some, err := store.HistoryPositions(f.q, store.Unindexed(), f.Since, before, f.Limit)
		if err != nil || len(some) == 0 {
			return err
		}
		for _, at := range some {
			e, err := entryOf(f.q, at.ID)
			if e != nil {
				err = f.compare(e)
			}
			if err != nil {
				return err
			}
		}
		before = *some[len(some)-1]
	}
	return nil
}

// search looks at the entries from first up to end, through the filters of a level.
func (f *finder) search(level int, first, end int64) error {
	if level == 0 {
		entries, err := store.SearchEntries(f.q, first, end)
		for _, e := range entries {
			if err := f.compare(e); err != nil {
				return err
			}
		}
		return err
	}
	filters, err := store.SearchFilters(f.q, spans[level], first, end)
	if err != nil {
		return err
	}
	outOfRange := func(filter *store.SearchFilter) bool {
		return filter.Newest < f.floor() || filter.Oldest > f.Before.Resolved
	}
	filters, err = f.mayMatch(slices.DeleteFunc(filters, outOfRange))
	for _, filter := range filters {
		if outOfRange(filter) {
			continue
		}
		if err := f.search(level-1, filter.First, filter.First+filter.Span); err != nil {
			return err
		}
	}
	return err
}

// mayMatch returns those of some neighbouring filters, last first, that have the query's terms.
func (f *finder) mayMatch(filters []*store.SearchFilter) ([]*store.SearchFilter, error) {
	for i, alternatives := range f.terms {
		if len(filters) == 0 {
			break
		}
		passed := map[int64]bool{}
		for _, t := range alternatives {
			words, err := store.SearchFilterWords(f.q, filters[0].Span, filters[len(filters)-1].First, filters[0].First, t.word()/wordsPerPage, t.word()%wordsPerPage*8)
			if err != nil {
				return nil, err
			}
			for _, word := range words {
				passed[word.First] = passed[word.First] || t.isIn(word.Bits)
			}
		}
		before := len(filters)
		filters = slices.DeleteFunc(filters, func(filter *store.SearchFilter) bool { return !passed[filter.First] })
		if len(filters) < before {
			// What has ruled out some here is the most likely to do so elsewhere.
			f.terms[0], f.terms[i] = f.terms[i], f.terms[0]
		}
	}
	return filters, nil
}

// compare keeps an entry if it matches.
func (f *finder) compare(e *store.SearchEntry) error {
	if e.Resolved < f.floor() || newestFirst(e.Position, f.Before) <= 0 {
		return nil
	}
	for _, alternatives := range f.Labels {
		if !hasAny(e.Labels, alternatives) {
			return nil
		}
	}
	if f.Text != "" {
		text, err := wholeText(f.q, e)
		if err != nil || !strings.Contains(text, f.Text) {
			return err
		}
	}
	if at, seen := slices.BinarySearchFunc(f.found, e.Position, newestFirst); !seen {
		f.found = slices.Insert(f.found, at, e.Position)
		f.found = f.found[:min(len(f.found), f.Limit)]
	}
	return nil
}
