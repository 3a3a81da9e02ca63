package main

import (
	"os"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/services/approvald/internal/daemon"
)

// initCommand lets edge and the workers start before approvald, which is how systemd and compose come to stop them after it.
func initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init", Short: "Make the ledger and the tokens, unless edge already has its token", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			state, err := settings.StateDir()
			if err != nil {
				return err
			}
			if _, err := os.Stat(state.TokenFileInUse("edge")); err == nil || os.Getenv(settings.TokenVariable("edge")) != "" {
				return nil
			}
			d, err := daemon.Start(daemon.Options{State: state, Log: zap.NewNop(), Now: time.Now})
			if err != nil {
				return err
			}
			return d.Close()
		},
	}
}
