package main

import (
	"os"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/services/approvald/internal/daemon"
)

// initCommand lets edge and the workers start before approvald, which is how systemd and compose come to stop them after it.
func initCommand(given daemon.Settings) *cobra.Command {
	return &cobra.Command{
		Use: "init", Short: "Make the ledger and the tokens, unless edge already has its token", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			options, err := given.StateOptions()
			if err != nil {
				return err
			}
			if _, err := os.Stat(given.TokenFileInUse(options.State, "edge")); err == nil || options.TokenVariables[settings.TokenVariable("edge")] != "" {
				return nil
			}
			options.Log = zap.NewNop()
			d, err := daemon.Start(options)
			if err != nil {
				return err
			}
			return d.Close()
		},
	}
}
