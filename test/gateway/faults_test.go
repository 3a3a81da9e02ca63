package gateway_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestTwoEdgesShareApprovalsAndRemovals(t *testing.T) {
	w := start(t)
	other := w.stack.StartEdge()
	requester, reviewer := w.Operator("approvals"), other.Reviewer()
	id, outcome := requester.Ask("exec.approval.request", params{"command": "make deploy"})
	reviewer.Await("exec.approval.requested", "id", id)
	reviewer.Must("approval.resolve", verdict(id, "allow-once"))
	assert.Equal(t, "allow-once", requester.Result(outcome).Str("decision"))

	twin := other.Connect(byOwnToken(requester, "approvals"))
	_, waiting := askExec(twin, params{})
	reviewer.Must("device.pair.remove", params{"deviceId": requester.Device().ID})
	assert.Equal(t, []int{4001, 4001}, []int{requester.CloseCode(), twin.CloseCode()})
	assert.Equal(t, "UNAVAILABLE", twin.Failure(waiting).Code)
}

func TestKillingAnEdgeLosesNothing(t *testing.T) {
	w := start(t)
	requester := w.Operator("approvals")
	id, _ := askExec(requester, params{})
	w.Kill()
	requester.CloseCode()
	w.stack.MustCtl("allow", id)

	again := w.stack.StartEdge().Connect(byOwnToken(requester, "approvals"))
	assert.Equal(t, "allow-once", again.Must("exec.approval.waitDecision", params{"id": id}).Str("decision"))
}

func TestAStoppingEdgeSaysSoAndCancelsNothing(t *testing.T) {
	w := start(t)
	requester := w.Operator("approvals")
	askExec(requester, params{})
	assert.Zero(t, w.Stop())
	requester.Await("shutdown")
	assert.Equal(t, 1012, requester.CloseCode())
	w.stack.AwaitPending(1)
}

func TestWhileApprovaldIsDownClientsGetUnavailable(t *testing.T) {
	w := start(t)
	requester, reviewer, follower := w.Operator("approvals"), w.Reviewer(), w.Operator("admin")
	follow(follower, "ops")
	id, outcome := askExec(requester, params{})
	w.stack.Kill()

	lost := requester.Failure(outcome)
	assert.Equal(t, "UNAVAILABLE", lost.Code)
	assert.False(t, lost.Retryable, "the request is stored, so sending it again is wrong")
	for _, client := range []*gw.Client{requester, reviewer, follower} {
		assert.Equal(t, 1013, client.CloseCode())
	}
	for _, options := range []gw.Options{byOwnToken(requester, "approvals"), {Auth: fields{"token": "wrong"}}} {
		socket := w.Open(options)
		refusal := socket.Refused()
		assert.True(t, refusal.Code == "UNAVAILABLE" && refusal.Retryable, "%v", refusal)
		assert.Equal(t, 1013, socket.CloseCode())
	}
	assert.Equal(t, 503, w.request("GET", "/v1/approvals", "admin", "").status)
	assert.Equal(t, []int{200, 503}, []int{w.request("GET", "/healthz", "", "").status, w.request("GET", "/readyz", "", "").status})

	w.stack.Start()
	w.AwaitReady()
	again := w.Connect(byOwnToken(requester, "approvals"))
	assert.Equal(t, "gateway-restart", again.Must("exec.approval.waitDecision", params{"id": id}).Str("terminalReason"))
}

func TestARevokedEdgeTokenIsAnOutageNotAWrongPassword(t *testing.T) {
	w := start(t)
	client := w.Operator("read")
	w.stack.MustCtl("token", "revoke", "edge")
	assert.Equal(t, 1013, client.CloseCode())
	assert.Equal(t, "UNAVAILABLE", w.Open(byOwnToken(client)).Refused().Code)
	assert.Contains(t, w.request("GET", "/readyz", "", "").text, "edge's token")
}

func TestASocketWhoseViewChangesIsClosedRatherThanLeftStale(t *testing.T) {
	w := start(t)
	listener := w.Connect(gw.Options{Device: gw.NewDevice(), Scopes: gw.Scopes("approvals"), Caps: []string{"approvals"}})
	w.stack.Reload("reviewers: {ana: {devices: [" + listener.Device().ID + "]}}")
	assert.Equal(t, 1013, listener.CloseCode())
}

func TestAnOversizedFrameEndsOnlyItsOwnSocket(t *testing.T) {
	w := start(t)
	bystander, sender := w.Operator("admin"), w.Operator("admin")
	assert.Equal(t, "INVALID_REQUEST", sender.Fails("exec.approval.request", params{"command": "ls", "cwd": strings.Repeat("x", 5<<20)}).Code)
	require.NoError(t, sender.Send(t.Context(), make([]byte, sender.Hello.Int("policy.maxPayload")+1)))
	assert.Equal(t, 1009, sender.CloseCode())
	askExec(bystander, params{})
}

func TestAFrozenEdgeDoesNotHoldUpAnother(t *testing.T) {
	w := start(t)
	frozen := w.stack.StartEdge()
	frozen.Reviewer()
	frozen.Signal(syscall.SIGSTOP)
	admin := w.Operator("admin")
	for range 80 {
		id, outcome := askExec(admin, params{"command": strings.Repeat("x", 16_000)})
		admin.Must("approval.resolve", verdict(id, "deny"))
		require.Equal(t, "deny", admin.Result(outcome).Str("decision"))
	}
}

func TestEdgeStartsBeforeApprovald(t *testing.T) {
	t.Parallel()
	stack := teststack.Prepare(t, teststack.Options{})
	edge := stack.LaunchEdge()
	assert.Equal(t, 1, stack.StartProcess("approval-edge", nil, "health", "--listen", edge.Addr).Wait())
	stack.Start()
	edge.AwaitReady()
	assert.Zero(t, stack.StartProcess("approval-edge", []string{"APPROVALD_EDGE_LISTEN=" + edge.Addr}, "health").Wait())
	edge.Operator("read")
}
