package daemon

import (
	"bytes"
	"fmt"
	"os"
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
	if err := os.MkdirAll(string(d.State), 0o700); err != nil {
		return 0, fmt.Errorf("cannot make the state directory (%w); set APPROVALD_STATE_DIR to one that this user can write", err)
	}
	if d.ledger, err = ledger.Open(d.State.Ledger(), d.Now); err != nil {
		return 0, err
	}
	d.closers = append(d.closers, d.ledger.Close)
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
	// In a ledger that has gone back in time, a durable request may since have been denied, and its allow spent.
	begin := func(tx *ledger.Tx, restored bool) error {
		if restored {
			return d.journal.BeginRestored(tx, started, store.EndDurability)
		}
		return d.journal.Begin(tx, started, store.EndDurability)
	}
	if d.revocations, err = revocations.Open(d.running, d.ledger, d.journal, d.State.Revocations(), begin); err != nil {
		return err
	}
	d.closers = slices.Insert(d.closers, 0, d.revocations.Close)
	// Catching up may have undone enrolments.
	return d.directory.Load(d.ledger.Reader(d.running))
}

// beginEpoch also loads the key. With the wrong one every token would just look unknown, so that is refused by name.
func (d *Daemon) beginEpoch() (epoch int64, err error) {
	known, err := store.KeyFingerprint(d.ledger.Reader(d.running))
	if err != nil {
		return 0, err
	}
	if known == nil && d.wasInUse() {
		return 0, SettingsError{fmt.Errorf("%s has been deleted or emptied, and with a new one revoked tokens would work again; "+
			"restore a backup with `approvalctl restore --replace FILE`, or to start afresh remove %s, %s, %s and every generated token file, as in %s",
			d.State.Ledger(), d.State.Key(), d.State.Revocations(), d.State.Path(journalHead), d.State.Path("tokens"))}
	}
	var secret string
	if known == nil {
		secret, err = keyring.SecretFile(d.State.Key(), "")
	} else {
		secret, err = settings.ReadSecret(d.State.Key())
	}
	if err != nil {
		return 0, fmt.Errorf("cannot read the ledger's key (%w); restore it from the same backup as the ledger", err)
	}
	d.key, d.keySecret = keyring.New(secret), secret
	fingerprint := d.key.Digest("fingerprint")
	if known != nil && !bytes.Equal(known, fingerprint[:]) {
		return 0, fmt.Errorf("%s is not the key of this ledger; restore both from the same backup", d.State.Key())
	}
	err = d.ledger.Write(func(tx *ledger.Tx) error {
		epoch, err = store.BeginEpoch(tx, fingerprint[:])
		return err
	})
	return epoch, withNextStep(err)
}

// wasInUse looks for the files that a start makes only once the ledger holds its first epoch.
func (d *Daemon) wasInUse() bool {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	return exists(d.State.Revocations()) || exists(d.State.Key()) && exists(d.State.TokenFile("admin"))
}

func withNextStep(err error) error {
	if failure := ledger.AsFault(err); failure != nil {
		return fmt.Errorf("%w. %s", failure, failure.NextStep)
	}
	return err
}
