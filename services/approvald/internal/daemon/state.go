package daemon

import (
	"bytes"
	"fmt"
	"os"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/reviewers"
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
	if d.tokens, err = tokens.Open(d.running, d.ledger, d.key); err != nil {
		return 0, err
	}
	d.reviewers, err = reviewers.Open(d.running, d.ledger, d.key)
	return epoch, err
}

// beginEpoch also loads the key. With the wrong one every token would just look unknown, so that is refused by name.
func (d *Daemon) beginEpoch() (epoch int64, err error) {
	known, err := ledger.One(d.ledger.Reader(d.running), ledger.Column[[]byte], `SELECT key_fingerprint FROM runtime_epochs ORDER BY epoch DESC LIMIT 1`)
	if err != nil {
		return 0, err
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
	if failure := ledger.AsFault(err); failure != nil {
		err = fmt.Errorf("%w. %s", failure, failure.NextStep)
	}
	return epoch, err
}
