package gateway_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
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

func TestOnlyAConnectionMayMultiplex(t *testing.T) {
	stream, err := approvaldv1.NewGatewayServiceClient(start(t).stack.Client("admin").Conn()).Multiplex(t.Context())
	require.NoError(t, err)
	_, err = stream.Recv()
	assert.Equal(t, approvaldv1.ErrorReason_ERROR_REASON_FORBIDDEN, sdk.Reason(err))
}
