package main

import (
	"context"
	"errors"
	"os"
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

// service is what outlasts one turn as the active approvald.
type service struct {
	daemon.Options
	stopping context.Context
	hangups  <-chan os.Signal
	watchdog <-chan time.Time
}

func serve(options daemon.Options) error {
	heap.SetFloor()
	defer func() { _ = options.Log.Sync() }()
	s := service{Options: options}
	s.stopping, s.hangups = signals.WatchService()
	if interval, _ := systemd.SdWatchdogEnabled(false); interval > 0 {
		s.watchdog = time.Tick(interval / 3)
	}
	for first := true; s.stopping.Err() == nil; first = false {
		d, err := s.start(first)
		if errors.Is(err, context.Canceled) && s.stopping.Err() != nil {
			break
		}
		if err != nil {
			return err
		}
		if err := s.run(d); err != nil {
			return err
		}
	}
	return nil
}

func (s service) notify(state string) {
	if _, err := systemd.SdNotify(false, state); err != nil {
		s.Log.Warn("cannot notify systemd", zap.Error(err))
	}
}

// start stands by for as long as it must. Only the first start gives up on a database that cannot be reached.
func (s service) start(first bool) (d *daemon.Daemon, err error) {
	if s.Database == nil {
		return daemon.Start(s.Options)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		d, err = daemon.TakeOver(s.stopping, s.Options, !first, func() { s.notify(systemd.SdNotifyReady) })
	}()
	for {
		select {
		case <-done:
			return d, err
		case <-s.watchdog:
			s.notify(systemd.SdNotifyWatchdog)
		}
	}
}

// run serves until approvald is stopped or loses the database.
func (s service) run(d *daemon.Daemon) error {
	s.notify(systemd.SdNotifyReady)
	for s.stopping.Err() == nil {
		select {
		case <-s.stopping.Done():
		case <-d.Active().Done():
			s.Log.Error("no longer active", zap.Error(context.Cause(d.Active())))
			return d.Close()
		case <-s.watchdog:
			// A writer that answers, even with an error, is not hung, and a restart would only cancel what is pending.
			if err := d.Healthy(); err != nil {
				s.Log.Error("the ledger is not taking changes", zap.Error(err))
			}
			s.notify(systemd.SdNotifyWatchdog)
		case <-s.hangups:
			if err := d.Reload(); err != nil {
				s.Log.Error("reload refused; nothing has changed", zap.Error(err))
			} else {
				s.Log.Info("reloaded")
			}
		}
	}
	s.notify(systemd.SdNotifyStopping)
	return d.Close()
}
