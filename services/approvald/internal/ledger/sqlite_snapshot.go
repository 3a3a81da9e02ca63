package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/mattn/go-sqlite3"

	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const (
	snapshotSuffix = ".snapshot"
	// spareBytes stay free beside a snapshot, so that taking one does not fill the disk under the writer.
	spareBytes = 64 << 20
)

func (f *sqliteFile) snapshot(ctx context.Context) (*os.File, error) {
	f.snapshotting.Lock()
	defer f.snapshotting.Unlock()
	if err := f.checkRoom(ctx); err != nil {
		return nil, err
	}
	// The file is made here for its mode. SQLite accepts one that is empty.
	path := f.path + snapshotSuffix
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	defer removeSnapshot(path)
	if err := copyChecked(ctx, f.path, path); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// removeSnapshot also clears up after a crash in the middle of one.
func removeSnapshot(path string) {
	for _, suffix := range []string{"", "-journal", "-wal", "-shm", ".lock"} {
		os.Remove(path + suffix)
	}
}

// emptyJournal moves all that has been committed into the file itself.
func (f *sqliteFile) emptyJournal() error {
	_, err := f.pool.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
	return err
}

func (f *sqliteFile) checkRoom(ctx context.Context) error {
	used, err := One(f.reader(ctx), Column[uint64], `SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size`)
	if err != nil {
		return err
	}
	var disk syscall.Statfs_t
	if err := syscall.Statfs(filepath.Dir(f.path), &disk); err != nil {
		return err
	}
	if needed := used + spareBytes; disk.Bavail*uint64(disk.Bsize) < needed {
		return fault.New(fault.Storage, fmt.Sprintf("a backup needs %d MiB free beside the ledger", needed>>20), "Free some space on its disk, then try again.")
	}
	return nil
}

func copyChecked(ctx context.Context, from, to string) error {
	// The pooled readers may not write even another file. The copy is temporary, so it is not synced.
	source, err := sql.Open("sqlite3", dataSource(from, "mode=ro&_busy_timeout=5000&_synchronous=OFF"))
	if err != nil {
		return err
	}
	defer source.Close()
	if _, err := source.ExecContext(ctx, `VACUUM INTO ?`, to); err != nil {
		return err
	}
	return checkIntegrity(ctx, to)
}

func checkIntegrity(ctx context.Context, path string) error {
	copied, err := sql.Open("sqlite3", dataSource(path, "immutable=1"))
	if err != nil {
		return err
	}
	defer copied.Close()
	var verdict string
	if err := copied.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return sqlite3.Error{Code: sqlite3.ErrCorrupt}
	}
	return nil
}
