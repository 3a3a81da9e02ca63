// Package gateway speaks the OpenClaw gateway protocol, version 4, over WebSockets. It translates and keeps
// nothing beyond a socket's life: approvald judges each handshake, and each call under the caller's identity.
package gateway

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/coder/websocket"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/peer"
	"github.com/approvald/approvald/services/edge/internal/unsent"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

const (
	protocolVersion = 4
	handshakeMethod = "connect"

	maxHandshakeBytes = 64 << 10
	maxFrameBytes     = 25 << 20

	// Bounds on the calls of one socket that have not been answered yet. Waits count.
	maxOpenCalls     = 10_000
	maxOpenCallBytes = 64 << 20
	// maxStreams bounds the session subscriptions and bridge streams of one socket.
	maxStreams = 256

	// Bounds on remote sockets that have not completed the handshake.
	maxHandshakes           = 2048
	maxHandshakesPerAddress = 128

	closeRevoked websocket.StatusCode = 4001
)

// TimeoutMargin is how long past a caller's own timeout edge waits for approvald to say that it has passed.
const TimeoutMargin = 2 * time.Second

// Options configures a Server. A zero duration or size takes the protocol's usual value.
type Options struct {
	// Approvald must add no credentials of its own.
	Approvald grpc.ClientConnInterface
	// EdgeToken returns the token with which edge reports handshakes.
	EdgeToken func() (string, error)
	Peers     peer.Policy
	Log       *zap.Logger
	// Unsent bounds the backlogs of all sockets together.
	Unsent *unsent.Budget

	TickInterval     time.Duration
	HandshakeTimeout time.Duration
	MaxBufferedBytes int
}

// Server is the http.Handler for WebSocket upgrades.
type Server struct {
	options Options
	started time.Time

	gateway   approvaldv1.GatewayServiceClient
	approvals approvaldv1.ApprovalServiceClient
	devices   approvaldv1.DeviceServiceClient
	grants    approvaldv1.GrantServiceClient
	nodes     approvaldv1.NodeServiceClient
	nodeHost  approvaldv1.NodeHostServiceClient
	jobs      approvaldv1.JobServiceClient
	inbox     approvaldv1.InboxServiceClient
	skills    approvaldv1.SkillServiceClient

	running sync.WaitGroup

	mu             sync.Mutex
	stopping       bool
	sockets        map[*socket]struct{}
	handshakes     map[netip.Addr]int
	handshakeCount int
}

// New returns a Server that is ready for upgrades.
func New(options Options) *Server {
	options.TickInterval = cmp.Or(options.TickInterval, 30*time.Second)
	options.HandshakeTimeout = cmp.Or(options.HandshakeTimeout, 15*time.Second)
	options.MaxBufferedBytes = cmp.Or(options.MaxBufferedBytes, 2*maxFrameBytes)
	options.Unsent = cmp.Or(options.Unsent, unsent.NewBudget(unsent.DefaultLimit))
	return &Server{
		options:    options,
		started:    time.Now(),
		gateway:    approvaldv1.NewGatewayServiceClient(options.Approvald),
		approvals:  approvaldv1.NewApprovalServiceClient(options.Approvald),
		devices:    approvaldv1.NewDeviceServiceClient(options.Approvald),
		grants:     approvaldv1.NewGrantServiceClient(options.Approvald),
		nodes:      approvaldv1.NewNodeServiceClient(options.Approvald),
		nodeHost:   approvaldv1.NewNodeHostServiceClient(options.Approvald),
		jobs:       approvaldv1.NewJobServiceClient(options.Approvald),
		inbox:      approvaldv1.NewInboxServiceClient(options.Approvald),
		skills:     approvaldv1.NewSkillServiceClient(options.Approvald),
		sockets:    map[*socket]struct{}{},
		handshakes: map[netip.Addr]int{},
	}
}

// ServeHTTP upgrades the connection and returns, which frees what net/http holds for it.
func (srv *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	facts, err := srv.options.Peers.Observe(r)
	if err != nil {
		srv.options.Log.Warn("refused an upgrade", zap.String("peer", r.RemoteAddr), zap.Error(err))
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	if !srv.takeHandshakeSlot(facts) {
		w.Header().Set("Retry-After", "1")
		http.Error(w, "too many handshakes are under way; try again shortly", http.StatusServiceUnavailable)
		return
	}
	s, err := accept(srv, w, r, facts)
	if err != nil {
		srv.freeHandshakeSlot(facts)
		return
	}
	srv.mu.Lock()
	defer srv.mu.Unlock()
	if srv.stopping {
		go s.ws.Close(websocket.StatusServiceRestart, "approval-edge is stopping")
		return
	}
	srv.sockets[s] = struct{}{}
	srv.running.Go(func() {
		s.serve()
		srv.mu.Lock()
		defer srv.mu.Unlock()
		delete(srv.sockets, s)
	})
}

func (srv *Server) takeHandshakeSlot(facts peer.Facts) bool {
	if facts.Local {
		return true
	}
	srv.mu.Lock()
	defer srv.mu.Unlock()
	if srv.handshakeCount >= maxHandshakes || srv.handshakes[facts.IP] >= maxHandshakesPerAddress {
		return false
	}
	srv.handshakeCount++
	srv.handshakes[facts.IP]++
	return true
}

func (srv *Server) freeHandshakeSlot(facts peer.Facts) {
	if facts.Local {
		return
	}
	srv.mu.Lock()
	defer srv.mu.Unlock()
	srv.handshakeCount--
	srv.handshakes[facts.IP]--
	if srv.handshakes[facts.IP] == 0 {
		delete(srv.handshakes, facts.IP)
	}
}

// Shutdown says goodbye to every socket, and returns once they are closed or ctx has ended.
func (srv *Server) Shutdown(ctx context.Context) {
	srv.mu.Lock()
	srv.stopping = true
	for s := range srv.sockets {
		s.closeForShutdown("approval-edge is stopping", 500*time.Millisecond)
	}
	srv.mu.Unlock()

	done := make(chan struct{})
	go func() {
		srv.running.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
}

var okPayload = wire.Object{"ok": true}
