package gateway

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/peer"
	"github.com/approvald/approvald/services/edge/internal/unsent"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

func TestTicksAreNumberedAndASilentPeerIsDropped(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{TickInterval: 2 * time.Second})
	r.admin() // Nothing more is read from this one.
	listener := r.admin()
	assert.Equal(t, 2000, listener.hello.Payload.Policy.TickIntervalMs)
	assert.Equal(t, 1, listener.next("tick").Seq)
	assert.Equal(t, 2, listener.next("tick").Seq)
	listener.call("health", nil)
	r.awaitSockets(1)
	listener.call("health", nil)
}

func TestASocketThatNeverConnectsIsClosed(t *testing.T) {
	t.Parallel()
	_, _, err := newRig(t, Options{HandshakeTimeout: 50 * time.Millisecond}).open(nil).Read(t.Context())
	assert.Equal(t, websocket.StatusNormalClosure, websocket.CloseStatus(err))
}

func TestAClientThatStopsReadingIsClosedWhileOthersGetEverything(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{MaxBufferedBytes: 256 << 10, TickInterval: time.Hour})
	r.admin() // Nothing more is read from this one.
	listener := r.admin()
	// Far more than the kernel buffers for a socket.
	for i := range 300 {
		id := fmt.Sprint("job", i)
		large := &approvaldv1.PairingResolution{RequestId: id, DeviceId: strings.Repeat("x", 120_000)}
		r.approvald.broadcast(&approvaldv1.DeviceEvent{Event: &approvaldv1.DeviceEvent_Resolved{Resolved: large}})
		require.Equal(t, id, listener.next("device.pair.resolved").Payload.RequestID)
	}
	r.awaitSockets(1)
	listener.call("health", nil)
}

func TestOneAddressCannotTakeEveryHandshakeSlot(t *testing.T) {
	t.Parallel()
	peers, err := peer.NewPolicy([]string{"127.0.0.1"}, nil)
	require.NoError(t, err)
	r := newRig(t, Options{Peers: peers, HandshakeTimeout: time.Hour})
	from := func(ip string) *websocket.DialOptions {
		return &websocket.DialOptions{HTTPHeader: http.Header{"X-Forwarded-For": {ip}}}
	}
	var last *client
	for range maxHandshakesPerAddress {
		last = r.open(from("203.0.113.9"))
	}
	_, _, err = websocket.Dial(t.Context(), r.url, from("203.0.113.9")) //nolint:bodyclose // The library owns the body.
	require.ErrorContains(t, err, "503")
	r.open(from("203.0.113.10"))

	require.NoError(t, last.CloseNow())
	r.awaitSockets(maxHandshakesPerAddress)
	r.open(from("203.0.113.9"))
}

func TestAClosedSocketLeavesNothingRunning(t *testing.T) {
	r := newRig(t, Options{})
	// This socket stays open. Its goroutines start after its hello, but before its first answer.
	r.admin().call("health", nil)
	before := goleak.IgnoreCurrent()
	client := r.admin()
	client.call("sessions.messages.subscribe", wire.Object{"key": "ops", "includeApprovals": true})
	client.call("approvald.subscribe", wire.Object{"stream": "s", "method": "approvald.v1.DeviceService/WatchDevices"})
	client.send("exec.approval.request", wire.Object{"command": "ls"})
	await(t, "the request to reach approvald", r.approvald.asked.Load)
	require.NoError(t, client.CloseNow())
	defer goleak.VerifyNone(t, before) // Names them if the wait fails.
	await(t, "its goroutines to end", func() bool { return goleak.Find(before) == nil })
}

// countingConn holds back its first write until release is closed.
type countingConn struct {
	net.Conn
	started, release chan struct{}
	writes           [][]byte
}

func (c *countingConn) SetWriteDeadline(time.Time) error { return nil }

func (c *countingConn) Write(data []byte) (int, error) {
	c.writes = append(c.writes, data)
	if len(c.writes) == 1 {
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
