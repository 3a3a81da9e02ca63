package ledger

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/mattn/go-sqlite3"
)

const (
	// With an explicit busy timeout, a ledger that another program has locked gives an error instead of a hang.
	// Only the writer's goroutine uses its connection, so SQLite need not lock it. A commit often walks the whole
	// page cache, so a larger one costs more than it saves.
	writerSettings = "_journal_mode=WAL&_synchronous=FULL&_foreign_keys=on&_busy_timeout=5000&_cache_size=-4000&_mutex=no"
	readerSettings = "_query_only=on&_busy_timeout=5000&_stmt_cache_size=32"
)

// sqliteFile is the engine of a ledger in one file.
type sqliteFile struct {
	path    string
	lock    *os.File
	readers *sql.DB
	// pool holds the writer's connection, and one for a checkpoint.
	pool         *sql.DB
	snapshotting sync.Mutex
}

// Open locks the SQLite ledger at path, creating it if need be, checks it and migrates it.
func Open(path string, now func() time.Time) (*Ledger, error) {
	f := &sqliteFile{path: path}
	space := &reserve{path: filepath.Join(filepath.Dir(path), reserveName), checkpoint: f.checkpoint}
	s, version, err := f.open(space)
	if err != nil {
		return nil, errors.Join(describe(path, err), f.close())
	}
	l := start(f, s, space, now)
	if err := l.Write(func(tx *Tx) error { return migrate(tx, sqliteFormat, version) }); err != nil {
		return nil, errors.Join(describe(path, err), l.Close())
	}
	return l, nil
}

func (f *sqliteFile) open(space *reserve) (_ *sqliteSession, version int, err error) {
	if f.lock, err = lock(f.path); err != nil {
		return nil, 0, err
	}
	removeSnapshot(f.path + snapshotSuffix)
	// SQLite would create the file readable by all, and gives its journals the same mode.
	file, err := os.OpenFile(f.path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, 0, err
	}
	if err := file.Close(); err != nil {
		return nil, 0, err
	}
	if f.readers, err = sql.Open("sqlite3", dataSource(f.path, readerSettings)); err != nil {
		return nil, 0, err
	}
	f.readers.SetMaxOpenConns(maxReaders)
	f.readers.SetMaxIdleConns(maxReaders)
	// A file that is refused must be left as it was, so look before the writer's settings touch it.
	look := func() (err error) {
		version, err = inspect(f.readers)
		return err
	}
	// Even to read, SQLite has to make the journal's index.
	if err = look(); isFull(err) {
		err = space.makeRoom(look)
	}
	if err != nil {
		return nil, 0, err
	}
	if f.pool, err = sql.Open("sqlite3", dataSource(f.path, writerSettings)); err != nil {
		return nil, 0, err
	}
	s, err := openSQLiteSession(f.pool)
	return s, version, err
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

// checkpoint lets SQLite reuse its journal's space. If there is no room for one, the next write says so.
func (f *sqliteFile) checkpoint() {
	if f.pool != nil {
		_, _ = f.pool.Exec(`PRAGMA wal_checkpoint(PASSIVE)`)
	}
}

func (f *sqliteFile) reader(ctx context.Context) Querier { return sqliteReader{ctx, f.readers} }
func (f *sqliteFile) active() context.Context            { return context.Background() }
func (f *sqliteFile) leased() bool                       { return true }

func (f *sqliteFile) close() (err error) {
	for _, db := range []*sql.DB{f.readers, f.pool} {
		if db != nil {
			err = errors.Join(err, db.Close())
		}
	}
	if f.lock != nil {
		err = errors.Join(err, f.lock.Close())
	}
	return err
}

type sqliteReader struct {
	ctx context.Context
	db  *sql.DB
}

func (r sqliteReader) Each(visit func(Row) error, query string, args ...any) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	// The driver would start a goroutine for every row of a query that can be cancelled.
	rows, err := r.db.QueryContext(context.WithoutCancel(r.ctx), query, args...)
	if err != nil {
		return err
	}
	return eachRow(rows, visit)
}

func eachRow(rows *sql.Rows, visit func(Row) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return errors.Join(rows.Err(), rows.Close())
}

// DefineFunction gives the SQL of a SQLite ledger's writer a function of one text, which is told the change that calls it.
// Call it before the ledger is shared.
func (l *Ledger) DefineFunction(name string, function func(tx *Tx, argument string) int64) error {
	return l.writer.session.(*sqliteSession).conn.Raw(func(conn any) error {
		return conn.(*sqlite3.SQLiteConn).RegisterFunc(name, func(argument string) int64 { return function(l.writer.current, argument) }, false)
	})
}
