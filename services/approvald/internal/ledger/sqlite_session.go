package ledger

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/mattn/go-sqlite3"
)

// sqliteSession is the writer's connection to a SQLite file.
type sqliteSession struct {
	conn    *sql.Conn
	queries map[string]*sql.Stmt
	// statements return no rows, so they go straight to the driver. database/sql would add a tenth to a write's time.
	statements map[string]*sqlite3.SQLiteStmt
	arguments  []driver.NamedValue
}

func openSQLiteSession(pool *sql.DB) (*sqliteSession, error) {
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	s := &sqliteSession{conn: conn, queries: map[string]*sql.Stmt{}, statements: map[string]*sqlite3.SQLiteStmt{}}
	// Savepoint journals stay in memory. Fewer checkpoints write a page that keeps changing fewer times.
	if err := s.script(`PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 33554432`); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return s, nil
}

func (s *sqliteSession) begin() error  { return s.queue("BEGIN IMMEDIATE") }
func (s *sqliteSession) commit() error { return s.queue("COMMIT") }

// SQLite has often rolled back by itself, and then this fails harmlessly.
func (s *sqliteSession) rollBack() { _ = s.queue("ROLLBACK") }

// With no round trip to save, every statement runs at once.
func (s *sqliteSession) queue(query string, args ...any) error {
	_, err := s.exec(query, args...)
	return err
}

func (s *sqliteSession) assumeOne(query string, args ...any) (int64, error) {
	return s.exec(query, args...)
}
func (s *sqliteSession) flush() error { return nil }

func (s *sqliteSession) exec(query string, args ...any) (changed int64, _ error) {
	values := s.arguments[:0]
	for i, arg := range args {
		value, err := valueOf(arg)
		if err != nil {
			return 0, err
		}
		values = append(values, driver.NamedValue{Ordinal: i + 1, Value: value})
	}
	s.arguments = values
	defer clear(values)
	err := s.conn.Raw(func(conn any) error {
		if s.statements[query] == nil {
			statement, err := conn.(*sqlite3.SQLiteConn).Prepare(query)
			if err != nil {
				return err
			}
			s.statements[query] = statement.(*sqlite3.SQLiteStmt)
		}
		statement := s.statements[query]
		if wanted := statement.NumInput(); wanted != len(values) {
			return fmt.Errorf("a statement takes %d arguments, and was given %d", wanted, len(values))
		}
		result, err := statement.ExecContext(context.Background(), values)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed, err
}

func (s *sqliteSession) Each(visit func(Row) error, query string, args ...any) error {
	statement, err := s.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	return eachRow(rows, visit)
}

func (s *sqliteSession) script(text string) error {
	_, err := s.conn.ExecContext(context.Background(), text)
	return err
}

func (s *sqliteSession) prepare(query string) (*sql.Stmt, error) {
	if statement := s.queries[query]; statement != nil {
		return statement, nil
	}
	statement, err := s.conn.PrepareContext(context.Background(), query)
	if err != nil {
		return nil, err
	}
	s.queries[query] = statement
	return statement, nil
}

func (s *sqliteSession) close() (err error) {
	for _, query := range s.queries {
		err = errors.Join(err, query.Close())
	}
	for _, statement := range s.statements {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, s.conn.Close())
}
