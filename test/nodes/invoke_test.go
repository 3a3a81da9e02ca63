package nodes_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestACommandReachesOnlyTheNewestSocketOfItsNodeOnAnyEdge(t *testing.T) {
	w := start(t)
	old, bystander := w.node("mcp.tools.call.v1"), w.node("mcp.tools.call.v1")
	current := gatewaytest.NewNode("builder", "mcp.tools.call.v1")
	current.Device = old.Device
	socket := w.StartEdge().AddNode(current)

	call := with(invoke(old.ID, "mcp.tools.call.v1", params{"server": "notes", "tool": "réponse ✓"}), params{"sessionKey": "agent:main:x"})
	result := w.admin.Must("node.invoke", call)
	assert.Equal(t, "réponse ✓", result.Str("payload.tool"))
	assert.JSONEq(t, result.At("payload").String(), result.Str("payloadJSON"))
	event := current.Invocations("")[0].Event
	assert.Equal(t, []any{call["idempotencyKey"], "agent:main:x"}, []any{event.Get("idempotencyKey"), event.Get("sessionKey")})
	assert.Empty(t, append(old.Invocations(""), bystander.Invocations("")...))

	socket.Close()
	teststack.Await(t, "the older socket to take over", func() bool {
		_, _ = w.admin.Call(t.Context(), "node.invoke", call)
		return len(old.Invocations("")) > 0
	})
}

func TestEveryFormOfAnswerReachesTheCaller(t *testing.T) {
	w := start(t)
	answers := make(chan answer, 1)
	n := w.scripted(func(invocation) answer { return <-answers })
	call := invoke(n.ID, "system.which", nil)

	answers <- answer{"ok": true, "payload": params{"a": 1}, "payloadJSON": nil, "error": nil}
	result := w.admin.Must("node.invoke", call)
	assert.Equal(t, []any{1.0, nil}, []any{result.Get("payload.a"), result.Get("payloadJSON")})

	answers <- answer{"ok": true, "payloadJSON": `{"cut": `}
	result = w.admin.Must("node.invoke", call)
	assert.Equal(t, []any{nil, `{"cut": `}, []any{result.Get("payload"), result.Get("payloadJSON")})

	answers <- answer{"ok": false}
	assertRefused(t, w.admin.Fails("node.invoke", call), "UNAVAILABLE", "nodeError.code", "UNAVAILABLE")

	answers <- answer{"ok": false, "error": params{"code": "BROKEN", "message": "quoted-command " + strings.Repeat("é", 100_000)}}
	assert.True(t, strings.HasPrefix(w.admin.Fails("node.invoke", call).Message, "BROKEN: quoted-command é"))
	w.assertNotKept("quoted-command")

	answers <- gatewaytest.Success(strings.Repeat("x", 5<<20))
	assertRefused(t, w.admin.Fails("node.invoke", call), "UNAVAILABLE", "nodeError.code", "RESULT_TOO_LARGE")
	assert.Len(t, n.Invocations(""), 5)
}

func TestNotReadyIsRetriedFourTimesOnOneSpentAllow(t *testing.T) {
	w := start(t)
	n := w.scripted(func(invocation) answer { return gatewaytest.Failure("NODE_NOT_READY") })
	a := w.ask(n, allowOnce, nil)
	assertRefused(t, a.requester.Fails("node.invoke", a.claim(nil)), "UNAVAILABLE", "nodeError.code", "NODE_NOT_READY")
	runs := n.runs()
	require.Len(t, runs, 5)
	assert.Equal(t, runs[0].Params, runs[4].Params)
	assert.Equal(t, runs[0].Event.Str("idempotencyKey"), runs[4].Event.Str("idempotencyKey"))
	assert.NotEqual(t, runs[0].ID, runs[4].ID)
	assertClaimRefused(t, a.requester.Fails("node.invoke", a.claim(nil)), "APPROVAL_REQUIRED")
}

func TestNotReadyRightAfterProgressIsNeverRetried(t *testing.T) {
	w := start(t)
	arrived := make(chan invocation, 1)
	n := w.scripted(func(in invocation) answer { arrived <- in; return nil })
	const calls = 50
	for range calls {
		call := w.admin.Begin("node.invoke", invoke(n.ID, "system.which", nil))
		in := <-arrived
		n.socket.Begin("node.invoke.progress", params{"invokeId": in.ID, "nodeId": n.ID, "seq": 0, "chunk": ""})
		n.socket.Begin("node.invoke.result", n.Result(in, gatewaytest.Failure("NODE_NOT_READY")))
		require.Equal(t, "UNAVAILABLE", w.admin.Failure(call).Details.Str("nodeError.code"))
	}
	assert.Len(t, n.Invocations(""), calls)
}

func TestOnlyTheInvokedSocketCanAnswer(t *testing.T) {
	w := start(t)
	n, other := w.scripted(silent, "mcp.tools.call.v1"), w.node()
	call := w.admin.Begin("node.invoke", invoke(n.ID, "mcp.tools.call.v1", nil))
	in := w.awaitInvocation(n, "")
	forged := n.Result(in, gatewaytest.Success(1))
	assert.Equal(t, "INVALID_REQUEST", other.socket.Fails("node.invoke.result", forged).Code)
	assert.Equal(t, true, other.socket.Must("node.invoke.result", other.Result(in, gatewaytest.Success(1))).Get("ignored"))
	assert.Equal(t, true, w.edge.Connect(n.Options()).Must("node.invoke.result", forged).Get("ignored"))
	assert.Equal(t, "unauthorized role: operator", w.admin.Fails("node.invoke.result", forged).Message)
	n.socket.Close()
	assertRefused(t, w.admin.Failure(call), "UNAVAILABLE", "nodeError.code", "MCP_SERVER_UNAVAILABLE")
}
