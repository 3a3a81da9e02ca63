package revocations

import (
	"context"
	"fmt"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// Held reports whether the ledger's credentials and grants wait for Confirm.
func (g *Log) Held() bool { return g.held.Load() }

func (g *Log) hold(tx *ledger.Tx, at *store.RevocationPlace) error {
	at.HeldSince = tx.Now
	return g.journal.Append(tx, journal.Entry{Type: journal.ServiceHeld, Subject: journal.Service, Summary: "nothing tells all that was revoked since this ledger was saved"})
}

func (g *Log) loadHold(ctx context.Context) error {
	at, err := store.ReadRevocationPlace(g.ledger.Reader(ctx))
	g.held.Store(at.HeldSince != 0)
	return err
}

// Unconfirmed lists what Confirm would put back in force.
func (g *Log) Unconfirmed(ctx context.Context) ([]*pb.RestoredAccess, error) {
	if !g.Held() {
		return nil, nil
	}
	return store.UnconfirmedAccess(g.ledger.Reader(ctx), g.ledger.Clock())
}

// Confirm ends the hold.
func (g *Log) Confirm(tx *ledger.Tx) error {
	waiting, err := store.UnconfirmedAccess(tx, tx.Clock)
	if err != nil {
		return err
	}
	wasHeld, err := store.ConfirmRestore(tx)
	if !wasHeld {
		return err
	}
	tx.OnCommit(func() { g.held.Store(false) })
	return g.journal.Append(tx, journal.Entry{
		Type: journal.ServiceConfirmed, Subject: journal.Service, Summary: fmt.Sprintf("restored credentials and grants put in force: %d", len(waiting)),
	})
}
