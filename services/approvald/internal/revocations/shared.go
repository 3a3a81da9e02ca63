package revocations

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"

	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// OpenShared is Open for a ledger in PostgreSQL. No one machine sees every revocation there, so the lines are kept
// in the database, for the file that a restore or a move makes of them. A database that has itself gone back in time,
// as begin reports, has lost them too, and is held.
func OpenShared(ctx context.Context, l *ledger.Ledger, j *journal.Journal, begin func(*ledger.Tx) (wentBack bool, _ error)) (*Log, error) {
	g := &Log{ledger: l, journal: j}
	err := l.Write(func(tx *ledger.Tx) error {
		at, err := store.ReadRevocationPlace(tx)
		if err != nil {
			return err
		}
		wentBack, err := begin(tx)
		if err != nil {
			return err
		}
		if wentBack {
			if err := g.hold(tx, &at); err != nil {
				return err
			}
		}
		if at.FileID == "" {
			at.FileID = rand.Text()
			if at.Applied, err = store.AppendRevocationLine(tx, header(at.FileID)); err != nil {
				return err
			}
		}
		if err := store.RecordRevocationsInTable(tx); err != nil {
			return err
		}
		return store.SaveRevocationPlace(tx, at)
	})
	if err != nil {
		return nil, err
	}
	return g, g.loadHold(ctx)
}

// CopyTo gives a ledger in PostgreSQL the lines of the file.
func (g *Log) CopyTo(tx *ledger.Tx) error {
	if _, err := store.AppendRevocationLine(tx, header(g.file.id)); err != nil {
		return err
	}
	return g.file.read(func(e entry) error {
		_, err := store.AppendRevocationLine(tx, e.text)
		return err
	})
}

// WriteFile writes the lines that a ledger in PostgreSQL keeps, as the file of a SQLite one.
func WriteFile(to io.Writer, q ledger.Querier) error {
	lines := bufio.NewWriter(to)
	err := store.EachRevocationLine(q, func(line string) error {
		_, err := lines.WriteString(line + "\n")
		return err
	})
	if err != nil {
		return err
	}
	return lines.Flush()
}
