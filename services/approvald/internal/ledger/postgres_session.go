package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// writeTimeout bounds one round trip, such as a commit that waits for a replica which is down.
	writeTimeout = 15 * time.Second
	// maxQueued bounds the memory of a change with many statements.
	maxQueued = 512
)

var errWronglyAssumed = errors.New("a statement did not change the row that it was assumed to")

// postgresSession is the writer's connection to PostgreSQL. A statement whose result nobody needs waits for the next
// one, so that a change usually costs one round trip.
type postgresSession struct {
	lease *lease
	conn  *pgx.Conn
	// epoch is zero until the ledger has been taken over.
	epoch int64

	batch  *pgconn.Batch
	queued int
	// assumed holds the indexes in batch of the statements that must each change one row.
	assumed []int
	// lost is why the transaction cannot commit.
	lost error
	// warning is the server's latest.
	warning *string
}

func openPostgresSession(held *lease, config *pgx.ConnConfig) (_ *postgresSession, err error) {
	s := &postgresSession{lease: held, batch: &pgconn.Batch{}}
	s.conn, s.warning, err = connectWithWarnings(held.active(), config)
	return s, err
}

// takeOver migrates the ledger and opens a new epoch, in which no earlier writer can commit.
func (s *postgresSession) takeOver(tx *Tx) error {
	// A frozen predecessor may sit in the middle of a transaction.
	if _, err := tx.Exec(`SELECT pg_terminate_backend(pid) FROM `+lockHolders+` AND pid <> pg_backend_pid()`, writeLock); err != nil {
		return err
	}
	if _, err := tx.Exec(`SELECT pg_advisory_xact_lock(?1)`, writeLock); err != nil {
		return err
	}
	// The lock may have been lost while this process was frozen, and another have taken over since.
	held, err := One(tx, Column[bool], `SELECT TRUE FROM `+lockHolders+` AND pid = ?2`, activeLock, s.lease.pid)
	if !held {
		return cmp.Or(err, ErrDeposed)
	}
	version, err := postgresVersion(tx)
	if err != nil {
		return err
	}
	if err := migrate(tx, postgresFormat, version); err != nil {
		return err
	}
	s.epoch, err = One(tx, Column[int64], `UPDATE ledger_state SET epoch = epoch + 1 RETURNING epoch`)
	return err
}

func (s *postgresSession) begin() error {
	if s.lease.active().Err() != nil {
		return ErrDeposed
	}
	if err := s.queue("BEGIN"); err != nil || s.epoch == 0 {
		return err
	}
	return s.queue(`SELECT enter_epoch(?1, ?2)`, writeLock, s.epoch)
}

func (s *postgresSession) commit() error {
	answered := make(chan struct{})
	s.lease.committing.Store(&answered)
	defer close(answered)
	*s.warning = ""
	if err := s.queue("COMMIT"); err != nil {
		return err
	}
	done, err := s.send(s.queued, nil)
	switch {
	case err != nil:
		return err
	case *s.warning != "":
		// A commit whose wait for a synchronous replica is cancelled succeeds with a warning, and may yet be lost.
		return s.depose(errors.New(*s.warning))
	case done.String() != "COMMIT":
		// After a failed statement, COMMIT rolls back and reports no error.
		return errors.New("a statement has failed, so nothing was stored")
	}
	return nil
}

func (s *postgresSession) rollBack() {
	s.batch, s.queued, s.assumed, s.lost = &pgconn.Batch{}, 0, nil, nil
	if s.conn.PgConn().TxStatus() != 'I' {
		_, _ = s.exec("ROLLBACK") // only a lost connection fails, which deposes
	}
	s.lost = nil
}

func (s *postgresSession) queue(query string, args ...any) error {
	if s.lost != nil {
		return s.lost
	}
	c := postgresConn{conn: s.conn}
	if c.prepared(query) == "" || s.queued >= maxQueued {
		// Preparing can fail the transaction, so the savepoint must be in place first.
		if err := s.flush(); err != nil {
			return err
		}
		err := s.roundTrip(func(c postgresConn) error {
			_, err := c.prepare(query)
			return err
		})
		if err != nil {
			return err
		}
	}
	if err := c.add(s.batch, query, args); err != nil {
		return err
	}
	s.queued++
	return nil
}

func (s *postgresSession) exec(query string, args ...any) (int64, error) {
	if err := s.queue(query, args...); err != nil {
		return 0, err
	}
	done, err := s.send(s.queued-1, nil)
	return done.RowsAffected(), err
}

func (s *postgresSession) assumeOne(query string, args ...any) (int64, error) {
	if err := s.queue(query, args...); err != nil {
		return 0, err
	}
	s.assumed = append(s.assumed, s.queued-1)
	return 1, nil
}

func (s *postgresSession) Each(visit func(Row) error, query string, args ...any) error {
	if err := s.queue(query, args...); err != nil {
		return err
	}
	_, err := s.send(s.queued-1, visit)
	return err
}

func (s *postgresSession) flush() error {
	if s.queued == 0 {
		return s.lost
	}
	_, err := s.send(s.queued, nil)
	return err
}

// send runs what is queued. Whoever queued the first few has gone on without their results, so if one of those fails, the transaction is lost.
func (s *postgresSession) send(unattended int, visit func(Row) error) (last pgconn.CommandTag, err error) {
	batch, assumed := s.batch, s.assumed
	s.batch, s.queued, s.assumed = &pgconn.Batch{}, 0, nil
	var done []pgconn.CommandTag
	err = s.roundTrip(func(c postgresConn) (err error) {
		done, err = c.send(batch, unattended, visit)
		return err
	})
	switch {
	case err != nil && len(done) < unattended:
		s.lost = err
	case slices.ContainsFunc(assumed, func(i int) bool { return done[i].RowsAffected() != 1 }):
		s.lost, err = errWronglyAssumed, errWronglyAssumed
	case len(done) > 0:
		last = done[len(done)-1]
	}
	return last, err
}

// script has no time limit, as a migration may rewrite a large table.
func (s *postgresSession) script(text string) error {
	if err := s.flush(); err != nil {
		return err
	}
	return s.judge(s.conn.PgConn().Exec(s.lease.active(), text).Close())
}

func (s *postgresSession) roundTrip(run func(postgresConn) error) error {
	ctx, cancel := context.WithTimeout(s.lease.active(), writeTimeout)
	defer cancel()
	return s.judge(run(postgresConn{ctx, s.conn}))
}

// judge gives the ledger up after an error that leaves its content, or this process's right to it, in doubt.
func (s *postgresSession) judge(err error) error {
	if err != nil && (s.conn.IsClosed() || s.lease.active().Err() != nil || isDisconnected(err) || hasCode(err, codeOtherEpoch, codeReadOnly)) {
		return s.depose(err)
	}
	return err
}

func (s *postgresSession) depose(cause error) error {
	s.lost = fmt.Errorf("%w: %w", ErrDeposed, cause)
	s.lease.end(s.lost)
	return s.lost
}

func (s *postgresSession) close() error {
	hangUp(s.conn)
	return nil
}
