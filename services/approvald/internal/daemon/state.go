package daemon

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/version"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/revocations"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timers"
)

const journalHead = "journal-head"

// openState opens what the state directory holds, and returns the new epoch.
func (d *Daemon) openState() (epoch int64, err error) {
	if epoch, err = d.beginEpoch(); err != nil {
		return 0, err
	}
	if err := timers.ResumeClock(d.running, d.ledger, d.Log); err != nil {
		return 0, withNextStep(err)
	}
	if d.directory, err = identity.OpenDirectory(d.ledger.Reader(d.running)); err != nil {
		return 0, err
	}
	return epoch, withNextStep(d.openRecords(epoch))
}

// openRecords opens the two records that outlast a restore: the journal's head, and the file of revocations.
func (d *Daemon) openRecords(epoch int64) (err error) {
	if d.journal, err = journal.Open(d.running, d.ledger, d.key, d.directory, d.State.Path(journalHead)); err != nil {
		return err
	}
	// Ahead of the ledger's closer in the list, so that they run after it.
	d.closers = slices.Insert(d.closers, 0, d.journal.Close)
	started := journal.Entry{Type: journal.ServiceStarted, Subject: journal.Service, Details: journal.Details{"version": version.String(), "epoch": strconv.FormatInt(epoch, 10)}}
	begin := func(tx *ledger.Tx, restored bool) error {
		if restored {
			return d.journal.BeginRestored(tx, started, distrustLostTime)
		}
		return d.journal.Begin(tx, started, distrustLostTime)
	}
	if d.Database == nil {
		d.revocations, err = revocations.Open(d.running, d.ledger, d.journal, d.State.Revocations(), begin)
	} else {
		d.revocations, err = revocations.OpenShared(d.running, d.ledger, d.journal, func(tx *ledger.Tx) (bool, error) {
			return d.journal.BeginShared(tx, started, distrustLostTime)
		})
	}
	if err != nil {
		return err
	}
	d.closers = slices.Insert(d.closers, 0, d.revocations.Close)
	// Catching up may have undone enrolments.
	return d.directory.Load(d.ledger.Reader(d.running))
}

// beginEpoch also loads the key.
func (d *Daemon) beginEpoch() (epoch int64, err error) {
	known, err := store.KeyFingerprint(d.ledger.Reader(d.running))
	if err != nil {
		return 0, err
	}
	if d.Database != nil {
		moved, err := store.IsMoved(d.ledger.Reader(d.running))
		if moved || err != nil {
			return 0, cmp.Or(err, error(errMoved))
		}
	}
	if d.key, d.keySecret, err = d.loadKey(known); err != nil {
		return 0, err
	}
	err = d.ledger.Write(func(tx *ledger.Tx) error {
		epoch, err = store.BeginEpoch(tx, fingerprintOf(d.key))
		return err
	})
	if err != nil || d.Database == nil {
		return epoch, withNextStep(err)
	}
	return epoch, d.noteActive(epoch)
}

func fingerprintOf(key *keyring.Key) []byte {
	digest := key.Digest("fingerprint")
	return digest[:]
}

// loadKey reads the key with the known fingerprint, or makes one for a new ledger.
// With the wrong one every token would just look unknown, so that is refused by name.
func (o Options) loadKey(known []byte) (_ *keyring.Key, secret string, err error) {
	ledgerName, remedy := o.State.Ledger(), "restore it from the same backup as the ledger"
	if o.Database != nil {
		ledgerName, remedy = "the ledger in "+o.Database.String(), "copy key and tokens/ from the state directory of another approvald on this database, or take key out of a backup with tar"
	}
	switch {
	case known != nil:
		secret, err = settings.ReadSecret(o.State.Key())
	case o.wasInUse():
		return nil, "", SettingsError{fmt.Errorf("%s has been deleted or emptied, and with a new one revoked tokens would work again; "+
			"restore a backup with `approvalctl restore --replace FILE`, or to start afresh remove %s, %s, %s and every generated token file, as in %s",
			ledgerName, o.State.Key(), o.State.Revocations(), o.State.Path(journalHead), o.State.Path("tokens"))}
	default:
		secret, err = keyring.SecretFile(o.State.Key(), "")
	}
	if err != nil {
		return nil, "", fmt.Errorf("cannot read the ledger's key (%w); %s", err, remedy)
	}
	key := keyring.New(secret)
	if known != nil && !bytes.Equal(known, fingerprintOf(key)) {
		return nil, "", fmt.Errorf("%s is not the key of this ledger; %s", o.State.Key(), remedy)
	}
	return key, secret, nil
}

// wasInUse looks for the files that a start makes only once the ledger holds its first epoch.
func (o Options) wasInUse() bool {
	return exists(o.State.Revocations()) || exists(o.State.Key()) && exists(o.State.TokenFile("admin"))
}

func withNextStep(err error) error {
	if failure := ledger.AsFault(err); failure != nil {
		return fmt.Errorf("%w. %s", failure, failure.NextStep)
	}
	return err
}
