package nodes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

// assertStaysSpent presents the approval again, with its node connected, and counts the runs.
func (w *world) assertStaysSpent(a approval, n node) {
	w.t.Helper()
	n = w.add(n.Node)
	assertClaimRefused(w.t, a.again(w.edge).Fails("node.invoke", a.claim(nil)), "APPROVAL_REQUIRED")
	// Anything sent earlier has arrived by the time this is answered.
	w.admin.Must("node.invoke", invoke(n.ID, "system.which", nil))
	assert.Len(w.t, n.runs(), 1)
}

func TestANodeThatDisconnectsInMidRunIsNotSentItAgain(t *testing.T) {
	w := start(t)
	n := w.scripted(stallsOnRun)
	a := w.ask(n, allowOnce, nil)
	call := a.requester.Begin("node.invoke", a.claim(nil))
	w.awaitInvocation(n, "system.run")
	n.socket.Close()
	failure := a.requester.Failure(call)
	assertRefused(t, failure, "UNAVAILABLE", "nodeError.code", "DISCONNECTED")
	assert.Equal(t, true, failure.Details.Get("nodeCommandDispatched"))
	assert.False(t, failure.Retryable)
	w.assertStaysSpent(a, n)
}

func TestANodeThatNeverAnswersTimesOutAndIsToldToStop(t *testing.T) {
	w := start(t)
	n := w.scripted(stallsOnRun)
	a := w.ask(n, allowOnce, nil)
	assertRefused(t, a.requester.Fails("node.invoke", with(a.claim(nil), params{"timeoutMs": 200})), "UNAVAILABLE", "nodeError.code", "TIMEOUT")
	run := w.awaitInvocation(n, "system.run")
	teststack.Await(t, "the cancellation", func() bool { return len(n.Heard("node.invoke.cancel")) == 1 })
	assert.Equal(t, run.ID, n.Heard("node.invoke.cancel")[0].Str("invokeId"))
	assert.Equal(t, true, n.socket.Must("node.invoke.result", n.Result(run, gatewaytest.Failure("NODE_NOT_READY"))).Get("ignored"))
	w.assertStaysSpent(a, n)
}

func TestOfTwoAnswersTheFirstCounts(t *testing.T) {
	w := start(t)
	n := w.scripted(stallsOnRun)
	a := w.ask(n, allowOnce, nil)
	call := a.requester.Begin("node.invoke", a.claim(nil))
	run := w.awaitInvocation(n, "system.run")
	n.socket.Begin("node.invoke.result", n.Result(run, gatewaytest.Failure("SYSTEM_RUN_DENIED")))
	assert.Equal(t, true, n.socket.Must("node.invoke.result", n.Result(run, gatewaytest.Failure("NODE_NOT_READY"))).Get("ignored"))
	assertRefused(t, a.requester.Failure(call), "UNAVAILABLE", "nodeError.code", "SYSTEM_RUN_DENIED")
	w.assertStaysSpent(a, n)
}

func TestKillingTheNodesEdgeEndsTheCall(t *testing.T) {
	w := start(t)
	doomed, scripted := w.StartEdge(), gatewaytest.NewNode("builder")
	scripted.Script = stallsOnRun
	n := node{scripted, doomed.AddNode(scripted)}
	a := w.ask(n, allowOnce, nil)
	call := a.requester.Begin("node.invoke", a.claim(nil))
	w.awaitInvocation(n, "system.run")
	doomed.Kill()
	assertRefused(t, a.requester.Failure(call), "UNAVAILABLE", "nodeError.code", "DISCONNECTED")
	w.assertStaysSpent(a, n)
}

func TestKillingTheCallersEdgeLeavesTheAllowSpent(t *testing.T) {
	w := start(t)
	doomed, n := w.StartEdge(), w.scripted(stallsOnRun)
	a := w.ask(n, allowOnce, nil)
	call := a.again(doomed).Begin("node.invoke", a.claim(nil))
	w.awaitInvocation(n, "system.run")
	doomed.Kill()
	_, err := call.Next(t.Context())
	require.ErrorContains(t, err, "the socket closed")
	teststack.Await(t, "the cancellation", func() bool { return len(n.Heard("node.invoke.cancel")) == 1 })
	w.assertStaysSpent(a, n)
}

func TestARestartEndsTheCallAndVoidsEveryAllow(t *testing.T) {
	for name, stop := range map[string]func(*teststack.Stack){"crash": (*teststack.Stack).Kill, "graceful": (*teststack.Stack).Stop} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			n := w.scripted(stallsOnRun)
			a, unused := w.ask(n, allowOnce, nil), w.ask(n, allowAlways, nil)
			call := a.requester.Begin("node.invoke", a.claim(nil))
			w.awaitInvocation(n, "system.run")
			stop(w.Stack)
			failure := a.requester.Failure(call)
			assert.Equal(t, "UNAVAILABLE", failure.Code)
			assert.False(t, failure.Retryable)
			assert.Regexp(t, "may or may not have run|DISCONNECTED", failure.Message)

			w.comeBack()
			assert.NotNil(t, w.Get(a.id).GetOutcome().GetConsumeTime(), "the allow was on disk before the node heard of it")
			w.assertStaysSpent(a, n)
			w.assertStaysSpent(unused, n)
		})
	}
}
