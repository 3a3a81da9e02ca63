package store

import (
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// JournalRow is a stored journal entry.
type JournalRow struct {
	Seq int64
	// Latest is the latest time of this entry and all before it, so it never falls when the clock is set back.
	Latest timestamp.Millis
	Line   string
	// Seal is a keyed digest of the other three, which only approvald can make.
	Seal []byte
}

var journalColumns = columnsOf(func(r *JournalRow) []column {
	return []column{{"seq", &r.Seq}, {"latest_ms", &r.Latest}, {"line", &r.Line}, {"seal", &r.Seal}}
})

var (
	insertJournalRow = journalColumns.insert("journal")
	selectJournal    = journalColumns.from("journal")
)

// AppendJournal stores the next entry.
func AppendJournal(tx *ledger.Tx, row *JournalRow) error {
	return tx.Queue(insertJournalRow, journalColumns.values(row)...)
}

// JournalFrom returns up to limit entries from seq on, oldest first.
func JournalFrom(q ledger.Querier, seq int64, limit int) ([]*JournalRow, error) {
	return journalColumns.all(q, selectJournal+`WHERE seq >= ?1 ORDER BY seq LIMIT ?2`, seq, limit)
}

// JournalBefore returns up to limit entries before seq, newest first.
func JournalBefore(q ledger.Querier, seq int64, limit int) ([]*JournalRow, error) {
	return journalColumns.all(q, selectJournal+`WHERE seq < ?1 ORDER BY seq DESC LIMIT ?2`, seq, limit)
}

// DeleteJournalThrough deletes the entries up to and including seq.
func DeleteJournalThrough(tx *ledger.Tx, seq int64) error {
	_, err := tx.Change(`DELETE FROM journal WHERE seq <= ?1`, seq)
	return err
}
