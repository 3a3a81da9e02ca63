// Package server is approval-edge's HTTP server: one listener for WebSockets, REST, the page and the probes.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/approvald/approvald/internal/edgesettings"
	"github.com/approvald/approvald/internal/httpserver"
	"github.com/approvald/approvald/internal/settings"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/edge/internal/gateway"
	"github.com/approvald/approvald/services/edge/internal/peer"
	"github.com/approvald/approvald/services/edge/internal/rest"
	"github.com/approvald/approvald/services/edge/internal/signin"
	"github.com/approvald/approvald/services/edge/internal/unsent"
	"github.com/approvald/approvald/services/edge/web"
)

const (
	probeTimeout = 3 * time.Second
	// On stopping, REST calls get drainTime to finish, and all clients get stopTime to take their goodbye.
	drainTime = 500 * time.Millisecond
	stopTime  = 3 * time.Second

	// Fixed windows avoid the ping with which gRPC would size them after every burst of messages.
	streamWindowBytes = 256 << 10
	connWindowBytes   = 16 << 20
)

// Server is an edge whose settings have been checked.
type Server struct {
	settings    edgesettings.Settings
	log         *zap.Logger
	approvald   *sdk.Client
	peers       peer.Policy
	certificate atomic.Pointer[tls.Certificate]

	basePath string
	gateway  *gateway.Server
	rest     http.Handler
	page     http.Handler
	signIn   http.Handler
}

// New fails only for bad settings. approvald need not be running yet.
func New(chosen edgesettings.Settings, log *zap.Logger) (*Server, error) {
	if _, err := net.ResolveTCPAddr("tcp", chosen.Listen); err != nil || chosen.Listen == "" {
		return nil, fmt.Errorf("cannot listen on %q; write HOST:PORT, such as 127.0.0.1:18789", chosen.Listen)
	}
	site, err := settings.ParseSite(chosen.PublicURL, chosen.BasePath)
	if err != nil {
		return nil, err
	}
	origins := edgesettings.Split(chosen.AllowedOrigins)
	if site.Origin != "" {
		origins = append([]string{site.Origin}, origins...)
	}
	peers, err := peer.NewPolicy(edgesettings.Split(chosen.TrustedProxies), origins)
	if err != nil {
		return nil, err
	}
	s := &Server{settings: chosen, log: log, peers: peers, basePath: site.BasePath, page: http.NotFoundHandler()}
	if err := s.LoadCertificate(); err != nil {
		return nil, err
	}
	if _, err := edgeToken(); err != nil && !sdk.IsUnreachable(err) {
		return nil, err
	}
	// The connection has no token of its own, so no caller can ever borrow edge's.
	config, err := sdk.ConfigFromEnv("")
	if err != nil {
		return nil, err
	}
	config.DialOptions = []grpc.DialOption{
		grpc.WithStaticStreamWindowSize(streamWindowBytes), grpc.WithStaticConnWindowSize(connWindowBytes),
		grpc.WithChainUnaryInterceptor(keepCallersTimeout),
	}
	if s.approvald, err = sdk.Dial(config); err != nil {
		return nil, err
	}
	if chosen.Page {
		s.page = web.Handler(site.BasePath)
	}
	s.signIn = signin.Handler(s.approvald.Conn(), site.BasePath, s.page)
	budget := unsent.NewBudget(unsent.DefaultLimit)
	s.gateway = gateway.New(gateway.Options{Approvald: s.approvald.Conn(), EdgeToken: edgeToken, Peers: peers, Log: log, Unsent: budget})
	s.rest, err = rest.Handler(s.approvald.Conn(), site.BasePath, budget)
	return s, err
}

// edgeToken reads the token anew each time, since approvald may write or replace its file while edge runs.
func edgeToken() (string, error) {
	config, err := sdk.ConfigFromEnv("edge")
	return config.Token, err
}

// LoadCertificate reads the TLS certificate, if one is set. After a failure the previous one stays in use.
func (s *Server) LoadCertificate() error {
	pair, err := s.settings.Certificate()
	if err == nil {
		s.certificate.Store(pair)
	}
	return err
}

// Run serves until ctx ends. It calls listening once connections are accepted.
func (s *Server) Run(ctx context.Context, listening func()) error {
	defer s.approvald.Close()
	listener, err := net.Listen("tcp", s.settings.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	calls, endCalls := context.WithCancel(context.Background())
	defer endCalls()
	server := httpserver.New(s, s.log)
	server.BaseContext = func(net.Listener) context.Context { return calls }
	scheme, serve := "http", func() error { return server.Serve(listener) }
	if s.certificate.Load() != nil {
		server.TLSConfig = &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.certificate.Load(), nil }}
		scheme, serve = "https", func() error { return server.ServeTLS(listener, "", "") }
	} else if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() && len(s.settings.TrustedProxies) == 0 {
		s.log.Warn("serving without TLS beyond loopback: tokens travel unencrypted, and browsers on other machines cannot pair; set --tls-cert or use a proxy")
	}
	failed := make(chan error, 1)
	go func() { failed <- serve() }()
	s.log.Info("listening", zap.Stringer("addr", listener.Addr()), zap.String("url", scheme+"://"+listener.Addr().String()+s.basePath+"/"))
	listening()

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.log.Info("stopping")
	stopping, cancel := context.WithTimeout(context.Background(), stopTime)
	defer cancel()
	defer time.AfterFunc(drainTime, endCalls).Stop()
	drained := make(chan error, 1)
	go func() { drained <- server.Shutdown(stopping) }()
	s.gateway.Shutdown(stopping)
	if err := <-drained; !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path, inside := strings.CutPrefix(r.URL.Path, s.basePath+"/")
	if !inside {
		path = strings.TrimPrefix(r.URL.Path, "/")
	}
	switch {
	case strings.EqualFold(r.Header.Get("Upgrade"), "websocket"):
		s.gateway.ServeHTTP(w, r)
	case path == "healthz":
		fmt.Fprintln(w, "ok")
	case path == "readyz":
		s.serveReadiness(w, r)
	case inside && path == "proxy-check" && s.settings.Page:
		s.serveProxyCheck(w, r)
	case inside && strings.HasPrefix(path, "v1/"):
		s.rest.ServeHTTP(w, r)
	case inside && strings.HasPrefix(path, "signin/"):
		s.signIn.ServeHTTP(w, r)
	default:
		s.page.ServeHTTP(w, r)
	}
}

// serveReadiness succeeds only if approvald accepts edge's token and its ledger takes changes. A probe that names an Origin
// also learns whether browsers may connect from there, without the failed sign-in that asking a socket would cost.
func (s *Server) serveReadiness(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if facts, err := s.peers.Observe(r); err == nil && facts.Origin != "" && !facts.OriginAllowed {
		http.Error(w, "edge refuses browsers from this origin", http.StatusForbidden)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
	defer cancel()
	token, err := edgeToken()
	if err == nil {
		_, err = approvaldv1.NewMaintenanceServiceClient(s.approvald.Conn()).CheckReady(sdk.WithToken(ctx, token), &approvaldv1.CheckReadyRequest{})
	}
	switch {
	case err == nil:
		fmt.Fprintln(w, "ok")
	case sdk.Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_UNAUTHENTICATED:
		http.Error(w, "approvald does not accept edge's token", http.StatusServiceUnavailable)
	case sdk.Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_STORAGE:
		http.Error(w, status.Convert(err).Message(), http.StatusServiceUnavailable)
	default:
		http.Error(w, "approvald is unavailable", http.StatusServiceUnavailable)
	}
}

// serveProxyCheck tells the page what its socket is refused for, since a browser hides that from scripts.
func (s *Server) serveProxyCheck(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if _, err := s.peers.Observe(r); errors.Is(err, peer.ErrUntrustedProxy) {
		proxy, _, _ := net.SplitHostPort(r.RemoteAddr)
		w.Header().Set("X-Untrusted-Proxy", proxy)
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
