package store

import "github.com/approvald/approvald/services/approvald/internal/ledger"

// IsMoved reports whether a ledger in PostgreSQL has been copied to SQLite, and must no longer be served.
func IsMoved(q ledger.Querier) (bool, error) {
	return ledger.One(q, ledger.Column[bool], `SELECT moved FROM ledger_state`)
}

// SetMoved sets what IsMoved reports.
func SetMoved(tx *ledger.Tx, moved bool) error {
	_, err := tx.Exec(`UPDATE ledger_state SET moved = ?1`, moved)
	return err
}

// LastEpoch returns what BeginEpoch last returned, on whichever machine, or zero.
func LastEpoch(q ledger.Querier) (int64, error) {
	return ledger.One(q, ledger.Column[int64], `SELECT coalesce(max(epoch), 0) FROM runtime_epochs`)
}
