package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// table is one that both engines have.
type table struct {
	name    string
	columns []string
}

// sharedTables asks PostgreSQL for them, in the order they were made, so that each follows those that it refers to.
func sharedTables(postgres Querier) ([]table, error) {
	return All(postgres, func(row Row) (t table, err error) {
		err = row.Scan(&t.name, &t.columns)
		return t, err
	}, `SELECT relname, array_agg(attname::text ORDER BY attnum) FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
		WHERE relnamespace = 'approvald'::regnamespace AND relkind = 'r' AND attnum > 0 AND NOT attisdropped
			AND relname NOT IN ('ledger_state', 'revocation_lines')
		GROUP BY c.oid ORDER BY c.oid`)
}

// copyRows streams every row into empty tables.
func copyRows(tables []table, from Querier, to *Tx) error {
	for _, t := range tables {
		values, pointers, parameters := make([]any, len(t.columns)), make([]any, len(t.columns)), make([]string, len(t.columns))
		for i := range values {
			pointers[i], parameters[i] = &values[i], fmt.Sprint("?", i+1)
		}
		columns := strings.Join(t.columns, ", ")
		insert := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", t.name, columns, strings.Join(parameters, ", "))
		err := from.Each(func(row Row) error {
			if err := row.Scan(pointers...); err != nil {
				return err
			}
			return to.Queue(insert, values...)
		}, "SELECT "+columns+" FROM "+t.name)
		if err != nil {
			return fmt.Errorf("copy %s: %w", t.name, err)
		}
	}
	return nil
}

// Import replaces all that a ledger in PostgreSQL holds with the content of a SQLite one, which nothing may write meanwhile.
func (tx *Tx) Import(from Querier) error {
	tables, err := sharedTables(tx)
	if err != nil {
		return err
	}
	names := []string{"revocation_lines"}
	for _, t := range tables {
		names = append(names, t.name)
	}
	if err := tx.Script("TRUNCATE " + strings.Join(names, ", ")); err != nil {
		return err
	}
	if err := copyRows(tables, from, tx); err != nil {
		return err
	}
	numbered, err := All(tx, Column[string], `SELECT format('SELECT setval(pg_get_serial_sequence(%1$L, %2$L), max(%2$I)) FROM %1$I;', table_name, column_name)
		FROM information_schema.columns WHERE table_schema = 'approvald' AND is_identity = 'YES'`)
	if err != nil {
		return err
	}
	return tx.Script(strings.Join(numbered, "\n") + "ANALYZE " + strings.Join(names, ", "))
}

func (p *postgresServer) snapshot(ctx context.Context) (*os.File, error) {
	p.snapshotting.Lock()
	defer p.snapshotting.Unlock()
	removeSnapshot(p.scratch)
	defer removeSnapshot(p.scratch)
	// Closing the ledger waits for its readers.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.active(), cancel)()
	err := p.readers.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		// The pool discards a connection that is left in a transaction.
		if _, err := conn.Exec(ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`); err != nil {
			return err
		}
		return export(postgresConn{ctx, conn.Conn()}, p.scratch)
	})
	if err != nil {
		return nil, err
	}
	return os.Open(p.scratch)
}

// export writes a new SQLite ledger with all that PostgreSQL holds.
func export(from Querier, path string) error {
	tables, err := sharedTables(from)
	if err != nil {
		return err
	}
	to, err := Open(path, time.Now)
	if err != nil {
		return err
	}
	err = to.Write(func(tx *Tx) error {
		// The migrations have put rows into some.
		for _, t := range slices.Backward(tables) {
			if err := tx.Script("DELETE FROM " + t.name); err != nil {
				return err
			}
		}
		return copyRows(tables, from, tx)
	})
	if err == nil {
		// Closing would do this too, but not report a full disk.
		err = to.engine.(*sqliteFile).emptyJournal()
	}
	if err := errors.Join(err, to.Close()); err != nil {
		return err
	}
	return checkIntegrity(context.Background(), path)
}
