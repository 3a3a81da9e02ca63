package daemon

import (
	"errors"
	"fmt"
	"os"
	"reflect"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/tokens"
)

// Reload reads the configuration, the certificates and the token files again. If any is bad, nothing changes.
func (d *Daemon) Reload() error {
	next, err := d.loadConfig()
	if err != nil {
		return err
	}
	certificates, err := d.TLS.load()
	if err != nil {
		return err
	}
	builtIns, err := tokens.ReadBuiltIns(d.State, next.Channels)
	if err != nil {
		return err
	}
	was := d.config.Load()
	var revoked []string
	err = d.ledger.Write(func(tx *ledger.Tx) error {
		tx.UseReserve() // it may take a right away
		outline, err := outlineInForce(tx)
		if err != nil {
			return err
		}
		if revoked, err = d.tokens.Sync(tx, builtIns, outline.Channels); err != nil {
			return err
		}
		if !reflect.DeepEqual(outline, next.Outline()) {
			if _, err := tx.Exec(`REPLACE INTO config_in_force VALUES (1, ?)`, ledger.JSON(new(next.Outline()))); err != nil {
				return err
			}
		}
		return d.enforce(tx, was, next)
	})
	if err != nil {
		return err
	}
	for _, name := range revoked {
		d.Log.Warn("a generated token has been revoked; delete its file and reload to get a new one", zap.String("token", name))
	}
	d.certificates.Store(certificates)
	if !reflect.DeepEqual(was.Routes, next.Routes) || !reflect.DeepEqual(was.Reviewers, next.Reviewers) {
		d.hub.Resync(func(string) bool { return true })
	}
	return nil
}

// enforce puts a configuration in force inside a transaction, so that every verdict comes wholly before or after it.
func (d *Daemon) enforce(tx *ledger.Tx, was, next *config.Config) error {
	before := d.reviewers.Roster()
	d.use(next)
	tx.OnRollback(func() { d.use(was) })
	after := d.reviewers.Roster()
	return errors.Join(d.grants.Review(tx, next, after), d.approvals.Reconsider(tx, before, after))
}

func (d *Daemon) use(c *config.Config) {
	d.reviewers.Configure(c.Reviewers)
	d.config.Store(c)
}

// loadConfig judges the file against the one last in force, be that in an earlier run.
func (d *Daemon) loadConfig() (*config.Config, error) {
	path := d.State.Config()
	// A file that was asked for by name must exist, or a typo would silently drop every reviewer list.
	if _, err := os.Stat(path); err != nil && os.Getenv("APPROVALD_CONFIG") != "" {
		return nil, fmt.Errorf("APPROVALD_CONFIG: %w", err)
	}
	outline, err := outlineInForce(d.ledger.Reader(d.running))
	if err != nil {
		return nil, err
	}
	return config.LoadAfter(path, outline)
}

func outlineInForce(q ledger.Querier) (config.Outline, error) {
	return ledger.One(q, func(row ledger.Row) (outline config.Outline, err error) {
		err = row.Scan(ledger.JSON(&outline))
		return outline, err
	}, `SELECT outline_json FROM config_in_force`)
}

// wireRevocations makes whatever rests on a token, a device or a person end with it.
func (d *Daemon) wireRevocations() {
	d.tokens.OnEnd = d.approvals.EndRequester
	d.devices.OnRevoke = func(tx *ledger.Tx, deviceID string) error {
		return errors.Join(d.grants.EndMadeWith(tx, access.DeviceKey(deviceID)), d.approvals.EndRequester(tx, access.Requester{DeviceID: deviceID}))
	}
	d.reviewers.OnForget = func(tx *ledger.Tx) error { return d.grants.Review(tx, d.config.Load(), d.reviewers.Roster()) }
	d.reviewers.OnRemoved = func(tx *ledger.Tx, before access.Roster) error {
		return d.approvals.Reconsider(tx, before, d.reviewers.Roster())
	}
}
