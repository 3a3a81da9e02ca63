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

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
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

func (d *Daemon) listen() error {
	socket, err := settings.ParseAddress("unix:"+d.Shared.Socket(d.State), false)
	if err != nil {
		return err
	}
	for _, address := range append([]settings.Address{socket}, d.Listen...) {
		listener, err := d.open(address)
		if err != nil {
			return fmt.Errorf("cannot listen on %s: %w", address, err)
		}
		address.Target = listener.Addr().String()
		d.addresses = append(d.addresses, address.String())
		d.background.Go(func() {
			if err := d.grpc.Serve(listener); err != nil && !errors.Is(err, grpc.ErrServerStopped) {
				d.Log.Error("stopped listening", zap.Stringer("address", address), zap.Error(err))
			}
		})
	}
	return d.serveMetrics()
}

func (d *Daemon) open(address settings.Address) (net.Listener, error) {
	switch {
	case address.Network == "unix":
		return listenOnSocket(address.Target)
	case !address.TLS:
		return net.Listen("tcp", address.Target)
	case d.certificates.Load() == nil:
		return nil, errors.New("TLS needs --tls-cert and --tls-key; for plain TCP on loopback, write tcp://HOST:PORT")
	}
	return tls.Listen("tcp", address.Target, &tls.Config{
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return d.certificates.Load(), nil },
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

func (d *Daemon) serveMetrics() error {
	if d.MetricsListen == "" {
		return nil
	}
	listener, err := net.Listen("tcp", d.MetricsListen)
	if err != nil {
		return fmt.Errorf("cannot serve metrics: %w", err)
	}
	d.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	d.registry.MustRegister(prometheus.NewCounterFunc(
		prometheus.CounterOpts{Name: "approvald_log_lines_dropped_total", Help: "Log lines that standard error did not take."},
		func() float64 { return float64(logging.DroppedLines()) }))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(d.registry, promhttp.HandlerOpts{}))
	metrics := httpserver.New(mux, d.Log)
	d.closers = append(d.closers, metrics.Close)
	d.background.Go(func() { _ = metrics.Serve(listener) })
	d.Log.Info("serving metrics", zap.Stringer("address", listener.Addr()))
	return nil
}
