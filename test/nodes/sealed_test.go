package nodes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/gatewaytest"
)

func TestAnAgentLearnsNothingOfANodeFromAPlan(t *testing.T) {
	w := start(t)
	n := w.node()
	path := "/nodes/" + n.ID
	prepare := func() gatewaytest.Value {
		return w.rest(200, "agent", "POST", path+"/prepare", params{"argv": []string{"make"}}).At("plan")
	}
	plan := prepare()
	assert.NotContains(t, plan.String(), "allowlist")
	assert.Equal(t, plan, prepare(), "a retry under the same id must bring the same plan")

	run := func(status int, plan any) {
		id := w.rest(200, "agent", "POST", "/approvals", params{
			"action": params{"exec": params{"host": "node", "nodeId": n.ID, "systemRunPlan": plan}}, "delivery": params{"waiveRoute": true},
		}).Str("approval.id")
		w.Resolve(w.Get(id), allowOnce, "")
		w.rest(status, "agent", "POST", path+"/run", params{"approvalId": id})
	}
	run(400, params{"argv": []string{"make"}, "commandText": "make", "approvaldSealed": "AAAA"})
	run(200, plan)
	sent := n.Invocations("system.run")
	require.Len(t, sent, 1)
	assert.Equal(t, "allowlist", sent[0].Params.Str("systemRunPlan.policySnapshot.security"))
	assert.Nil(t, sent[0].Params.Get("systemRunPlan.approvaldSealed"))
}
