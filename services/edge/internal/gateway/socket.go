package gateway

import (
	"bufio"
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"go.uber.org/zap"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/edge/internal/peer"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

const (
	// closeGrace is how long a closing socket waits for the answers to its open calls.
	closeGrace     = 5 * time.Second
	maxCloseReason = 123
)

// socket is one client's WebSocket.
type socket struct {
	*Server
	ws    *websocket.Conn
	out   *outbox
	facts peer.Facts

	// life ends with the socket.
	life context.Context
	end  context.CancelFunc

	// Set by the handshake, and constant afterwards. ctx is life with the connection's bearer token.
	ctx    context.Context
	hello  *approvaldv1.GatewayHello
	params *approvaldv1.ConnectParams

	wrongRoles int // In a row. Only the reader touches it.
	pinged     atomic.Bool

	// events keeps sequence numbers in the order of their frames.
	events sync.Mutex
	seq    int64

	mu            sync.Mutex
	greeted       bool
	closing       bool
	openCalls     int
	openCallBytes int
	idle          chan struct{} // Closed once a closing socket has no open call.
	streams       map[streamKey]*stream
	ticker        *time.Timer
	multiplexer   *multiplexer
}

// hijacker keeps the connection that the WebSocket library takes over, and gives the library a write buffer
// just large enough for control frames.
type hijacker struct {
	http.ResponseWriter
	conn net.Conn
}

func (h *hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	h.conn = conn
	return conn, bufio.NewReadWriter(buffered.Reader, bufio.NewWriterSize(conn, 160)), nil
}

func accept(srv *Server, w http.ResponseWriter, r *http.Request, facts peer.Facts) (*socket, error) {
	s := &socket{Server: srv, facts: facts}
	taken := &hijacker{ResponseWriter: w}
	ws, err := websocket.Accept(taken, r, &websocket.AcceptOptions{
		// The protocol refuses a foreign Origin in its answer to connect, and nothing works before that.
		InsecureSkipVerify: true,
		OnPongReceived:     func(context.Context, []byte) { s.pinged.Store(false) },
	})
	if err != nil {
		return nil, err
	}
	s.ws = ws
	s.out = newOutbox(taken.conn, srv.options.MaxBufferedBytes, srv.options.Unsent)
	s.life, s.end = context.WithCancel(context.Background())
	return s, nil
}

// serve reads the socket until it is closed.
func (s *socket) serve() {
	defer s.release()
	s.handshake()
	if s.hello != nil {
		s.freeHandshakeSlot(s.facts)
	} else {
		defer s.freeHandshakeSlot(s.facts)
	}
	for {
		// After a refused handshake this only waits for the close that is under way.
		_, frame, err := s.ws.Read(context.Background())
		if err != nil {
			s.lingerAfter(err)
			return
		}
		s.pinged.Store(false)
		if s.hello != nil {
			s.dispatch(frame)
		}
	}
}

// lingerAfter lets a client that is still sending an oversized frame read the close frame. Closing with unread
// data would reset the connection instead.
func (s *socket) lingerAfter(err error) {
	if errors.Is(err, websocket.ErrMessageTooBig) {
		s.end()
		_ = s.out.conn.SetReadDeadline(time.Now().Add(time.Second))
		_, _ = bufio.NewReader(s.out.conn).Discard(maxFrameBytes)
	}
}

func (s *socket) release() {
	s.end()
	s.mu.Lock()
	s.closing = true
	if s.ticker != nil {
		s.ticker.Stop()
	}
	s.mu.Unlock()
	_ = s.ws.CloseNow()
}

func (s *socket) send(frame wire.Frame) {
	data := borrowBuffer()
	defer giveBack(data)
	if err := frame.Encode(data); err != nil {
		s.options.Log.Error("cannot encode a frame", zap.Error(err))
		s.close(websocket.StatusInternalError, "internal error", 0)
		return
	}
	s.queue(textFrame, data.Bytes())
}

func (s *socket) queue(kind byte, payload []byte) {
	if !s.out.add(kind, payload) {
		s.close(websocket.StatusPolicyViolation, "slow consumer", 0)
	}
}

// broadcast sends an event with the socket's next sequence number.
func (s *socket) broadcast(name string, payload any) {
	s.events.Lock()
	defer s.events.Unlock()
	s.seq++
	s.send(&wire.Event{Event: name, Payload: payload, Seq: s.seq})
}

// notify sends an event that has no sequence number.
func (s *socket) notify(name string, payload any) {
	s.send(&wire.Event{Event: name, Payload: payload})
}

// tick also pings, and drops a client that has sent nothing since the last ping.
func (s *socket) tick() {
	if s.pinged.Swap(true) {
		_ = s.out.conn.Close()
		return
	}
	s.broadcast("tick", wire.Object{"ts": time.Now().UnixMilli()})
	s.queue(pingFrame, nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closing {
		s.ticker.Reset(s.options.TickInterval)
	}
}

// close refuses new calls, gives the open ones grace to be answered, and then sends the close frame.
// It does not block, and only the first call counts.
func (s *socket) close(code websocket.StatusCode, reason string, grace time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return
	}
	s.closing = true
	idle := make(chan struct{})
	s.idle = idle
	if s.openCalls == 0 {
		close(idle)
	}
	go func() {
		select {
		case <-idle:
		case <-time.After(grace):
		}
		s.end()
		// A client that does not read must not keep the socket.
		giveUp := time.AfterFunc(closeGrace, func() { _ = s.out.conn.Close() })
		defer giveUp.Stop()
		s.out.flush()
		_ = s.ws.Close(code, strings.ToValidUTF8(reason[:min(len(reason), maxCloseReason)], ""))
	}()
}

func (s *socket) closeForShutdown(reason string, grace time.Duration) {
	s.mu.Lock()
	announce := s.greeted && !s.closing
	s.mu.Unlock()
	if announce {
		s.broadcast("shutdown", wire.Object{"reason": reason})
	}
	s.close(websocket.StatusServiceRestart, reason, grace)
}

// lostStream closes a socket one of whose event streams has ended, because it would miss events otherwise.
func (s *socket) lostStream(err error) {
	switch sdk.Reason(err) {
	case approvaldv1.ErrorReason_ERROR_REASON_SHUTTING_DOWN:
		s.closeForShutdown("approvald is stopping", closeGrace)
	case approvaldv1.ErrorReason_ERROR_REASON_RESYNC:
		s.close(websocket.StatusTryAgainLater, "events were lost; reconnect", time.Second)
	case approvaldv1.ErrorReason_ERROR_REASON_UNAUTHENTICATED:
		// If the credential was revoked, the order to close with 4001 is on its way.
		time.AfterFunc(closeGrace, func() { s.close(websocket.StatusTryAgainLater, unreachable, 0) })
	default:
		s.close(websocket.StatusTryAgainLater, unreachable, closeGrace)
	}
}
