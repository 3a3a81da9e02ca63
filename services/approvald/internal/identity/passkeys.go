package identity

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// RemovePasskey deletes a passkey, with its journal entry.
func (o Options) RemovePasskey(tx *ledger.Tx, passkey *store.Passkey) error {
	if err := store.DeletePasskey(tx, passkey.ID); err != nil {
		return err
	}
	return o.Journal.Append(tx, journal.Entry{
		Type: journal.PasskeyRemoved, Subject: passkey.ID, Summary: passkey.Name + ", of " + passkey.Person, Details: journal.Details{"person": passkey.Person},
	})
}

// RemovePasskeysOf deletes a person's passkeys, and their code for adding one. It is part of removing the person,
// whose journal entry is the caller's to append.
func (o Options) RemovePasskeysOf(tx *ledger.Tx, person string) (removed []*pb.Passkey, _ error) {
	passkeys, err := store.PasskeysOf(tx, person)
	if err != nil {
		return nil, err
	}
	for _, passkey := range passkeys {
		if err := o.RemovePasskey(tx, passkey); err != nil {
			return nil, err
		}
		removed = append(removed, passkey.Proto())
	}
	_, err = store.DeletePasskeyCodeOf(tx, person)
	return removed, err
}
