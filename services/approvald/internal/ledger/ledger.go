// Package ledger owns the SQLite file: the lock, the migrations, one writer that commits waiting writes
// together, and readers that never block it. The store package has the SQL.
package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	_ "github.com/mattn/go-sqlite3" // the driver

	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const (
	// With an explicit busy timeout, a ledger that another program has locked gives an error instead of a hang.
	// Only the writer's goroutine uses its connection, so SQLite need not lock it.
	writerSettings = "_journal_mode=WAL&_synchronous=FULL&_foreign_keys=on&_busy_timeout=5000&_cache_size=-16000&_mutex=no"
	readerSettings = "_query_only=on&_busy_timeout=5000&_stmt_cache_size=32"
	maxReaders     = 4
)

// Ledger is an open ledger.
type Ledger struct {
	path    string
	lock    *os.File
	readers *sql.DB
	pool    *sql.DB // holds only the writer's connection
	writer  *writer
	clock   clock
	closing sync.Once

	reserve      reserve
	makingRoom   sync.Mutex
	snapshotting sync.Mutex
}

// Open locks the ledger at path, creating it if need be, checks it and migrates it.
func Open(path string, now func() time.Time) (_ *Ledger, err error) {
	l := &Ledger{path: path, clock: clock{now: now, last: now()}}
	defer func() {
		if err != nil {
			err = errors.Join(describe(path, err), l.Close())
		}
	}()
	if l.lock, err = lock(path); err != nil {
		return nil, err
	}
	l.removeSnapshot()
	l.reserve.path = filepath.Join(filepath.Dir(path), reserveName)
	// SQLite would create the file readable by all, and gives its journals the same mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	if l.readers, err = sql.Open("sqlite3", dataSource(path, readerSettings)); err != nil {
		return nil, err
	}
	l.readers.SetMaxOpenConns(maxReaders)
	l.readers.SetMaxIdleConns(maxReaders)
	// A file that is refused must be left as it was, so look before the writer's settings touch it.
	var version int
	look := func() (err error) {
		version, err = inspect(l.readers)
		return err
	}
	// Even to read, SQLite has to make the journal's index.
	if err = look(); isFull(err) {
		err = l.makeRoom(look)
	}
	if err != nil {
		return nil, err
	}
	if l.pool, err = sql.Open("sqlite3", dataSource(path, writerSettings)); err != nil {
		return nil, err
	}
	if l.writer, err = startWriter(l.pool, l.Reading, &l.reserve); err != nil {
		return nil, err
	}
	return l, l.Write(func(tx *Tx) error { return migrate(tx, version) })
}

func dataSource(path, settings string) string {
	return (&url.URL{Scheme: "file", Opaque: (&url.URL{Path: path}).EscapedPath(), RawQuery: settings}).String()
}

func lock(path string) (*os.File, error) {
	file, err := os.OpenFile(path+".lock", os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = errors.New("another approvald is using it; stop that one, or give this one its own APPROVALD_STATE_DIR")
		}
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func describe(path string, err error) error {
	if failure := AsFault(err); failure != nil {
		return fmt.Errorf("cannot open %s: %w. %s", path, failure, failure.NextStep)
	}
	return fmt.Errorf("cannot open %s: %w", path, err)
}

// Write runs change in an immediate transaction, and returns once that is on disk. Changes run one at a time,
// so change must be quick. If it returns an error, none of its statements take effect.
//
// There is no context: a write that has been accepted is finished, whether or not its caller still waits.
func (l *Ledger) Write(change func(tx *Tx) error) error {
	essential, err := l.writer.submit(change)
	if !essential || !isFull(err) {
		return err
	}
	return l.makeRoom(func() error {
		_, err := l.writer.submit(change)
		return err
	})
}

// Reader returns a view of what has been committed.
func (l *Ledger) Reader(ctx context.Context) Querier { return reader{ctx: ctx, db: l.readers} }

// Close finishes the writes that have been accepted, and releases the lock.
func (l *Ledger) Close() (err error) {
	l.closing.Do(func() {
		if l.writer != nil {
			err = l.writer.stop()
		}
		for _, db := range []*sql.DB{l.readers, l.pool} {
			if db != nil {
				err = errors.Join(err, db.Close())
			}
		}
		if l.lock != nil {
			err = errors.Join(err, l.lock.Close())
		}
	})
	return err
}

// WriteFor is Write on behalf of a caller, whose credential is checked again inside the transaction.
func (l *Ledger) WriteFor(caller *access.Caller, change func(tx *Tx) error) error {
	return l.Write(func(tx *Tx) error {
		if caller.Revoked() {
			return fault.ErrRevoked
		}
		tx.Caller = caller
		return change(tx)
	})
}
