package daemon

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/version"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/reviewers"
	"github.com/approvald/approvald/services/approvald/internal/revocations"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timers"
	"github.com/approvald/approvald/services/approvald/internal/tokens"
)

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
	if d.revocations, err = revocations.Open(d.running, d.ledger, d.State.Revocations()); err != nil {
		return 0, withNextStep(err)
	}
	// Ahead of the ledger's closer in the list, so that it runs after it.
	d.closers = slices.Insert(d.closers, 0, d.revocations.Close)
	if d.reviewers, err = reviewers.Open(d.running, d.ledger, d.key); err != nil {
		return 0, err
	}
	if err := d.openJournal(epoch); err != nil {
		return 0, withNextStep(err)
	}
	d.grants = grants.New(d.ledger, d.journal, d.key, d.reviewers)
	d.tokens, err = tokens.Open(d.running, d.ledger, d.key, d.grants)
	return epoch, err
}

func (d *Daemon) openJournal(epoch int64) (err error) {
	if d.journal, err = journal.Open(d.running, d.ledger, d.key, d.reviewers, d.State.Path("journal-head")); err != nil {
		return err
	}
	d.closers = slices.Insert(d.closers, 0, d.journal.Close)
	started := journal.Entry{Type: journal.ServiceStarted, Subject: "approvald", Details: journal.Details{"version": version.String(), "epoch": strconv.FormatInt(epoch, 10)}}
	// In a ledger that has gone back in time, a durable request may since have been denied, and its allow spent.
	return d.ledger.Write(func(tx *ledger.Tx) error { return d.journal.Begin(tx, started, store.EndDurability) })
}

// beginEpoch also loads the key. With the wrong one every token would just look unknown, so that is refused by name.
func (d *Daemon) beginEpoch() (epoch int64, err error) {
	known, err := ledger.One(d.ledger.Reader(d.running), ledger.Column[[]byte], `SELECT key_fingerprint FROM runtime_epochs ORDER BY epoch DESC LIMIT 1`)
	if err != nil {
		return 0, err
	}
	if known == nil && d.wasInUse() {
		return 0, SettingsError{fmt.Errorf("%s has been deleted or emptied, and with a new one revoked tokens would work again; "+
			"restore a backup with `approvalctl restore --replace FILE`, or to start afresh remove %s, %s and every generated token file, as in %s",
			d.State.Ledger(), d.State.Key(), d.State.Revocations(), d.State.Path("tokens"))}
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
		if _, err := tx.Exec(`DELETE FROM runtime_epochs`); err != nil {
			return err
		}
		epoch, err = ledger.One(tx, ledger.Column[int64], `INSERT INTO runtime_epochs (started_at_ms, key_fingerprint) VALUES (?, ?) RETURNING epoch`, tx.Now, fingerprint[:])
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
