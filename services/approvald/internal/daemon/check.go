package daemon

import (
	"context"
	"errors"
	"io/fs"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/tokens"
)

// Check judges the file at path as a start on the state directory would, and changes nothing.
func Check(ctx context.Context, state settings.State, path string) (*config.Config, []config.Warning, error) {
	loaded, err := config.Load(path)
	if err != nil {
		return nil, nil, err
	}
	// A user who may not read the token files can still check a draft.
	if _, err := tokens.PeekBuiltIns(state, loaded.Channels); err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil, nil, err
	}
	var outline config.Outline
	known := config.Known{Agents: []string{tokens.DefaultAgent}}
	err = ledger.Inspect(ctx, state.Ledger(), func(q ledger.Querier) (err error) {
		if known, err = knownTo(q, loaded); err != nil {
			return err
		}
		// A check before an upgrade meets a ledger that has not been migrated yet.
		kept, err := ledger.One(q, ledger.Column[bool], `SELECT 1 FROM sqlite_schema WHERE name = 'config_in_force'`)
		if kept {
			outline, err = outlineInForce(q)
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return loaded, []config.Warning{{
			Message:  "The file was not compared with the ledger: " + err.Error() + ".",
			NextStep: "Run the check as approvald's user.",
		}}, nil
	}
	return loaded, loaded.Warnings(known), loaded.Follows(path, outline)
}

// knownTo looks up what a configuration's names can stand for.
func knownTo(q ledger.Querier, c *config.Config) (known config.Known, err error) {
	names := func(query string, args ...any) []string {
		found, failure := ledger.All(q, ledger.Column[string], query, args...)
		err = errors.Join(err, failure)
		return found
	}
	known.Reviewers = names(`SELECT DISTINCT reviewer FROM enrolments`)
	known.Devices = names(`SELECT device_id FROM devices`)
	known.Agents = names(`SELECT agent_id FROM tokens WHERE agent_id <> '' AND revoked_at_ms = 0`)
	// A gateway client names its agent itself, and has no token for it. Its sessions show it, through an index.
	for _, route := range c.Routes {
		for _, agent := range route.Match.Agents {
			known.Agents = append(known.Agents, names(`SELECT ?1 FROM operator_approvals WHERE source_session_key <> ''
				AND source_session_key BETWEEN 'agent:' || ?1 || ':' AND 'agent:' || ?1 || ';' LIMIT 1`, agent)...)
		}
	}
	return known, err
}

// rehearseReload returns the configuration that a reload would put in force, or why it would be refused.
func (d *Daemon) rehearseReload(ctx context.Context) (*config.Config, error) {
	next, err := d.loadConfig()
	if err != nil {
		return nil, err
	}
	if _, err := d.TLS.load(); err != nil {
		return nil, err
	}
	found, err := tokens.PeekBuiltIns(d.State, next.Channels)
	if err != nil {
		return nil, err
	}
	return next, d.tokens.Check(d.ledger.Reader(ctx), found)
}
