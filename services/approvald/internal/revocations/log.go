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

	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Log is the open file.
type Log struct {
	// Repeated is how many entries the ledger had yet to hear of at the start.
	Repeated int

	ledger *ledger.Ledger
	file   file
	held   atomic.Bool
	// generated names the generated tokens that had ever been revoked here, by the start.
	generated []string
}

// place is the ledger's row: which file it follows, and how far.
type place struct {
	id        string
	applied   int64
	heldSince timestamp.Millis
}

func readPlace(q ledger.Querier) (place, error) {
	return ledger.One(q, func(row ledger.Row) (p place, err error) {
		err = row.Scan(&p.id, &p.applied, &p.heldSince)
		return p, err
	}, `SELECT log_id, applied_bytes, held_since_ms FROM revocation_log`)
}

// vouchesFor reports whether the file has every revocation since the ledger was at p.
func (f *file) vouchesFor(p place) bool { return p.id != "" && p.id == f.id && p.applied <= f.written }

// Open brings the ledger in step with the file at path, and records revocations from then on.
// Call it before anything is read from the ledger into memory.
func Open(ctx context.Context, l *ledger.Ledger, path string) (_ *Log, err error) {
	_, err = os.Stat(path)
	missing := errors.Is(err, fs.ErrNotExist)
	g := &Log{ledger: l}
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
	if err := l.DefineFunction(recordFunction, g.record); err != nil {
		return nil, err
	}
	if err := l.Write(func(tx *ledger.Tx) error { return g.catchUp(tx, missing) }); err != nil {
		return nil, err
	}
	at, err := readPlace(l.Reader(ctx))
	g.held.Store(at.heldSince != 0)
	return g, err
}

func (g *Log) catchUp(tx *ledger.Tx, fileIsNew bool) error {
	at, err := readPlace(tx)
	if err != nil {
		return err
	}
	if err := g.file.read(g.noteGenerated); err != nil {
		return err
	}
	vouched := g.file.vouchesFor(at)
	if !vouched {
		at.applied = 0
	}
	if err := g.repeat(tx, at.applied); err != nil {
		return err
	}
	// With neither a file nor a place in one, this is the first start or an upgrade.
	if !vouched && (at.id != "" || !fileIsNew) {
		at.heldSince = tx.Now
	}
	if g.file.id == "" {
		g.file.id = rand.Text()
		g.add(tx, fmt.Sprintf(`{"id":%q}`, g.file.id))
	}
	for _, k := range kinds {
		if !vouched && k.already != "" {
			if _, err := ledger.All(tx, ledger.Column[int64], fmt.Sprintf(`SELECT %s FROM %s AS NEW WHERE %s`, k.call(), k.table, k.already)); err != nil {
				return err
			}
		}
		if _, err := tx.Exec(k.trigger()); err != nil {
			return err
		}
	}
	_, err = tx.Exec(`REPLACE INTO revocation_log VALUES (1, ?, ?, ?)`, g.file.id, g.file.length(), at.heldSince)
	return err
}

// repeat applies the entries that lie beyond an offset.
func (g *Log) repeat(tx *ledger.Tx, beyond int64) error {
	g.Repeated = 0
	return g.file.read(func(e entry) error {
		if e.end <= beyond {
			return nil
		}
		g.Repeated++
		for _, statement := range e.repeat {
			if _, err := tx.Exec(statement, e.text); err != nil {
				return err
			}
		}
		return nil
	})
}

func (g *Log) record(tx *ledger.Tx, line string) int64 {
	if k, _ := kindOf([]byte(line)); !k.routine {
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
func (g *Log) Close() error { return g.file.Close() }

// WouldHold reports whether a start on this ledger, of any format, and the file at path would be held.
func WouldHold(q ledger.Querier, path string) (bool, error) {
	follows, err := ledger.One(q, ledger.Column[bool], `SELECT 1 FROM sqlite_schema WHERE name = 'revocation_log'`)
	if !follows {
		return true, err
	}
	at, err := readPlace(q)
	if err != nil {
		return true, err
	}
	var f file
	if f.File, err = os.Open(path); errors.Is(err, fs.ErrNotExist) {
		return true, nil
	} else if err != nil {
		return true, err
	}
	defer f.Close()
	err = f.read(func(entry) error { return nil })
	return at.heldSince != 0 || !f.vouchesFor(at), err
}
