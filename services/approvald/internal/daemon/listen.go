package daemon

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/approvald/approvald/internal/httpserver"
	"github.com/approvald/approvald/internal/logging"
	"github.com/approvald/approvald/internal/settings"
)

// TLSFiles names the PEM files for TCP listeners.
type TLSFiles struct {
	Cert string
	Key  string
	// ClientCA, if set, makes a client certificate from it necessary, beside the token.
	ClientCA string
}

// load returns nil if no certificate is set.
func (f TLSFiles) load() (*tls.Config, error) {
	if f == (TLSFiles{}) {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(f.Cert, f.Key)
	if err != nil {
		return nil, fmt.Errorf("cannot load the TLS certificate and key (%w); check --tls-cert and --tls-key", err)
	}
	loaded := &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12, NextProtos: []string{"h2"}}
	if f.ClientCA != "" {
		text, err := os.ReadFile(f.ClientCA)
		if err != nil {
			return nil, err
		}
		loaded.ClientCAs, loaded.ClientAuth = x509.NewCertPool(), tls.RequireAndVerifyClientCert
		if !loaded.ClientCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s holds no PEM certificate; check --tls-client-ca", f.ClientCA)
		}
	}
	return loaded, nil
}

// listeners are the sockets of an active approvald or a standby.
type listeners struct {
	certificates atomic.Pointer[tls.Config]
	addresses    []string
	// closers undo the start, last first.
	closers []func() error
	serving sync.WaitGroup
}

func (l *listeners) close() (err error) {
	for _, closer := range slices.Backward(l.closers) {
		err = errors.Join(err, closer())
	}
	l.closers = nil
	l.serving.Wait()
	return err
}

func (l *listeners) listen(o Options, server *grpc.Server, registry *prometheus.Registry) error {
	socket, err := settings.ParseAddress("unix:"+o.Shared.Socket(o.State), false)
	if err != nil {
		return err
	}
	for _, address := range append([]settings.Address{socket}, o.Listen...) {
		listener, err := l.open(address)
		if err != nil {
			return fmt.Errorf("cannot listen on %s: %w", address, err)
		}
		address.Target = listener.Addr().String()
		l.addresses = append(l.addresses, address.String())
		l.serving.Go(func() {
			if err := server.Serve(listener); err != nil && !errors.Is(err, grpc.ErrServerStopped) {
				o.Log.Error("stopped listening", zap.Stringer("address", address), zap.Error(err))
			}
		})
	}
	return l.serveMetrics(o, registry)
}

func (l *listeners) open(address settings.Address) (net.Listener, error) {
	switch {
	case address.Network == "unix":
		return listenOnSocket(address.Target)
	case !address.TLS:
		return net.Listen("tcp", address.Target)
	case l.certificates.Load() == nil:
		return nil, errors.New("TLS needs --tls-cert and --tls-key; for plain TCP on loopback, write tcp://HOST:PORT")
	}
	return tls.Listen("tcp", address.Target, &tls.Config{
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return l.certificates.Load(), nil },
	})
}

// listenOnSocket replaces a socket that a killed approvald left behind, but nothing else.
func listenOnSocket(path string) (net.Listener, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		if conn, err := net.Dial("unix", path); err == nil {
			return nil, errors.Join(errors.New("another process is serving it; set APPROVALD_SOCKET to another path"), conn.Close())
		}
		if err := os.Remove(path); err != nil {
			return nil, err
		}
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	// Every call needs a token, and the socket's directory says who may try.
	if err := os.Chmod(path, 0o666); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// newRegistry starts the metrics of an approvald in either role.
func newRegistry(active bool) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	promauto.With(registry).NewGauge(prometheus.GaugeOpts{Name: "approvald_active", Help: "1 on the approvald that serves, 0 on a standby."}).Set(gaugeValue(active))
	return registry
}

func gaugeValue(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (l *listeners) serveMetrics(o Options, registry *prometheus.Registry) error {
	if o.MetricsListen == "" {
		return nil
	}
	listener, err := net.Listen("tcp", o.MetricsListen)
	if err != nil {
		return fmt.Errorf("cannot serve metrics: %w", err)
	}
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(prometheus.NewCounterFunc(
		prometheus.CounterOpts{Name: "approvald_log_lines_dropped_total", Help: "Log lines that standard error did not take."},
		func() float64 { return float64(logging.DroppedLines()) }))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	metrics := httpserver.New(mux, o.Log)
	l.closers = append(l.closers, metrics.Close)
	l.serving.Go(func() { _ = metrics.Serve(listener) })
	o.Log.Info("serving metrics", zap.Stringer("address", listener.Addr()))
	return nil
}
