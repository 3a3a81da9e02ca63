package main

import (
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/heap"
	"github.com/approvald/approvald/internal/logging"
	"github.com/approvald/approvald/internal/signals"
	"github.com/approvald/approvald/services/approvald/internal/daemon"
)

func serveCommand(s daemon.Settings) *cobra.Command {
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the service in the foreground", Args: cobra.NoArgs,
		Long: "Run the service in the foreground, on the state in APPROVALD_STATE_DIR.\n" +
			"SIGHUP reloads the configuration, the certificates and the token files.",
		RunE: func(*cobra.Command, []string) error {
			options, err := s.ServeOptions()
			if err != nil {
				return badSettings{err}
			}
			if options.Log, err = logging.New("approvald"); err != nil {
				return badSettings{err}
			}
			return serve(options)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&s.Listen, "listen", s.Listen, "also serve HOST:PORT with TLS, or tcp://HOST:PORT without ($APPROVALD_LISTEN)")
	text := func(target *string, name, variable, usage string) {
		flags.StringVar(target, name, *target, usage+" ($"+variable+")")
	}
	text(&s.TLS.Cert, "tls-cert", "APPROVALD_TLS_CERT_FILE", "PEM certificate for --listen")
	text(&s.TLS.Key, "tls-key", "APPROVALD_TLS_KEY_FILE", "PEM key for --listen")
	text(&s.TLS.ClientCA, "tls-client-ca", "APPROVALD_TLS_CLIENT_CA_FILE", "require client certificates from this CA")
	text(&s.MetricsListen, "metrics-listen", "APPROVALD_METRICS_LISTEN", "serve Prometheus metrics on HOST:PORT")
	text(&s.PublicURL, "public-url", "APPROVALD_PUBLIC_URL", "where people reach the approval page")
	text(&s.BasePath, "base-path", "APPROVALD_BASE_PATH", "the path under which edge serves")
	text(&s.LocalPairing, "local-pairing", "APPROVALD_LOCAL_PAIRING", "silent (the default) or manual: how local gateway clients with the shared token are paired")
	return cmd
}

func serve(options daemon.Options) error {
	heap.SetFloor()
	defer func() { _ = options.Log.Sync() }()
	stopping, hangups := signals.WatchService()
	d, err := daemon.Start(options)
	if err != nil {
		return err
	}
	notify := func(state string) {
		if _, err := systemd.SdNotify(false, state); err != nil {
			d.Log.Warn("cannot notify systemd", zap.Error(err))
		}
	}
	notify(systemd.SdNotifyReady)
	var watchdog <-chan time.Time
	if interval, _ := systemd.SdWatchdogEnabled(false); interval > 0 {
		watchdog = time.Tick(interval / 3)
	}
	for stopping.Err() == nil {
		select {
		case <-stopping.Done():
		case <-watchdog:
			// A writer that answers, even with an error, is not hung, and a restart would only cancel what is pending.
			if err := d.Healthy(); err != nil {
				d.Log.Error("the ledger is not taking changes", zap.Error(err))
			}
			notify(systemd.SdNotifyWatchdog)
		case <-hangups:
			if err := d.Reload(); err != nil {
				d.Log.Error("reload refused; nothing has changed", zap.Error(err))
			} else {
				d.Log.Info("reloaded")
			}
		}
	}
	notify(systemd.SdNotifyStopping)
	return d.Close()
}
