package ledger

import (
	"context"
	"database/sql"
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
	return read(reader{ctx: ctx, db: db})
}
