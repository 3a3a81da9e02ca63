// Package connections knows the gateway connections that are open, on every edge. They live in memory only.
package connections

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"sync"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Conn is one admitted socket. Its exported fields do not change once it is served.
type Conn struct {
	Caller *access.Caller
	// Declared is what the client said of itself: its description, caps, commands, permissions and PATH.
	// It is neither verified nor sanitized, and holds no credential.
	Declared *pb.ConnectParams
	// RemoteIP is empty for a client on this machine.
	RemoteIP string
	// PairedBy is unspecified without a device.
	PairedBy pb.PairingMethod
	OpenedAt timestamp.Millis

	mailbox *Mailbox[*pb.ConnectResponse]
}

// SendDeviceEvent queues an event for the socket, and never blocks. A socket that is too far behind is closed.
func (c *Conn) SendDeviceEvent(event *pb.DeviceEvent) {
	c.mailbox.Put(&pb.ConnectResponse{Message: &pb.ConnectResponse_DeviceEvent{DeviceEvent: event}})
}

// SendNodeEvent is SendDeviceEvent for an event about a node, or for one.
func (c *Conn) SendNodeEvent(event *pb.NodeEvent) {
	c.mailbox.Put(&pb.ConnectResponse{Message: &pb.ConnectResponse_NodeEvent{NodeEvent: event}})
}

// Watcher follows connections. Both calls run on the connection's own goroutine, and may write to the ledger.
type Watcher interface {
	// Opened runs before the client gets its hello; events sent now follow that. An error fails the handshake as an outage.
	Opened(conn *Conn) error
	// Closed runs for every connection whose Opened succeeded, once the registry no longer lists it.
	Closed(conn *Conn)
}

// Registry is the open connections. The zero Registry is not usable.
type Registry struct {
	stopping <-chan struct{}

	mu sync.RWMutex
	// Tokens are looked up by digest, so that the time a lookup takes says nothing about them.
	byToken  map[[sha256.Size]byte]*Conn
	byID     map[string]*Conn
	byDevice map[string][]*Conn
}

// New returns an empty Registry. Its connections end once stopping is closed.
func New(stopping <-chan struct{}) *Registry {
	return &Registry{stopping: stopping, byToken: map[[sha256.Size]byte]*Conn{}, byID: map[string]*Conn{}, byDevice: map[string][]*Conn{}}
}

// Stopping is closed when approvald stops.
func (r *Registry) Stopping() <-chan struct{} { return r.stopping }

// Authenticate returns the caller whose connection token this is, or nil.
func (r *Registry) Authenticate(token string) *access.Caller {
	digest := sha256.Sum256([]byte(token))
	r.mu.RLock()
	defer r.mu.RUnlock()
	if conn := r.byToken[digest]; conn != nil && !conn.Caller.Revoked() {
		return conn.Caller
	}
	return nil
}

// ByID returns the connection with a Caller's ConnectionID, or nil.
func (r *Registry) ByID(id string) *Conn {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byID[id]
}

// OfDevice returns a device's connections in all roles, oldest first.
func (r *Registry) OfDevice(deviceID string) []*Conn {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Clone(r.byDevice[deviceID])
}

// WithScope returns the operators' connections that hold a scope.
func (r *Registry) WithScope(scope string) (conns []*Conn) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, conn := range r.byID {
		if conn.Caller.Has(scope) && !conn.Caller.Revoked() {
			conns = append(conns, conn)
		}
	}
	return conns
}

// Serve lists conn, sends hello with a new connection token, and then conn's events, until ctx ends or the
// caller's credential is revoked.
func (r *Registry) Serve(ctx context.Context, conn *Conn, hello *pb.GatewayHello, send func(*pb.ConnectResponse) error, watchers ...Watcher) error {
	conn.mailbox = NewMailbox[*pb.ConnectResponse]()
	hello.ConnectionId, hello.ConnectionToken = conn.Caller.ConnectionID, keyring.NewSecret("apc_")
	digest := sha256.Sum256([]byte(hello.GetConnectionToken()))
	r.add(digest, conn)
	opened := 0
	defer func() {
		r.remove(digest, conn)
		for _, watcher := range slices.Backward(watchers[:opened]) {
			watcher.Closed(conn)
		}
	}()
	for _, watcher := range watchers {
		if err := watcher.Opened(conn); err != nil {
			return err
		}
		opened++
	}
	if err := send(&pb.ConnectResponse{Message: &pb.ConnectResponse_Hello{Hello: hello}}); err != nil {
		return err
	}

	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	defer context.AfterFunc(conn.Caller.Ended(), func() { end(fault.ErrRevoked) })()
	err := conn.mailbox.Drain(ctx, r.stopping, send)
	if errors.Is(err, fault.ErrRevoked) && conn.Caller.Revoked() {
		return send(&pb.ConnectResponse{Message: &pb.ConnectResponse_Revoked{Revoked: "credential removed, rotated or revoked"}})
	}
	return err
}

func (r *Registry) add(digest [sha256.Size]byte, conn *Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.byToken[digest], r.byID[conn.Caller.ConnectionID] = conn, conn
	if device := conn.Caller.DeviceID; device != "" {
		r.byDevice[device] = append(r.byDevice[device], conn)
	}
}

func (r *Registry) remove(digest [sha256.Size]byte, conn *Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.byToken, digest)
	delete(r.byID, conn.Caller.ConnectionID)
	device := conn.Caller.DeviceID
	r.byDevice[device] = slices.DeleteFunc(r.byDevice[device], func(other *Conn) bool { return other == conn })
	if len(r.byDevice[device]) == 0 {
		delete(r.byDevice, device)
	}
}
