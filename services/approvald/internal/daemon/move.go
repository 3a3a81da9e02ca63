package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/revocations"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// ErrNoLedger is a database that holds no ledger in use.
var ErrNoLedger = errors.New("the database holds no ledger in use; check APPROVALD_DATABASE_URL")

// openStopped opens the database unless an approvald is active on it, and reports whether it holds a ledger in use.
func openStopped(ctx context.Context, options Options) (_ *ledger.Ledger, inUse bool, _ error) {
	if options.Database == nil {
		return nil, false, SettingsError{errors.New("set APPROVALD_DATABASE_URL, or APPROVALD_DATABASE_URL_FILE, to the PostgreSQL database")}
	}
	refuse := func(ledger.Standby) error { return errors.New("an approvald is running on it; stop all of them first") }
	l, err := options.Database.Open(ctx, options.State.Ledger(), refuse, options.Now)
	if err != nil {
		return nil, false, err
	}
	known, err := store.KeyFingerprint(l.Reader(ctx))
	moved, err2 := store.IsMoved(l.Reader(ctx))
	if err := errors.Join(err, err2); err != nil {
		return nil, false, errors.Join(err, l.Close())
	}
	return l, known != nil && !moved, nil
}

// MoveToPostgres copies the state directory's ledger into the database, and returns where it has put the file aside.
func MoveToPostgres(ctx context.Context, options Options) (aside string, _ error) {
	switch {
	case exists(options.State.Ledger()):
	case options.State.UsesDatabase():
		return "", fmt.Errorf("the ledger of %s is in PostgreSQL already", options.State)
	default:
		return "", fmt.Errorf("there is no %s to copy; check APPROVALD_STATE_DIR", options.State.Ledger())
	}
	target, inUse, err := openStopped(ctx, options)
	if err != nil {
		return "", err
	}
	defer target.Close()
	if inUse {
		return "", fmt.Errorf("%s holds a ledger already; choose an empty database, or if that ledger is the current one, move %s aside", options.Database, options.State.Ledger())
	}
	source, err := ledger.Open(options.State.Ledger(), options.Now)
	if err != nil {
		return "", err
	}
	// Opening it as a start would brings it in step with the file of revocations.
	d := newDaemon(source, options)
	d.Database = nil
	defer d.Close()
	epoch, err := d.openState()
	if err != nil {
		return "", err
	}
	if err := d.noteMove("PostgreSQL"); err != nil {
		return "", err
	}
	err = target.Write(func(tx *ledger.Tx) error {
		if err := tx.Import(source.Reader(ctx)); err != nil {
			return err
		}
		return errors.Join(d.revocations.CopyTo(tx), store.SetMoved(tx, false))
	})
	if err != nil {
		return "", withNextStep(err)
	}
	if err := errors.Join(options.noteActive(epoch), d.Close()); err != nil {
		return "", err
	}
	return moveAside(options, options.State.Revocations(), options.State.Ledger())
}

// MoveToSQLite copies the database's ledger into the state directory, and marks the database as no longer in use.
func MoveToSQLite(ctx context.Context, options Options) error {
	if exists(options.State.Ledger()) {
		return fmt.Errorf("there is a ledger in %s already; if the one in the database is current, move that file aside", options.State.Ledger())
	}
	source, inUse, err := openStopped(ctx, options)
	if err != nil {
		return err
	}
	d := newDaemon(source, options)
	defer d.Close()
	if !inUse {
		return ErrNoLedger
	}
	// The next start takes this machine's token files as they are.
	if err := options.checkTakeover(source.Reader(ctx)); err != nil {
		return err
	}
	if _, err := d.openState(); err != nil {
		return err
	}
	if err := d.noteMove("SQLite"); err != nil {
		return err
	}
	snapshot, err := source.Snapshot(ctx)
	if err != nil {
		return withNextStep(err)
	}
	defer snapshot.Close()
	if err := writeWhole(options.State.Revocations(), func(to io.Writer) error { return revocations.WriteFile(to, source.Reader(ctx)) }); err != nil {
		return err
	}
	err = writeWhole(options.State.Ledger(), func(to io.Writer) error {
		_, err := io.Copy(to, snapshot)
		return err
	})
	if err != nil {
		return err
	}
	if err := source.Write(func(tx *ledger.Tx) error { return store.SetMoved(tx, true) }); err != nil {
		return withNextStep(err)
	}
	return os.Remove(options.State.DatabaseNote())
}

func (d *Daemon) noteMove(to string) error {
	return d.ledger.Write(func(tx *ledger.Tx) error {
		return d.journal.Append(tx, journal.Entry{Type: journal.ServiceMoved, Subject: journal.Service, Summary: "the ledger is copied to " + to})
	})
}

func writeWhole(path string, write func(io.Writer) error) error {
	file, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o600), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // It does nothing once the file is in place.
	if err := write(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

func moveAside(options Options, paths ...string) (string, error) {
	aside := options.State.Path("moved-" + time.Now().UTC().Format("20060102T150405.000Z"))
	if err := os.Mkdir(aside, 0o700); err != nil {
		return "", err
	}
	for _, path := range paths {
		if err := os.Rename(path, filepath.Join(aside, filepath.Base(path))); err != nil {
			return "", err
		}
	}
	return aside, nil
}
