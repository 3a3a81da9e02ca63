package store

import (
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// The search index is derived from the approvals, so writing it is no change that the journal records.

// SearchEntry is what a search compares of one settled approval.
type SearchEntry struct {
	Seq int64
	Position
	Labels, Text string
}

var searchEntryColumns = columnsOf(func(e *SearchEntry) []column {
	return append(positionColumns.of(&e.Position), column{"seq", &e.Seq}, column{"labels", &e.Labels}, column{"folded_text", &e.Text})
})

var insertSearchEntry = searchEntryColumns.insert("search_entries")

const unindexed = `AND search_seq = 0`

// Unindexed is the settled approvals that have no SearchEntry yet.
func Unindexed() HistoryIndex { return HistoryIndex{table: "operator_approvals", condition: unindexed} }

// OldestUnindexed returns the first limit of them.
func OldestUnindexed(q ledger.Querier, limit int) ([]*Position, error) {
	return positionColumns.all(q, positionColumns.from("operator_approvals")+`WHERE resolved_at_ms > 0 `+unindexed+` ORDER BY resolved_at_ms, approval_id LIMIT ?1`, limit)
}

// InsertSearchEntry does nothing for an approval that has been pruned meanwhile. Seq must not be zero.
func InsertSearchEntry(tx *ledger.Tx, e *SearchEntry) error {
	found, err := changed(tx.Exec(`UPDATE operator_approvals SET search_seq = ?2 WHERE approval_id = ?1 AND resolved_at_ms = ?3`, e.ID, e.Seq, e.Resolved))
	if found {
		_, err = tx.Exec(insertSearchEntry, searchEntryColumns.values(e)...)
	}
	return err
}

// SearchEntries returns the entries from first up to, but without, end. The last comes first.
func SearchEntries(q ledger.Querier, first, end int64) ([]*SearchEntry, error) {
	return searchEntryColumns.all(q, searchEntryColumns.from("search_entries")+`WHERE seq >= ?1 AND seq < ?2 ORDER BY seq DESC`, first, end)
}

// LatestSearchLabels returns the labels of the last limit entries.
func LatestSearchLabels(q ledger.Querier, limit int) ([]string, error) {
	return ledger.All(q, ledger.Column[string], `SELECT labels FROM search_entries ORDER BY seq DESC LIMIT ?1`, limit)
}

// SearchWatermarks returns, for each span, the first entry that its filters do not cover.
func SearchWatermarks(q ledger.Querier) (map[int64]int64, error) {
	rows, err := ledger.All(q, func(row ledger.Row) (pair [2]int64, err error) {
		err = row.Scan(&pair[0], &pair[1])
		return pair, err
	}, `SELECT span, end_seq FROM search_watermarks`)
	marks := map[int64]int64{}
	for _, row := range rows {
		marks[row[0]] = row[1]
	}
	return marks, err
}

// SetSearchWatermark moves the watermark of a span.
func SetSearchWatermark(tx *ledger.Tx, span, end int64) error {
	_, err := tx.Exec(`INSERT INTO search_watermarks (span, end_seq) VALUES (?1, ?2) ON CONFLICT (span) DO UPDATE SET end_seq = excluded.end_seq`, span, end)
	return err
}

// SearchFilter describes the Bloom filter over Span entries from First on, and says when those were settled.
type SearchFilter struct {
	Span, First    int64
	Oldest, Newest timestamp.Millis
	Pages          int
}

var searchFilterColumns = columnsOf(func(f *SearchFilter) []column {
	return []column{{"span", &f.Span}, {"first_seq", &f.First}, {"oldest_ms", &f.Oldest}, {"newest_ms", &f.Newest}, {"pages", &f.Pages}}
})

// SaveSearchFilter stores a filter without its pages.
func SaveSearchFilter(tx *ledger.Tx, f *SearchFilter) error {
	_, err := tx.Exec(searchFilterColumns.upsert("search_filters", "span, first_seq"), searchFilterColumns.values(f)...)
	return err
}

// SaveSearchFilterPage stores one page of a filter's bits.
func SaveSearchFilterPage(tx *ledger.Tx, f *SearchFilter, page int, bits []byte) error {
	_, err := tx.Exec(`INSERT INTO search_filter_pages (span, first_seq, page, bits) VALUES (?1, ?2, ?3, ?4)
		ON CONFLICT (span, first_seq, page) DO UPDATE SET bits = excluded.bits`, f.Span, f.First, page, bits)
	return err
}

// SearchFilters returns the filters of a span that begin from first up to, but without, end. The last comes first.
func SearchFilters(q ledger.Querier, span, first, end int64) ([]*SearchFilter, error) {
	return searchFilterColumns.all(q, searchFilterColumns.from("search_filters")+`WHERE span = ?1 AND first_seq >= ?2 AND first_seq < ?3 ORDER BY first_seq DESC`, span, first, end)
}

// FilterWord is eight bytes of the filter that begins at First.
type FilterWord struct {
	First int64
	Bits  []byte
}

// SearchFilterWords reads the same word of each filter of a span that begins from first to last.
// The page is taken modulo the number that a filter has.
func SearchFilterWords(q ledger.Querier, span, first, last int64, page, offset int) ([]FilterWord, error) {
	return ledger.All(q, func(row ledger.Row) (word FilterWord, err error) {
		err = row.Scan(&word.First, &word.Bits)
		return word, err
	}, `SELECT f.first_seq, (SELECT substr(p.bits, ?1, 8) FROM search_filter_pages p WHERE p.span = f.span AND p.first_seq = f.first_seq AND p.page = ?2 % f.pages)
		FROM search_filters f WHERE f.span = ?3 AND f.first_seq BETWEEN ?4 AND ?5`, offset+1, page, span, first, last)
}

// PruneSearchFilters deletes up to limit rows of the filters whose approvals were all settled before cutoff, and returns how many.
func PruneSearchFilters(tx *ledger.Tx, cutoff timestamp.Millis, limit int) (deleted int64, _ error) {
	old, err := searchFilterColumns.all(tx, searchFilterColumns.from("search_filters")+`WHERE newest_ms < ?1 LIMIT ?2`, cutoff, limit)
	for _, f := range old {
		pages, err := tx.Exec(`DELETE FROM search_filter_pages WHERE span = ?1 AND first_seq = ?2 AND page IN
			(SELECT page FROM search_filter_pages WHERE span = ?1 AND first_seq = ?2 LIMIT ?3)`, f.Span, f.First, int64(limit)-deleted)
		deleted += pages
		if err != nil || deleted == int64(limit) {
			return deleted, err
		}
		if _, err := tx.Exec(`DELETE FROM search_filters WHERE span = ?1 AND first_seq = ?2`, f.Span, f.First); err != nil {
			return 0, err
		}
		deleted++
	}
	return deleted, err
}
