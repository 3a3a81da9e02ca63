// Command approval-edge puts approvald on the web: the approval page, the OpenClaw gateway protocol and REST.
package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/edgesettings"
	"github.com/approvald/approvald/internal/heap"
	"github.com/approvald/approvald/internal/logging"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/signals"
	"github.com/approvald/approvald/internal/version"
	"github.com/approvald/approvald/services/edge/internal/server"
)

// failure is an error at run time, as opposed to a bad setting, which a restart would not mend.
type failure struct{ error }

func main() {
	if err := newCommand().Execute(); err != nil {
		logging.PrintError("approval-edge", err)
		if _, ok := errors.AsType[failure](err); ok {
			os.Exit(1)
		}
		os.Exit(settings.ExitBadSettings)
	}
}

func newCommand() *cobra.Command {
	var chosen edgesettings.Settings
	root := &cobra.Command{
		Use:   "approval-edge",
		Short: "Serve the approval page, the OpenClaw gateway protocol and REST",
		Long: "Serves the approval page, the OpenClaw gateway protocol and REST.\n\n" +
			"It finds approvald and its own token in APPROVALD_STATE_DIR, or through APPROVALD_ADDR and\n" +
			"APPROVALD_TOKEN_FILE. A flag wins over its variable. SIGHUP reloads the certificate.\n" +
			"Give approvald the same --public-url and --base-path.",
		Version:           version.String(),
		Args:              cobra.NoArgs,
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return edgesettings.ApplyEnvironment(cmd.Flags()) },
		RunE:              func(*cobra.Command, []string) error { return serve(chosen) },
	}
	root.PersistentFlags().AddFlagSet(chosen.Flags())
	root.AddCommand(&cobra.Command{
		Use:   "health",
		Short: "Exit with 0 if the edge with these settings is ready, and 1 if not",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return checkHealth(chosen) },
	}, &cobra.Command{
		Use:   "check",
		Short: "Check the certificate and key that a reload would read",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := chosen.Certificate()
			return err
		},
	})
	return root
}

func serve(chosen edgesettings.Settings) error {
	heap.SetFloor()
	ctx, hangups := signals.WatchService()
	log, err := logging.New("edge")
	if err != nil {
		return err
	}
	defer func() { _ = log.Sync() }()
	edge, err := server.New(chosen, log)
	if err != nil {
		return err
	}
	if err := edge.Run(ctx, func() { go supervise(ctx, edge, hangups, log) }); err != nil {
		return failure{err}
	}
	return nil
}

// supervise keeps systemd informed, if it started edge, and reloads the certificate on SIGHUP.
func supervise(ctx context.Context, edge *server.Server, hangups <-chan os.Signal, log *zap.Logger) {
	_, _ = daemon.SdNotify(false, daemon.SdNotifyReady)
	interval, _ := daemon.SdWatchdogEnabled(false)
	watchdog := time.Tick(interval / 2)
	for {
		select {
		case <-ctx.Done():
			_, _ = daemon.SdNotify(false, daemon.SdNotifyStopping)
			return
		case <-watchdog:
			_, _ = daemon.SdNotify(false, daemon.SdNotifyWatchdog)
		case <-hangups:
			if err := edge.LoadCertificate(); err != nil {
				log.Error("reload failed; the previous certificate stays", zap.Error(err))
			} else {
				log.Info("reloaded")
			}
		}
	}
}
