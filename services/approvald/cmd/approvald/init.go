package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/services/approvald/internal/daemon"
	"github.com/approvald/approvald/services/approvald/internal/identity"
)

// initCommand lets edge and the workers start before approvald, which is how systemd and compose come to stop them after it.
func initCommand(given daemon.Settings) *cobra.Command {
	var standby string
	cmd := &cobra.Command{
		Use: "init", Short: "Make the ledger and the tokens, if they are missing", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			options, err := given.StateOptions()
			if err != nil {
				return err
			}
			if standby != "" && options.Database == nil {
				return badSettings{errors.New("a standby needs the ledger in PostgreSQL; set " + settings.DatabaseVariable)}
			}
			if err := startOnce(given, options); err != nil || standby == "" {
				return err
			}
			return linkSecrets(options.State, standby)
		},
	}
	cmd.Flags().StringVar(&standby, "standby-dir", "", "also make this state `directory`, for a standby on this machine, with links to the key and the tokens")
	return cmd
}

func startOnce(given daemon.Settings, options daemon.Options) error {
	if _, err := os.Stat(given.TokenFileInUse(options.State, "edge")); err == nil || options.TokenVariables[settings.TokenVariable("edge")] != "" {
		makeNewChannelsTokens(given, options)
		return nil
	}
	options.Log = zap.NewNop()
	d, err := daemon.Start(options)
	if err != nil {
		return err
	}
	return d.Close()
}

// makeNewChannelsTokens is for a channel that was added while approvald was stopped. Any fault is left for approvald to report.
// With a database this machine may be a standby, which must be given the active one's tokens.
func makeNewChannelsTokens(given daemon.Settings, options daemon.Options) {
	if loaded, err := config.Load(given.ConfigPath(options.State)); err == nil && options.Database == nil {
		_, _ = identity.ReadBuiltIns(options.State, options.TokenVariables, loaded.Channels)
	}
}

// linkSecrets links rather than copies, so that a token which either approvald generates is the other's too.
func linkSecrets(state settings.State, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, path := range []string{state.Key(), state.Path("tokens")} {
		target, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		if err := os.Symlink(target, filepath.Join(dir, filepath.Base(path))); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}
