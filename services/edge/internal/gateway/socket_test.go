package gateway

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	gw "github.com/approvald/approvald/internal/gatewaytest"
	"github.com/approvald/approvald/internal/teststack"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/edge/internal/peer"
	"github.com/approvald/approvald/services/edge/internal/unsent"
)

// rig is a Server in the test's process, where its timings and limits can be shortened, before a real approvald.
type rig struct {
	*Server
	t     *testing.T
	stack *teststack.Stack
	url   string
}

func newRig(t *testing.T, options Options) *rig {
	stack := teststack.New(t, teststack.Options{})
	token := stack.Token("edge")
	options.Approvald, options.Log = stack.Dial("").Conn(), zap.NewNop()
	options.EdgeToken = func() (string, error) { return token, nil }
	r := &rig{Server: New(options), t: t, stack: stack}
	server := httptest.NewServer(r.Server)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *rig) admin() *gw.Client {
	return gw.Open(r.t, r.url, gw.Options{
		Scopes: gw.Scopes("admin"), Caps: []string{"approvals"}, Auth: map[string]string{"token": r.stack.Token("gateway")},
	}).Admitted()
}

// deaf returns an admin's socket that takes approval events, and on which nothing is read after the hello.
func (r *rig) deaf() *websocket.Conn {
	ws, _, err := websocket.Dial(r.t.Context(), r.url, nil) //nolint:bodyclose // The library owns the body.
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = ws.CloseNow() })
	require.NoError(r.t, wsjson.Write(r.t.Context(), ws, gw.Params{"type": "req", "id": "1", "method": "connect", "params": gw.Params{
		"minProtocol": 4, "maxProtocol": 4, "scopes": gw.Scopes("admin"), "caps": []string{"approvals"},
		"client": gw.Params{"id": "cli", "mode": "cli", "version": "1", "platform": "linux"}, "auth": gw.Params{"token": r.stack.Token("gateway")},
	}}))
	var frame gw.Value
	for range 2 {
		require.NoError(r.t, wsjson.Read(r.t.Context(), ws, &frame))
	}
	require.Equal(r.t, "hello-ok", frame.Str("payload.type"))
	return ws
}

func (r *rig) awaitSockets(n int) {
	teststack.Await(r.t, fmt.Sprint(n, " sockets"), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return len(r.sockets) == n
	})
}

func TestTicksAreNumberedAndASilentPeerIsDropped(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{TickInterval: 2 * time.Second})
	r.deaf()
	listener := r.admin()
	assert.EqualValues(t, 2000, listener.Hello.Int("policy.tickIntervalMs"))
	teststack.Await(t, "two ticks", func() bool { return len(listener.Received("tick")) >= 2 })
	assert.EqualValues(t, 2, listener.Events()[1].Seq)
	r.awaitSockets(1)
	listener.Must("health", nil)
}

func TestASocketThatNeverConnectsIsClosed(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{HandshakeTimeout: 50 * time.Millisecond})
	assert.Equal(t, 1000, gw.Open(t, r.url, gw.Options{}).CloseCode())
}

func TestAClientThatStopsReadingIsClosedWhileOthersGetEverything(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{MaxBufferedBytes: 256 << 10, TickInterval: time.Hour})
	r.deaf()
	listener, agent := r.admin(), r.stack.Client("agent").Approvals()
	// Far more than the kernel buffers for a socket.
	for i := range 300 {
		response, err := agent.RequestApproval(t.Context(), &approvaldv1.RequestApprovalRequest{Action: sdk.Command("/", fmt.Sprint("job", i), strings.Repeat("x", 60_000))})
		require.NoError(t, err)
		listener.Await("exec.approval.requested", "id", response.GetApproval().GetId())
	}
	r.awaitSockets(1)
	listener.Must("health", nil)
}

func TestOneAddressCannotTakeEveryHandshakeSlot(t *testing.T) {
	t.Parallel()
	peers, err := peer.NewPolicy([]string{"127.0.0.1"}, nil)
	require.NoError(t, err)
	r := newRig(t, Options{Peers: peers, HandshakeTimeout: time.Hour})
	from := func(ip string) gw.Options { return gw.Options{Header: http.Header{"X-Forwarded-For": {ip}}} }
	var last *gw.Client
	for range maxStrangersPerAddress {
		last = gw.Open(t, r.url, from("203.0.113.9"))
	}
	_, err = gw.Dial(t.Context(), r.url, from("203.0.113.9"))
	require.ErrorContains(t, err, "503")
	gw.Open(t, r.url, from("203.0.113.10"))

	last.Close()
	r.awaitSockets(maxStrangersPerAddress)
	gw.Open(t, r.url, from("203.0.113.9"))
}

func TestSubscriptionsAreBounded(t *testing.T) {
	t.Parallel()
	client := newRig(t, Options{}).admin()
	session := func(i int) gw.Params { return gw.Params{"key": fmt.Sprint("s", i), "includeApprovals": true} }
	for i := range maxStreams {
		client.Must("sessions.messages.subscribe", session(i))
	}
	assert.Contains(t, client.Fails("sessions.messages.subscribe", session(maxStreams)).Message, "subscriptions")
	client.Must("sessions.messages.subscribe", session(0))
}

func TestAClosedSocketLeavesNothingRunning(t *testing.T) {
	r := newRig(t, Options{})
	// This socket stays open. Its goroutines start after its hello, but before its first answer.
	r.admin().Must("health", nil)
	before := goleak.IgnoreCurrent()
	client := r.admin()
	client.Must("sessions.messages.subscribe", gw.Params{"key": "ops", "includeApprovals": true})
	client.Must("approvald.subscribe", gw.Params{"stream": "s", "method": "approvald.v1.DeviceService/WatchDevices"})
	client.Ask("exec.approval.request", gw.Params{"command": "ls"})
	client.Close()
	defer goleak.VerifyNone(t, before) // Names them if the wait fails.
	teststack.Await(t, "its goroutines to end", func() bool { return goleak.Find(before) == nil })
}

// countingConn holds back its first write until release is closed.
type countingConn struct {
	net.Conn
	started, release chan struct{}
	writes           [][]byte
}

func (c *countingConn) SetWriteDeadline(time.Time) error { return nil }

func (c *countingConn) Write(data []byte) (int, error) {
	if c.writes = append(c.writes, data); len(c.writes) == 1 {
		close(c.started)
		<-c.release
	}
	return len(data), nil
}

func TestFramesThatGatherDuringAWriteLeaveInOne(t *testing.T) {
	conn := &countingConn{started: make(chan struct{}), release: make(chan struct{})}
	out := newOutbox(conn, 10, unsent.NewBudget(1000))
	require.True(t, out.add(textFrame, []byte("a")))
	<-conn.started
	require.True(t, out.add(textFrame, []byte("b")) && out.add(textFrame, []byte("c")))
	close(conn.release)
	require.True(t, out.flush())
	assert.Equal(t, [][]byte{[]byte("\x81\x01a"), []byte("\x81\x01b\x81\x01c")}, conn.writes)
}
