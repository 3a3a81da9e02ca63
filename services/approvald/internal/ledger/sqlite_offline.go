package ledger

import (
	"context"
	"database/sql"
	"errors"
	"os"
)

// ReadCopy checks a ledger that nothing else has open, such as a backup's, and reads it in the format that it has.
func ReadCopy(ctx context.Context, path string, read func(Querier) error) error {
	db, err := sql.Open("sqlite3", dataSource(path, "mode=ro&immutable=1"))
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := inspect(db); err != nil {
		return err
	}
	return read(sqliteReader{ctx, db})
}

// Inspect lets look read the ledger at path, whether or not approvald runs on it. It takes no lock and migrates nothing.
func Inspect(ctx context.Context, path string, look func(Querier) error) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	db, err := sql.Open("sqlite3", dataSource(path, "mode=ro&_busy_timeout=5000"))
	if err != nil {
		return err
	}
	return errors.Join(look(sqliteReader{ctx, db}), db.Close())
}
