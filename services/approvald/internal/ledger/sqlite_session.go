package ledger

import (
	"context"
	"database/sql"
	"errors"
)

// sqliteSession is the writer's connection to a SQLite file.
type sqliteSession struct {
	conn       *sql.Conn
	statements map[string]*sql.Stmt
}

func openSQLiteSession(pool *sql.DB) (*sqliteSession, error) {
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	s := &sqliteSession{conn: conn, statements: map[string]*sql.Stmt{}}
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

// With no round trip to save, the statement runs at once.
func (s *sqliteSession) queue(query string, args ...any) error {
	_, err := s.exec(query, args...)
	return err
}

func (s *sqliteSession) exec(query string, args ...any) (int64, error) {
	statement, err := s.prepare(query)
	if err != nil {
		return 0, err
	}
	values := make([]any, len(args))
	for i, arg := range args {
		if values[i], err = valueOf(arg); err != nil {
			return 0, err
		}
	}
	result, err := statement.Exec(values...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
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
	if statement := s.statements[query]; statement != nil {
		return statement, nil
	}
	statement, err := s.conn.PrepareContext(context.Background(), query)
	if err != nil {
		return nil, err
	}
	s.statements[query] = statement
	return statement, nil
}

func (s *sqliteSession) close() (err error) {
	for _, statement := range s.statements {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, s.conn.Close())
}
