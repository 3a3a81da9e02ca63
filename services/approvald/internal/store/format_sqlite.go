package store

import "github.com/approvald/approvald/services/approvald/internal/ledger"

// HasTable is for reading a ledger that may be of an older format, such as a backup's.
func HasTable(q ledger.Querier, name string) (bool, error) {
	return ledger.One(q, ledger.Column[bool], `SELECT TRUE FROM sqlite_schema WHERE name = ?1`, name)
}
