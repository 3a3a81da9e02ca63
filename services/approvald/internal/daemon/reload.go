package daemon

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"strings"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/signin"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/webhooks"
)

// Reload reads the configuration, the certificates and the token files again. If any is bad, nothing changes.
func (d *Daemon) Reload() error { return d.load(false) }

func (d *Daemon) load(starting bool) error {
	next, digests, err := d.loadConfig()
	if err != nil {
		return err
	}
	certificates, err := d.TLS.load()
	if err != nil {
		return err
	}
	builtIns, err := identity.ReadBuiltIns(d.State, d.TokenVariables, next.Channels)
	if err != nil {
		return err
	}
	receivers, err := webhooks.Read(next.Webhooks)
	if err != nil {
		return err
	}
	provider, err := signin.NewProvider(next.OIDC, d.Site)
	if err != nil {
		return err
	}
	was := d.config.Load()
	var revoked []string
	err = d.ledger.Write(func(tx *ledger.Tx) error {
		tx.UseReserve() // it may take a right away
		outline, err := store.ConfigOutline(tx)
		if err != nil {
			return err
		}
		if err := d.noteConfig(tx, outline, next, digests, starting); err != nil {
			return err
		}
		if revoked, err = d.tokens.Sync(tx, builtIns, outline.Channels); err != nil {
			return err
		}
		if err := d.webhooks.Configure(tx, receivers); err != nil {
			return err
		}
		if err := d.enforce(tx, was, next); err != nil {
			return err
		}
		return d.signIns.Configure(tx, provider)
	})
	if err != nil {
		return err
	}
	for _, name := range revoked {
		d.Log.Warn("a generated token has been revoked; delete its file and reload to get a new one", zap.String("token", name))
	}
	d.certificates.Store(certificates)
	if !reflect.DeepEqual(was.Routes, next.Routes) || !reflect.DeepEqual(was.Reviewers, next.Reviewers) || !reflect.DeepEqual(was.Groups, next.Groups) {
		d.hub.Resync(func(access.Identity) bool { return true })
	}
	return nil
}

// noteConfig stores which file is in force, with a journal entry. A start that finds it unchanged needs neither.
func (d *Daemon) noteConfig(tx *ledger.Tx, outline config.Outline, next *config.Config, digests config.Digests, starting bool) error {
	was, err := store.ConfigDigests(tx)
	if err != nil || starting && was.File == digests.File && reflect.DeepEqual(outline, next.Outline()) {
		return err
	}
	if err := store.SaveConfig(tx, next.Outline(), digests); err != nil {
		return err
	}
	changed := sanitize.Line(strings.Join(digests.ChangedSince(was), ", "))
	entry := journal.Entry{
		Type: journal.ServiceReloaded, Subject: journal.Service, Summary: "changed: " + cmp.Or(changed, "no section of the configuration"),
		Details: journal.Details{"changed": changed, "file_sha256": digests.File, "on": "reload"},
	}
	if starting {
		entry.Details["on"] = "start"
	}
	return d.journal.Append(tx, entry)
}

// enforce puts a configuration in force inside a transaction, so that every verdict comes wholly before or after it.
func (d *Daemon) enforce(tx *ledger.Tx, was, next *config.Config) error {
	before := d.directory.Roster()
	d.use(next)
	tx.OnRollback(func() { d.use(was) })
	return d.cascade.Reconfigured(tx, next, before)
}

func (d *Daemon) use(c *config.Config) {
	d.directory.Configure(c.Reviewers)
	d.directory.ConfigureGroups(c.Groups)
	d.config.Store(c)
}

// loadConfig judges the file against the one last in force, be that in an earlier run.
func (d *Daemon) loadConfig() (*config.Config, config.Digests, error) {
	outline, err := store.ConfigOutline(d.ledger.Reader(d.running))
	if err != nil {
		return nil, config.Digests{}, err
	}
	next, digests, err := d.loadConfigAfter(outline)
	if err != nil {
		return nil, digests, err
	}
	return next, digests, identity.CheckAddresses(d.ledger.Reader(d.running), next.Reviewers)
}

func (o Options) loadConfigAfter(outline config.Outline) (*config.Config, config.Digests, error) {
	path := o.Shared.ConfigPath(o.State)
	// A file that was asked for by name must exist, or a typo would silently drop every reviewer list.
	if _, err := os.Stat(path); err != nil && o.ConfigRequired {
		return nil, config.Digests{}, fmt.Errorf("APPROVALD_CONFIG: %w", err)
	}
	next, digests, err := config.LoadWithDigests(path)
	if err != nil {
		return nil, digests, err
	}
	return next, digests, next.Follows(path, outline)
}
