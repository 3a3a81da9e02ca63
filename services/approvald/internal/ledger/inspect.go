package ledger

import (
	"context"
	"database/sql"
	"errors"
	"os"
)

// Inspect lets look read the ledger at path, whether or not approvald runs on it. It takes no lock and migrates nothing.
func Inspect(ctx context.Context, path string, look func(Querier) error) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	db, err := sql.Open("sqlite3", dataSource(path, "mode=ro&_busy_timeout=5000"))
	if err != nil {
		return err
	}
	return errors.Join(look(reader{ctx: ctx, db: db}), db.Close())
}
