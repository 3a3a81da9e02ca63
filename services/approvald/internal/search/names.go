package search

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

const (
	namesFromEntries = 20_000
	// An approval without an entry has to be read whole.
	namesFromUnindexed = 500
)

// Names returns who asked and who answered in the latest approvals that have one of the viewers' labels or,
// with no viewers, in all of the latest.
func Names(q ledger.Querier, viewers []Label) (requesters, reviewers []string, _ error) {
	waiting, err := store.HistoryPositions(q, store.Unindexed(), 0, store.Position{Resolved: math.MaxInt64}, namesFromUnindexed)
	if err != nil {
		return nil, nil, err
	}
	all, err := store.LatestSearchLabels(q, namesFromEntries)
	if err != nil {
		return nil, nil, err
	}
	for _, at := range waiting {
		e, err := entryOf(q, at.ID)
		if err != nil {
			return nil, nil, err
		}
		if e != nil {
			all = append(all, e.Labels)
		}
	}
	seen := map[string]bool{}
	for _, labels := range all {
		if viewers == nil || hasAny(labels, viewers) {
			for label := range strings.SplitSeq(labels, separator) {
				seen[label] = true
			}
		}
	}
	sorted := slices.Sorted(maps.Keys(seen))
	return valuesOf(sorted, Requester("")), valuesOf(sorted, Reviewer("")), nil
}

func valuesOf(labels []string, prefix Label) (values []string) {
	for _, label := range labels {
		if value, found := strings.CutPrefix(label, string(prefix)); found && value != "" {
			values = append(values, value)
		}
	}
	return values
}

func hasAny(labels string, wanted []Label) bool {
	return slices.ContainsFunc(wanted, func(label Label) bool { return strings.Contains(labels, separator+string(label)+separator) })
}
