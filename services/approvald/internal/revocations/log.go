// Package revocations keeps every revocation in a file beside the ledger, on disk before the ledger's own commit.
// A ledger that has gone back in time, by a restore or a lost journal, catches up from that file at the start.
// One that the file cannot vouch for is held until an admin has confirmed who has access.
package revocations

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// Log is the open file.
type Log struct {
	// Repeated is how many entries the ledger had yet to hear of at the start.
	Repeated int

	ledger  *ledger.Ledger
	journal *journal.Journal
	file    file
	held    atomic.Bool
}

// Begin appends the first journal entry of a run. It is told if the ledger is known to be an older release's backup.
type Begin func(tx *ledger.Tx, restored bool) error

// vouchesFor reports whether the file has every revocation since the ledger was at p.
func (f *file) vouchesFor(p store.RevocationPlace) bool {
	return p.FileID != "" && p.FileID == f.id && p.Applied <= f.written
}

// Open brings the ledger in step with the file at path, and records revocations from then on.
// What has been read from the ledger into memory before must be read again.
func Open(ctx context.Context, l *ledger.Ledger, j *journal.Journal, path string, begin Begin) (_ *Log, err error) {
	_, err = os.Stat(path)
	missing := errors.Is(err, fs.ErrNotExist)
	g := &Log{ledger: l, journal: j}
	if g.file.File, err = os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600); err != nil {
		return nil, err
	}
	defer func() {
		if err == nil {
			return
		}
		g.file.Close()
		if missing { // or the next start would take it for the mark of a restore
			os.Remove(path)
		}
	}()
	if err := l.DefineFunction(store.RecordRevocationFunction, g.record); err != nil {
		return nil, err
	}
	if err := l.Write(func(tx *ledger.Tx) error { return g.catchUp(tx, missing, begin) }); err != nil {
		return nil, err
	}
	return g, g.loadHold(ctx)
}

func (g *Log) catchUp(tx *ledger.Tx, fileIsNew bool, begin Begin) error {
	at, err := store.ReadRevocationPlace(tx)
	if err != nil {
		return err
	}
	if err := g.file.read(func(entry) error { return nil }); err != nil {
		return err
	}
	// A restore leaves a file, if only an empty one. With neither a file nor a place in one, this is the first start or an upgrade.
	olderBackup, vouched := at.FileID == "" && !fileIsNew, g.file.vouchesFor(at)
	if err := begin(tx, olderBackup); err != nil {
		return err
	}
	if !vouched {
		at.Applied = 0
	}
	if err := g.repeat(tx, at.Applied); err != nil {
		return err
	}
	if olderBackup || !vouched && at.FileID != "" {
		if err := g.hold(tx, &at); err != nil {
			return err
		}
	}
	if g.file.id == "" {
		g.file.id = rand.Text()
		g.add(tx, header(g.file.id))
	}
	if !vouched {
		if err := store.RecordPastRevocations(tx); err != nil {
			return err
		}
	}
	if err := store.RecordRevocations(tx); err != nil {
		return err
	}
	return store.SaveRevocationPlace(tx, store.RevocationPlace{FileID: g.file.id, Applied: g.file.length(), HeldSince: at.HeldSince})
}

// repeat applies the entries that lie beyond an offset.
func (g *Log) repeat(tx *ledger.Tx, beyond int64) error {
	g.Repeated = 0
	err := g.file.read(func(e entry) error {
		if e.end <= beyond {
			return nil
		}
		g.Repeated++
		return e.kind.Repeat(tx, e.text)
	})
	if err != nil || g.Repeated == 0 {
		return err
	}
	return g.journal.Append(tx, journal.Entry{
		Type: journal.RevocationsReplayed, Subject: journal.Service, Summary: fmt.Sprintf("revocations applied again from their file: %d", g.Repeated),
	})
}

func (g *Log) record(tx *ledger.Tx, line string) int64 {
	if k, _ := kindOf([]byte(line)); !k.Routine {
		tx.UseReserve()
	}
	g.add(tx, line)
	return g.file.length()
}

func (g *Log) add(tx *ledger.Tx, line string) {
	before := g.file.length()
	g.file.add(line)
	tx.OnRollback(func() { g.file.cut(before) })
	tx.BeforeCommit(g.file.flush)
}

// Close closes the file. The ledger must take no more changes.
func (g *Log) Close() error {
	if g.file.File == nil {
		return nil
	}
	return g.file.Close()
}

// WouldHold reports whether a start on this ledger, of any format, and the file at path would be held.
func WouldHold(q ledger.Querier, path string) (bool, error) {
	follows, err := store.HasTable(q, "revocation_log")
	if !follows {
		return true, err
	}
	at, err := store.ReadRevocationPlace(q)
	if err != nil {
		return true, err
	}
	var f file
	f.File, err = os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	} else if err != nil {
		return true, err
	}
	defer f.Close()
	err = f.read(func(entry) error { return nil })
	return at.HeldSince != 0 || !f.vouchesFor(at), err
}
