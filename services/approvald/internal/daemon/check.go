package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/webhooks"
)

// Check judges the file at path as a start on the state directory would, and changes nothing.
func Check(ctx context.Context, options Options, path string) (*config.Config, []config.Warning, error) {
	loaded, err := config.Load(path)
	if err != nil {
		return nil, nil, err
	}
	// A user who may not read the token files can still check a draft.
	if _, err := identity.PeekBuiltIns(options.State, options.TokenVariables, loaded.Channels); err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil, nil, err
	}
	if _, err := webhooks.Read(loaded.Webhooks); err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil, nil, err
	}
	if loaded.OIDC != nil && loaded.OIDC.ClientSecretFile != "" {
		if _, err := settings.ReadSecret(loaded.OIDC.ClientSecretFile); err != nil && !errors.Is(err, fs.ErrPermission) {
			return nil, nil, fmt.Errorf("oidc.client_secret_file: %w", err)
		}
	}
	var outline config.Outline
	var holders []string
	known := config.Known{Agents: []string{identity.DefaultAgent}}
	look := func(q ledger.Querier) (err error) {
		if known, err = store.KnownNames(q, loaded); err != nil {
			return err
		}
		holders, err = options.passkeyHolders(q)
		if err != nil {
			return err
		}
		// A check before an upgrade meets a ledger that has not been migrated yet.
		kept := options.Database != nil
		if !kept {
			kept, err = store.HasTable(q, "config_in_force")
		}
		if kept {
			outline, err = store.ConfigOutline(q)
		}
		return err
	}
	nextStep := "Run the check as approvald's user."
	switch {
	case options.Database != nil:
		err, nextStep = options.Database.Inspect(ctx, look), ""
	case options.State.UsesDatabase():
		err, nextStep = errors.New("that is in PostgreSQL"), "Set APPROVALD_DATABASE_URL_FILE as approvald has it."
	default:
		err = ledger.Inspect(ctx, options.State.Ledger(), look)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return loaded, []config.Warning{{Message: "The file was not compared with the ledger: " + strings.TrimSuffix(err.Error(), ".") + ".", NextStep: nextStep}}, nil
	}
	return loaded, append(loaded.Warnings(known), loaded.StepUpWarnings(options.passkeySite(), holders)...), loaded.Follows(path, outline)
}

// dryRunReload returns the configuration that a reload would put in force, or why it would be refused.
func (d *Daemon) dryRunReload(ctx context.Context) (*config.Config, error) {
	next, _, err := d.loadConfig()
	if err != nil {
		return nil, err
	}
	if _, err := d.TLS.load(); err != nil {
		return nil, err
	}
	if err := d.checkSecretFiles(next); err != nil {
		return nil, err
	}
	found, err := identity.PeekBuiltIns(d.State, d.TokenVariables, next.Channels)
	if err != nil {
		return nil, err
	}
	return next, d.tokens.Check(d.ledger.Reader(ctx), found)
}
