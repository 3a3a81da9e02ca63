// Command approval-edge puts approvald on the web: the approval page, the OpenClaw gateway protocol and REST.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"
	"go.uber.org/zap"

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

// variables names the environment variable behind each flag.
var variables = map[string]string{
	"listen":          "APPROVALD_EDGE_LISTEN",
	"tls-cert":        "APPROVALD_EDGE_TLS_CERT_FILE",
	"tls-key":         "APPROVALD_EDGE_TLS_KEY_FILE",
	"public-url":      "APPROVALD_PUBLIC_URL",
	"base-path":       "APPROVALD_BASE_PATH",
	"trusted-proxies": "APPROVALD_EDGE_TRUSTED_PROXIES",
	"allowed-origins": "APPROVALD_EDGE_ALLOWED_ORIGINS",
	"page":            "APPROVALD_EDGE_PAGE",
}

func newCommand() *cobra.Command {
	var (
		chosen           server.Settings
		proxies, origins string
	)
	root := &cobra.Command{
		Use:   "approval-edge",
		Short: "Serve the approval page, the OpenClaw gateway protocol and REST",
		Long: "Serves the approval page, the OpenClaw gateway protocol and REST.\n\n" +
			"It finds approvald and its own token in APPROVALD_STATE_DIR, or through APPROVALD_ADDR and\n" +
			"APPROVALD_TOKEN_FILE. A flag wins over its variable. SIGHUP reloads the certificate.",
		Version:           version.String(),
		Args:              cobra.NoArgs,
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: applyEnvironment,
		RunE: func(*cobra.Command, []string) error {
			chosen.TrustedProxies, chosen.AllowedOrigins = splitList(proxies), splitList(origins)
			return serve(chosen)
		},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&chosen.Listen, "listen", "127.0.0.1:18789", "`HOST:PORT` to listen on; port 0 picks a free one")
	flags.StringVar(&chosen.CertFile, "tls-cert", "", "serve HTTPS with this PEM certificate `file`")
	flags.StringVar(&chosen.KeyFile, "tls-key", "", "the certificate's PEM key `file`")
	flags.StringVar(&chosen.PublicURL, "public-url", "", "the `URL` at which people reach edge; give approvald the same")
	flags.StringVar(&chosen.BasePath, "base-path", "", "serve under this `path`; give approvald the same")
	flags.StringVar(&proxies, "trusted-proxies", "", "`addresses` or CIDR ranges of reverse proxies, separated by commas")
	flags.StringVar(&origins, "allowed-origins", "", "further browser `origins` that may connect, separated by commas")
	flags.BoolVar(&chosen.Page, "page", true, "serve the approval page; --page=false turns it off")
	for name, variable := range variables {
		flags.Lookup(name).Usage += " [" + variable + "]"
	}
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

func applyEnvironment(cmd *cobra.Command, _ []string) error {
	for name, variable := range variables {
		if value := strings.TrimSpace(os.Getenv(variable)); value != "" && !cmd.Flags().Changed(name) {
			if err := cmd.Flags().Set(name, value); err != nil {
				return fmt.Errorf("%s: %w", variable, err)
			}
		}
	}
	return nil
}

func splitList(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

func serve(chosen server.Settings) error {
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
