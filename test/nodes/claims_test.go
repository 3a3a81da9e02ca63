package nodes_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/gatewaytest"
)

func TestTheNodeGetsTheApprovedPlanWhateverTheCallerSends(t *testing.T) {
	w := start(t)
	n := w.node()
	plan := with(gatewaytest.Plan("sh", "-c", "ls -l"), params{
		"commandText": `sh -c "ls -l"`, "commandPreview": "ls -l", "cwd": "/srv", "mutableFileOperand": params{"argvIndex": 0, "sha256": "ab"},
	})
	env := params{"TARGET": "env-value"}
	a := w.ask(n, allowOnce, params{"systemRunPlan": plan, "env": env})
	assert.Equal(t, "builder", w.Get(a.id).GetPresentation().GetExec().GetNodeName())
	a.requester.Must("node.invoke", with(a.claim(params{
		"command": "reboot", "rawCommand": "reboot", "cwd": "/", "agentId": "root", "sessionKey": "other", "env": env, "timeoutMs": 5000,
		"systemRunPlan": gatewaytest.Plan("reboot"), "approvalDecision": "allow-always", "Command": []string{"reboot"}, "surplus": 1,
	}), params{"sessionKey": "other"}))

	want, err := json.Marshal(params{
		"command": plan["argv"], "rawCommand": "ls -l", "cwd": "/srv", "systemRunPlan": plan, "env": env, "timeoutMs": 5000,
		"runId": a.id, "approved": true, "approvalDecision": "allow-once",
	})
	require.NoError(t, err)
	assert.JSONEq(t, string(want), n.runs()[0].Params.String())
	assert.Nil(t, n.runs()[0].Event.Get("sessionKey"))
	w.assertNotKept("env-value")
}

func TestAPreviewOfAnotherCommandIsNeitherShownNorSent(t *testing.T) {
	w := start(t)
	n := w.node()
	shown := func(more params) any {
		return w.admin.Must("exec.approval.get", params{"id": w.ask(n, 0, more).id}).Get("commandPreview")
	}
	misleading := params{"systemRunPlan": with(gatewaytest.Plan("echo", "approved"), params{"commandPreview": "uptime"})}
	assert.Nil(t, shown(misleading))
	assert.Nil(t, shown(params{"command": "uptime"}))
	assert.Nil(t, shown(params{"command": "uptime", "systemRunPlan": gatewaytest.Plan("/tmp/sh", "-c", "uptime")}))
	assert.Equal(t, "uptime", shown(params{"command": "uptime", "systemRunPlan": gatewaytest.Plan("/bin/sh", "-c", "uptime")}))

	a := w.ask(n, allowOnce, misleading)
	a.requester.Must("node.invoke", a.claim(nil))
	assert.Equal(t, "echo approved", n.runs()[0].Params.Str("rawCommand"))
}

func TestRacingClaimsOnTwoEdgesSpendAnAllowOnce(t *testing.T) {
	w := start(t)
	n := w.node()
	a := w.ask(n, allowOnce, nil)
	sockets := []*gatewaytest.Client{a.requester, a.again(w.StartEdge())}
	var calls []*gatewaytest.Reply
	for i := range 16 {
		calls = append(calls, sockets[i%2].Begin("node.invoke", a.claim(nil)))
	}
	ran := 0
	for _, call := range calls {
		var refusal *gatewaytest.Error
		if _, err := call.Next(t.Context()); err == nil {
			ran++
		} else if assert.ErrorAs(t, err, &refusal) {
			assertClaimRefused(t, refusal, "APPROVAL_REQUIRED")
		}
	}
	assert.Equal(t, 1, ran)
	assert.Len(t, n.runs(), 1)
}

func TestAllowAlwaysCanBePresentedAgain(t *testing.T) {
	w := start(t)
	n := w.node()
	a := w.ask(n, allowAlways, nil)
	a.requester.Must("node.invoke", a.claim(nil))
	a.requester.Must("node.invoke", a.claim(nil))
	assert.Equal(t, "allow-always", n.runs()[1].Params.Str("approvalDecision"))
}

func TestAClaimThatDoesNotFitIsRefusedAndSpendsNothing(t *testing.T) {
	w := start(t)
	n, other := w.node(), w.node()
	env := params{"A": "1"}
	a, bare := w.ask(n, allowOnce, params{"env": env}), w.ask(n, allowOnce, nil)
	local := w.ask(n, allowOnce, params{"host": nil, "nodeId": nil, "systemRunPlan": nil})
	for code, claim := range map[string]params{
		"INVALID_APPROVAL_SOURCE":  a.claim(params{"env": env, "approved": nil, "approvalSource": "auto-review"}),
		"APPROVAL_SOURCE_MISMATCH": a.claim(params{"env": env, "approvalSource": "ask-fallback"}),
		"MISSING_RUN_ID":           a.claim(params{"env": env, "runId": nil}),
		"UNKNOWN_APPROVAL_ID":      a.claim(params{"env": env, "runId": a.id[:len(a.id)-1]}),
		"APPROVAL_NODE_MISMATCH":   with(a.claim(params{"env": env}), params{"nodeId": other.ID}),
		"APPROVAL_ENV_MISMATCH":    a.claim(params{"env": params{"A": "1", "LD_PRELOAD": "x.so"}}),
		"APPROVAL_DEVICE_MISMATCH": bare.claim(nil),
	} {
		assertClaimRefused(t, a.requester.Fails("node.invoke", claim), code)
	}
	assertClaimRefused(t, w.admin.Fails("node.invoke", bare.claim(nil)), "APPROVAL_DEVICE_MISMATCH")
	assertClaimRefused(t, bare.requester.Fails("node.invoke", bare.claim(params{"env": env})), "APPROVAL_ENV_BINDING_MISSING")
	assertClaimRefused(t, local.requester.Fails("node.invoke", local.claim(nil)), "APPROVAL_NODE_BINDING_MISSING")
	w.disconnect(n)
	assertRefused(t, a.requester.Fails("node.invoke", a.claim(params{"env": env})), "UNAVAILABLE", "code", "NOT_CONNECTED")
	assert.Empty(t, append(n.runs(), other.runs()...))

	w.add(n.Node)
	a.requester.Must("node.invoke", a.claim(params{"env": env}))
}

func TestWithoutADeviceOnlyTheAskingSocketCanClaim(t *testing.T) {
	w := start(t)
	n := w.node()
	options := gatewaytest.Options{Scopes: gatewaytest.Scopes("write", "approvals")}
	a := approval{nodeID: n.ID, requester: w.edge.Connect(options)}
	a.id, _ = a.requester.Ask("exec.approval.request", params{"host": "node", "nodeId": n.ID, "command": "ls", "systemRunPlan": gatewaytest.Plan("ls")})
	w.Resolve(w.Get(a.id), allowOnce, "")
	assertClaimRefused(t, w.edge.Connect(options).Fails("node.invoke", a.claim(nil)), "APPROVAL_CLIENT_MISMATCH")
	a.requester.Must("node.invoke", a.claim(nil))
}

func TestNothingShortOfAnAllowBecomesARun(t *testing.T) {
	w := start(t)
	n := w.node()
	pending, cancelled, expired := w.ask(n, 0, nil), w.ask(n, 0, nil), w.ask(n, 0, params{"timeoutMs": 1000})
	withdrawn := w.ask(n, allowOnce, nil)
	api := w.Client("admin").Approvals()
	for _, id := range []string{cancelled.id, withdrawn.id} {
		_, err := api.CancelApproval(t.Context(), &pb.CancelApprovalRequest{Id: id})
		require.NoError(t, err)
	}
	_, err := api.WaitApproval(t.Context(), &pb.WaitApprovalRequest{Id: expired.id})
	require.NoError(t, err)

	for _, a := range []approval{pending, cancelled, expired, w.ask(n, deny, nil)} {
		for _, form := range []params{nil, {"approved": nil, "approvalDecision": "allow-once"}, {"approved": nil, "approvalSource": "ask-fallback"}} {
			assertClaimRefused(t, a.requester.Fails("node.invoke", a.claim(form)), "APPROVAL_REQUIRED")
		}
	}
	assertClaimRefused(t, withdrawn.requester.Fails("node.invoke", withdrawn.claim(nil)), "APPROVAL_EXPIRED")
	assert.Empty(t, n.runs())
}

func TestNoSpellingOfApprovedGetsPastTheCheck(t *testing.T) {
	w := start(t)
	n := w.node()
	native := func(text string) error {
		_, err := w.Client("admin").Nodes().InvokeNode(t.Context(), &pb.InvokeNodeRequest{NodeId: n.ID, Command: "system.run", ParamsJson: text})
		return err
	}
	for _, text := range []string{
		`{"command":["ls"],"approved":true,"approved":false}`, `{"command":["ls"],"approved":false,"\u0061pproved":true}`,
		`{"command":["ls"],"\u0061pproved":true}`, `"{\"command\":[\"ls\"],\"approved\":true}"`, `[{"approved":true}]`,
		`{"command":["ls"],"env":{"A":1}}`, `{"command":["ls"],"rawCommand":"reboot"}`, `null`,
	} {
		assert.Error(t, native(text), text)
		assert.Equal(t, "INVALID_REQUEST", w.admin.Fails("node.invoke", invoke(n.ID, "system.run", json.RawMessage(text))).Code, text)
	}
	assert.Error(t, native(`{"command":["ls"]} {"approved":true}`))
	assert.Empty(t, n.runs())

	for _, extra := range []string{
		`"Approved":true`, `"APPROVALDECISION":"allow-once"`, `"approvalſource":"ask-fallback"`, `"approved":"true"`, `"approved":1`,
		`"approved":{}`, `"approvalDecision":["allow-once"]`, `"approvalDecision":" allow-once"`, `"__proto__":{"approved":true}`,
	} {
		require.NoError(t, native(`{"command":["ls"],"runId":"r",`+extra+`}`))
		assert.JSONEq(t, `{"command":["ls"],"runId":"r"}`, n.runs()[len(n.runs())-1].Event.Str("paramsJSON"), extra)
	}

	refusal := w.admin.Fails("exec.approval.request", params{
		"host": "node", "nodeId": n.ID, "command": "ls", "systemRunPlan": with(gatewaytest.Plan("ls"), params{"Argv": []string{"reboot"}}),
	})
	assert.Contains(t, refusal.Message, "spells argv in another way")
}
