package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/heap"
	"github.com/approvald/approvald/internal/logging"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/signals"
	"github.com/approvald/approvald/services/approvald/internal/daemon"
)

type serveFlags struct {
	listen              []string
	tls                 daemon.TLSFiles
	metrics             string
	publicURL, basePath string
	pairing             string
}

func serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the service in the foreground", Args: cobra.NoArgs,
		Long: "Run the service in the foreground, on the state in APPROVALD_STATE_DIR.\n" +
			"SIGHUP reloads the configuration, the certificates and the token files.",
		RunE: func(*cobra.Command, []string) error {
			options, err := f.options()
			if err != nil {
				return badSettings{err}
			}
			return serve(options)
		},
	}
	text := func(target *string, name, variable, usage string) {
		cmd.Flags().StringVar(target, name, os.Getenv(variable), usage+" ($"+variable+")")
	}
	cmd.Flags().StringSliceVar(&f.listen, "listen", strings.Fields(strings.ReplaceAll(os.Getenv("APPROVALD_LISTEN"), ",", " ")),
		"also serve HOST:PORT with TLS, or tcp://HOST:PORT without ($APPROVALD_LISTEN)")
	text(&f.tls.Cert, "tls-cert", "APPROVALD_TLS_CERT_FILE", "PEM certificate for --listen")
	text(&f.tls.Key, "tls-key", "APPROVALD_TLS_KEY_FILE", "PEM key for --listen")
	text(&f.tls.ClientCA, "tls-client-ca", "APPROVALD_TLS_CLIENT_CA_FILE", "require client certificates from this CA")
	text(&f.metrics, "metrics-listen", "APPROVALD_METRICS_LISTEN", "serve Prometheus metrics on HOST:PORT")
	text(&f.publicURL, "public-url", "APPROVALD_PUBLIC_URL", "where people reach the approval page")
	text(&f.basePath, "base-path", "APPROVALD_BASE_PATH", "the path under which edge serves")
	text(&f.pairing, "local-pairing", "APPROVALD_LOCAL_PAIRING", "silent (the default) or manual: how local gateway clients with the shared token are paired")
	return cmd
}

func (f *serveFlags) options() (options daemon.Options, err error) {
	options = daemon.Options{TLS: f.tls, MetricsListen: f.metrics, Now: time.Now}
	if options.ManualPairing = f.pairing == "manual"; !options.ManualPairing && f.pairing != "" && f.pairing != "silent" {
		return options, fmt.Errorf("local pairing is %q; use silent or manual", f.pairing)
	}
	for _, text := range f.listen {
		address, err := settings.ParseAddress(text, settings.AllowPlaintext())
		if err != nil {
			return options, err
		}
		options.Listen = append(options.Listen, address)
	}
	if options.State, err = settings.StateDir(); err != nil {
		return options, err
	}
	if options.Site, err = settings.ParseSite(f.publicURL, f.basePath); err != nil {
		return options, err
	}
	options.Log, err = logging.New("approvald")
	return options, err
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
