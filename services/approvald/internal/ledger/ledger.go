// Package ledger owns the database, a SQLite file or PostgreSQL: the lock, the migrations, one writer that commits
// waiting writes together, and readers that never block it. The store package has the SQL.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const maxReaders = 4

// Ledger is an open ledger.
type Ledger struct {
	engine  engine
	writer  *writer
	clock   clock
	closing sync.Once
}

// engine is SQLite or PostgreSQL.
type engine interface {
	// reader returns a view of what has been committed.
	reader(ctx context.Context) Querier
	// snapshot returns a checked SQLite file with all that the ledger holds.
	snapshot(ctx context.Context) (*os.File, error)
	// active returns a context that ends, with the cause, when the ledger is no longer this process's to write.
	active() context.Context
	// leased reports whether no other process can have written the ledger.
	leased() bool
	close() error
}

func start(e engine, s session, space *reserve, now func() time.Time) *Ledger {
	l := &Ledger{engine: e, clock: clock{now: now, last: now()}}
	l.writer = startWriter(s, l.Reading, space)
	return l
}

func describe(name string, err error) error {
	if failure := AsFault(err); failure != nil {
		return fmt.Errorf("cannot open %s: %w. %s", name, failure, failure.NextStep)
	}
	return fmt.Errorf("cannot open %s: %w", name, err)
}

// Write runs change in an immediate transaction, and returns once that is on disk. Changes run one at a time,
// so change must be quick. If it returns an error, none of its statements take effect, unless that is ErrDeposed.
//
// There is no context: a write that has been accepted is finished, whether or not its caller still waits.
func (l *Ledger) Write(change func(tx *Tx) error) error { return l.write(change, false) }

// WriteFor is Write on behalf of a caller, whose credential is checked again inside the transaction.
func (l *Ledger) WriteFor(caller *access.Caller, change func(tx *Tx) error) error {
	return l.write(onBehalfOf(caller, change), false)
}

// WriteOptimistically is a faster WriteFor, for a change that seldom fails. It may be rolled back and run a second time,
// so whatever it does outside the database must be set anew by each run, or undone in OnRollback.
func (l *Ledger) WriteOptimistically(caller *access.Caller, change func(tx *Tx) error) error {
	return l.write(onBehalfOf(caller, change), true)
}

func (l *Ledger) write(change func(tx *Tx) error, optimistic bool) error {
	essential, err := l.writer.submit(change, optimistic)
	if !essential || !isFull(err) {
		return err
	}
	return l.writer.reserve.makeRoom(func() error {
		_, err := l.writer.submit(change, optimistic)
		return err
	})
}

func onBehalfOf(caller *access.Caller, change func(tx *Tx) error) func(tx *Tx) error {
	return func(tx *Tx) error {
		if caller.Revoked() {
			return fault.ErrRevoked
		}
		tx.Caller = caller
		return change(tx)
	}
}

// Reader returns a view of what has been committed.
func (l *Ledger) Reader(ctx context.Context) Querier { return l.engine.reader(ctx) }

// Snapshot returns a checked copy of the ledger as it stands, in a SQLite file that vanishes when it is closed.
// It is one read transaction, so writers carry on.
func (l *Ledger) Snapshot(ctx context.Context) (*os.File, error) { return l.engine.snapshot(ctx) }

// Active returns a context that ends, with the cause, when this process loses the ledger or no longer knows what it
// holds. Memory must then be rebuilt from a new Ledger. That never happens on SQLite.
func (l *Ledger) Active() context.Context { return l.engine.active() }

// Leased reports whether memory may be trusted, as no other process can have taken the ledger over.
func (l *Ledger) Leased() bool { return l.engine.leased() }

// Close finishes the writes that have been accepted, and releases the lock.
func (l *Ledger) Close() (err error) {
	l.closing.Do(func() { err = errors.Join(l.writer.stop(), l.engine.close()) })
	return err
}
