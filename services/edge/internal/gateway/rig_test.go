package gateway

import (
	"context"
	"fmt"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

// rig is a Server in the test's process, where its timings and limits can be shortened.
// The tests against a real approvald are in test/gateway.
type rig struct {
	*Server
	t         *testing.T
	approvald *stubApprovald
	url       string
}

func newRig(t *testing.T, options Options) *rig {
	stub := &stubApprovald{}
	options.Approvald, options.Log = stub, zap.NewNop()
	options.EdgeToken = func() (string, error) { return "token", nil }
	r := &rig{Server: New(options), t: t, approvald: stub}
	server := httptest.NewServer(r.Server)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

func (r *rig) awaitSockets(n int) {
	await(r.t, fmt.Sprint(n, " sockets"), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return len(r.sockets) == n
	})
}

// client reads, and so answers pings, only while a test waits on it.
type client struct {
	*websocket.Conn
	t     *testing.T
	hello receivedFrame
}

type receivedFrame struct {
	Event   string
	Seq     int
	OK      bool
	Error   any
	Payload struct {
		RequestID string `json:"requestId"`
		Policy    struct{ TickIntervalMs int }
	}
}

// open returns a socket that has had its challenge.
func (r *rig) open(options *websocket.DialOptions) *client {
	ws, _, err := websocket.Dial(r.t.Context(), r.url, options) //nolint:bodyclose // The library owns the body.
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = ws.CloseNow() })
	ws.SetReadLimit(maxFrameBytes)
	c := &client{Conn: ws, t: r.t}
	c.next("connect.challenge")
	return c
}

func (r *rig) admin() *client {
	c := r.open(nil)
	c.hello = c.call("connect", wire.Object{
		"minProtocol": 4, "maxProtocol": 4, "caps": []string{"approvals"},
		"client": wire.Object{"id": "cli", "mode": "cli", "version": "1", "platform": "linux"},
	})
	return c
}

func (c *client) send(method string, params wire.Object) {
	require.NoError(c.t, wsjson.Write(c.t.Context(), c.Conn, wire.Object{"type": "req", "id": method, "method": method, "params": params}))
}

// next returns the next event of this name or, for "", the next response.
func (c *client) next(event string) receivedFrame {
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	defer cancel()
	for {
		var frame receivedFrame
		require.NoError(c.t, wsjson.Read(ctx, c.Conn, &frame))
		if frame.Event == event {
			return frame
		}
	}
}

func (c *client) call(method string, params wire.Object) receivedFrame {
	c.send(method, params)
	response := c.next("")
	require.True(c.t, response.OK, "%s: %v", method, response.Error)
	return response
}

// stubApprovald admits everyone as an admin, keeps every stream open and never answers a request for approval.
type stubApprovald struct {
	asked atomic.Bool

	mu          sync.Mutex
	connections []*stubStream
}

func (s *stubApprovald) Invoke(ctx context.Context, _ string, _, _ any, _ ...grpc.CallOption) error {
	return ctx.Err()
}

func (s *stubApprovald) NewStream(ctx context.Context, _ *grpc.StreamDesc, method string, _ ...grpc.CallOption) (grpc.ClientStream, error) {
	stream := &stubStream{ctx: ctx, messages: make(chan proto.Message, 1)}
	switch method {
	case approvaldv1.GatewayService_Connect_FullMethodName:
		hello := &approvaldv1.GatewayHello{Role: "operator", EffectiveScopes: []string{"operator.admin", scopeRead, scopeApprovals}}
		stream.messages <- &approvaldv1.ConnectResponse{Message: &approvaldv1.ConnectResponse_Hello{Hello: hello}}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.connections = append(s.connections, stream)
	case approvaldv1.GatewayService_Multiplex_FullMethodName:
		s.asked.Store(true)
	case approvaldv1.ApprovalService_SubscribeApprovals_FullMethodName:
		stream.messages <- &approvaldv1.SubscribeApprovalsResponse{}
	}
	return stream, nil
}

func (s *stubApprovald) broadcast(event *approvaldv1.DeviceEvent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, stream := range s.connections {
		select {
		case stream.messages <- &approvaldv1.ConnectResponse{Message: &approvaldv1.ConnectResponse_DeviceEvent{DeviceEvent: event}}:
		case <-stream.ctx.Done():
		}
	}
}

type stubStream struct {
	grpc.ClientStream
	ctx      context.Context
	messages chan proto.Message
}

func (*stubStream) SendMsg(any) error { return nil }
func (*stubStream) CloseSend() error  { return nil }

func (s *stubStream) RecvMsg(into any) error {
	select {
	case message := <-s.messages:
		proto.Merge(into.(proto.Message), message)
		return nil
	case <-s.ctx.Done():
		return s.ctx.Err()
	}
}
