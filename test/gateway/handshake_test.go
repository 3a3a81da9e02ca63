package gateway_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestRefusedHandshakesHaveTheCodesThatClientsMatch(t *testing.T) {
	w := start(t)
	device, wrong := gw.NewDevice(), fields{"token": "not-the-token"}
	for code, options := range map[string]gw.Options{
		"CONTROL_UI_ORIGIN_NOT_ALLOWED":       {Header: http.Header{"Origin": {"https://elsewhere.example"}}},
		"CONTROL_UI_DEVICE_IDENTITY_REQUIRED": w.withOrigin(gw.Options{Client: fields{"id": "openclaw-control-ui"}}),
		"DEVICE_IDENTITY_REQUIRED":            {Role: "node"},
		"DEVICE_AUTH_SIGNATURE_INVALID":       {Device: device, Extra: params{"scopes": gw.Scopes("admin")}},
		"AUTH_TOKEN_MISSING":                  {Device: device, Auth: fields{}},
		"AUTH_TOKEN_MISMATCH":                 {Device: device, Auth: wrong},
		"AUTH_DEVICE_TOKEN_MISMATCH":          {Device: device, Auth: fields{"deviceToken": "x"}},
		"AUTH_BOOTSTRAP_TOKEN_INVALID":        {Device: device, Auth: fields{"bootstrapToken": "x"}},
		"":                                    {Role: "owner"},
	} {
		socket := w.Open(options)
		assertDetail(t, socket.Refused(), "code", code)
		assert.Equal(t, 1008, socket.CloseCode(), code)
	}
	for _, other := range []string{"admin", "agent", "edge", "runtime"} {
		assertDetail(t, w.Open(gw.Options{Auth: fields{"token": w.stack.Token(other)}}).Refused(), "code", "AUTH_TOKEN_MISMATCH")
	}
	assert.Empty(t, w.localCLI("admin").Must("device.pair.list", nil).List("paired"))
}

func TestTheProtocolRangeMustHoldVersion4OrForNodes3(t *testing.T) {
	w := start(t)
	old := params{"minProtocol": 3, "maxProtocol": 3}
	socket := w.Open(gw.Options{Extra: old})
	assertDetail(t, socket.Refused(), "code", "PROTOCOL_MISMATCH")
	assert.Equal(t, 1002, socket.CloseCode())
	w.Connect(gw.Options{Device: gw.NewDevice(), Role: "node", Client: fields{"id": "node-host", "mode": "node"}, Extra: old})
}

func TestABadFirstFrameClosesTheSocket(t *testing.T) {
	w := start(t)
	for frame, code := range map[string]int{
		"hello":                     1000,
		`{"type":"event"}`:          1008,
		strings.Repeat(" ", 70_000): 1009,
		`{"type":"req","id":"1","method":"health"}`: 1008,
	} {
		socket := w.Open(gw.Options{})
		require.NoError(t, socket.Send(t.Context(), []byte(frame)))
		assert.Equal(t, code, socket.CloseCode(), "%.40s", frame)
	}
}

func TestWithoutADeviceOnlyLocalProgramsKeepTheirScopes(t *testing.T) {
	w := newWorld(t, teststack.Options{}, "--trusted-proxies", "127.0.0.1")
	admin := gw.Scopes("admin")
	assert.Equal(t, admin, w.Connect(gw.Options{Scopes: admin, Auth: fields{"password": w.stack.Token("gateway")}}).Hello.Each("auth.scopes", ""))
	for _, options := range []gw.Options{
		{Scopes: admin, Client: fields{"id": "test", "mode": "test"}},
		w.withOrigin(gw.Options{Scopes: admin}),
		{Scopes: admin, Header: http.Header{"X-Forwarded-For": {"127.0.0.1"}}},
	} {
		client := w.Connect(options)
		assert.Empty(t, client.Hello.List("auth.scopes"))
		assertDetail(t, client.Fails("exec.approval.list", nil), "missingScope", "operator.approvals")
		assertDetail(t, client.Fails("approvald.call", params{"method": "approvald.v1.ApprovalService/ListApprovals"}), "reason", "ERROR_REASON_FORBIDDEN")
	}
}

func TestAProxyMustBeNamedAndItsClientsAreRemote(t *testing.T) {
	w := start(t)
	from := func(ip string) http.Header { return http.Header{"X-Forwarded-For": {ip}} }
	_, err := gw.Dial(t.Context(), w.SocketURL(), gw.Options{Header: from("203.0.113.9")})
	require.ErrorContains(t, err, "403")

	proxied := w.stack.StartEdge("--trusted-proxies", "127.0.0.0/8")
	assertDetail(t, proxied.Open(gw.Options{Device: gw.NewDevice(), Header: from("203.0.113.9")}).Refused(), "code", "PAIRING_REQUIRED")
	assert.Equal(t, "203.0.113.9", w.localCLI("pairing").Must("device.pair.list", nil).Str("pending.0.remoteIp"))

	for range 10 {
		proxied.Open(gw.Options{Header: from("203.0.113.9"), Auth: fields{"token": "wrong"}}).Refused()
	}
	locked := proxied.Open(gw.Options{Header: from("203.0.113.9")}).Refused()
	assertDetail(t, locked, "code", "AUTH_RATE_LIMITED")
	assert.True(t, locked.Retryable && locked.RetryAfterMs > 0)
	proxied.Connect(gw.Options{Header: from("203.0.113.10")})
}

func TestBadCallsAreAnsweredAndLeaveTheSocketUsable(t *testing.T) {
	w := start(t)
	writer := w.Operator("write")
	assert.Equal(t, "unknown method: cron.scratch.get", writer.Fails("cron.scratch.get", nil).Message)
	assert.Equal(t, "INVALID_REQUEST", writer.Fails("connect", nil).Code)
	forbidden := writer.Fails("approval.get", nil)
	assert.Equal(t, []string{"FORBIDDEN", "missing scope: operator.approvals"}, []string{forbidden.Code, forbidden.Message})
	assert.Contains(t, writer.Fails("sessions.messages.subscribe", params{"key": "a", "surplus": 1}).Message, "surplus")

	for id, frame := range map[string]string{"x": `{"id":"x","type":"res"}`, "invalid": `[1]`} {
		reply := writer.Expect(id)
		require.NoError(t, writer.Send(t.Context(), []byte("not JSON")))
		require.NoError(t, writer.Send(t.Context(), []byte(frame)))
		assert.Equal(t, "INVALID_REQUEST", writer.Failure(reply).Code)
	}
	assert.Equal(t, true, writer.Must("health", nil).Get("ok"))
}

func TestTheEleventhCallForTheOtherRoleCloses(t *testing.T) {
	w := start(t)
	node := w.Connect(gw.Options{Device: gw.NewDevice(), Role: "node", Scopes: gw.Scopes("admin")})
	assert.Empty(t, node.Hello.List("auth.scopes"))
	for _, calls := range []int{10, 11} {
		node.Must("health", nil)
		for range calls {
			assert.Equal(t, "unauthorized role: node", node.Fails("approvald.call", nil).Message)
		}
	}
	assert.Equal(t, 1008, node.CloseCode())
}

func TestEveryAdvertisedMethodExistsAndIsDocumented(t *testing.T) {
	w := start(t)
	client, manual := w.Connect(gw.Options{}), readDoc(t, "gateway.md")
	for _, method := range client.Hello.Each("features.methods", "") {
		if _, err := client.Call(t.Context(), method, nil); err != nil {
			assert.NotContains(t, err.Error(), "unknown method")
		}
		// The methods of nodes have a page of their own.
		if strings.Contains(method, "approval.") || strings.HasPrefix(method, "device.") || strings.HasPrefix(method, "approvald.") {
			assert.Contains(t, manual, fmt.Sprintf("`%s`", method))
		}
	}
}
