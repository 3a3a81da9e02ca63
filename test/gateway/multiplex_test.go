package gateway_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	gw "github.com/approvald/approvald/test/internal/gatewaytest"
)

// Small calls share one stream to approvald, and large ones have their own.
func TestNoCallEndsTheOthersOfItsSocket(t *testing.T) {
	w := start(t)
	requester, reviewer := w.Operator("approvals"), w.Reviewer()
	small, smallOutcome := askExec(requester, params{})
	large, largeOutcome := askExec(requester, params{"command": "echo " + strings.Repeat("word ", 2000)})

	for _, depth := range []int{3500, 9000} {
		var plan any
		for range depth {
			plan = []any{plan}
		}
		requester.Fails("exec.approval.request", params{"id": small, "command": "ls", "host": "node", "nodeId": "n", "systemRunPlan": params{"commandText": "ls", "argv": plan}})
	}
	assert.Contains(t, requester.Fails("exec.approval.request", params{"id": small, "command": "ls"}).Message, "already pending")
	assert.Contains(t, requester.Fails("exec.approval.request", params{"command": strings.Repeat("x", 24<<20)}).Message, "larger than")
	assertDetail(t, reviewer.Fails("approval.resolve", verdict("unknown", "deny")), "reason", "APPROVAL_NOT_FOUND")

	reviewer.Must("approval.resolve", verdict(large, "deny"))
	reviewer.Must("approval.resolve", verdict(small, "allow-once"))
	assert.Equal(t, "deny", requester.Result(largeOutcome).Str("decision"))
	assert.Equal(t, "allow-once", requester.Result(smallOutcome).Str("decision"))
}

// The calls and replies of a burst share messages, each of which must stay within what gRPC takes.
func TestEveryCallOfABurstGetsItsOwnAnswer(t *testing.T) {
	w := start(t)
	requester, reviewer := w.Operator("approvals"), w.Reviewer()
	const calls = 600
	outcomes, verdicts := make([]*gw.Reply, calls), make([]*gw.Reply, calls)
	decision := func(i int) string { return []string{"allow-once", "deny"}[i%2] }
	for i := range calls {
		outcomes[i] = requester.Begin("exec.approval.request", params{
			"id": fmt.Sprint("burst-", i), "command": "echo " + strings.Repeat("word ", 1500), "twoPhase": true,
		})
	}
	for _, outcome := range outcomes {
		require.Equal(t, "accepted", requester.Result(outcome).Str("status"))
	}
	for i := range calls {
		verdicts[i] = reviewer.Begin("approval.resolve", verdict(fmt.Sprint("burst-", i), decision(i)))
	}
	for i := range calls {
		id, outcome := fmt.Sprint("burst-", i), requester.Result(outcomes[i])
		require.Equal(t, id, reviewer.Result(verdicts[i]).Str("approval.id"))
		require.Equal(t, []string{id, decision(i)}, []string{outcome.Str("id"), outcome.Str("decision")})
	}
}

func TestOnlyAConnectionMayMultiplex(t *testing.T) {
	stream, err := approvaldv1.NewGatewayServiceClient(start(t).stack.Client("admin").Conn()).Multiplex(t.Context())
	require.NoError(t, err)
	_, err = stream.Recv()
	assert.Equal(t, approvaldv1.ErrorReason_ERROR_REASON_FORBIDDEN, sdk.Reason(err))
}
