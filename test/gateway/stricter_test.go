package gateway_test

// These tests cover the places where approvald deliberately differs from OpenClaw's own gateway; see docs/gateway.md.

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

func follow(client *gw.Client, key string) gw.Value {
	return client.Must("sessions.messages.subscribe", params{"key": key, "includeApprovals": true})
}

func TestWithoutAListOnlyAdminsAndTheRequestersDeviceReview(t *testing.T) {
	w := start(t)
	requester, stranger := w.Operator("approvals"), w.Operator("approvals", "read")
	id, _ := askExec(requester, params{"sessionKey": "ops"})

	assertHidden(t, stranger, id)
	assert.Empty(t, follow(stranger, "ops").List("approvalReplay.approvals"))
	assert.Equal(t, "pending", statusOf(w.Operator("admin"), id))
	assert.Equal(t, "pending", statusOf(w.Connect(byOwnToken(requester, "approvals")), id))
}

func TestAReviewerListAlsoShutsOutTheRequestersDevice(t *testing.T) {
	w := start(t)
	device, named := w.Operator("approvals"), w.Operator("approvals")
	runtime := w.Connect(gw.Options{
		Device: device.Device(), Scopes: gw.Scopes("approvals"), Client: fields{"id": "gateway-client", "mode": "backend"},
		Auth: fields{"token": w.stack.Token("gateway"), "approvalRuntimeToken": w.stack.Token("runtime")},
	})
	id, outcome := askExec(runtime, params{"approvalReviewerDeviceIds": []string{named.Device().ID}})

	assertHidden(t, device, id)
	named.Must("exec.approval.resolve", params{"id": id, "decision": "deny"})
	assert.Equal(t, "deny", runtime.Result(outcome).Str("decision"))
}

func TestHistoryShowsOnlyWhatTheCallerMayReview(t *testing.T) {
	w := start(t)
	named := w.Operator("approvals")
	id, _ := askExec(w.runtime(), params{"approvalReviewerDeviceIds": []string{named.Device().ID}})
	named.Must("approval.resolve", verdict(id, "deny"))

	assert.Equal(t, []string{id}, named.Must("approval.history", nil).Each("items", "id"))
	for _, stranger := range []*gw.Client{w.Operator("approvals"), w.localCLI("approvals"), w.runtime()} {
		assert.Empty(t, stranger.Must("approval.history", nil).List("items"))
	}
}

func TestOnlyAdminsSeeRoutingKeysAndTheResolversID(t *testing.T) {
	w := start(t)
	requester, admin := w.Operator("approvals"), w.Operator("admin")
	follow(admin, "ops")
	id, _ := askExec(requester, params{"sessionKey": "ops"})
	admin.Must("approval.resolve", verdict(id, "deny"))

	plain := requester.Must("approval.get", params{"id": id}).At("approval")
	assert.Nil(t, plain.Get("source"))
	assert.Equal(t, map[string]any{"kind": "device"}, plain.Get("resolver"))
	full := admin.Must("approval.get", params{"id": id}).At("approval")
	assert.Equal(t, "agent:main:ops", full.Str("source.sessionKey"))
	assert.Equal(t, admin.Device().ID, full.Str("resolver.id"))
	streamed := admin.Await("session.approval", "phase", "terminal").At("approval")
	assert.Nil(t, streamed.Get("source"))
	assert.Nil(t, streamed.Get("resolver"))
}

func TestNativeKindsGrantsAndLinksFitTheClosedSchemas(t *testing.T) {
	w := newWorld(t, teststack.Options{Env: []string{"APPROVALD_PUBLIC_URL=https://approve.example.com"}})
	reviewer := w.Reviewer()
	proposal := w.stack.Open(&pb.Action{Kind: &pb.Action_SystemAgent{SystemAgent: &pb.SystemAgentAction{
		Title: "Edit the config", Description: "Turns on backups.", ProposalHash: strings.Repeat("a", 64),
	}}})
	assert.Equal(t, "Edit the config", reviewer.Await("openclaw.approval.requested", "id", proposal.GetId()).Str("request.title"))
	assert.Equal(t, []string{proposal.GetId()}, reviewer.Must("openclaw.approval.list", nil).Each("", "id"))
	assert.Nil(t, reviewer.Must("approval.get", params{"id": proposal.GetId()}).Get("approval.url"))
	assert.Equal(t, "https://approve.example.com/approve/"+proposal.GetId(),
		reviewer.Bridge("ApprovalService/GetApproval", params{"id": proposal.GetId()}).Str("approval.url"))

	first := w.stack.Open(sdk.Command("/srv", "git", "status"))
	reviewer.Must("exec.approval.resolve", params{"id": first.GetId(), "decision": "allow-always", "grantExpiresInDays": 2})
	granted := reviewer.Must("approval.get", params{"id": w.stack.Open(sdk.Command("/srv", "git", "status")).GetId()}).At("approval")
	assert.Equal(t, []string{"allowed", "user", "system"}, []string{granted.Str("status"), granted.Str("reason"), granted.Str("resolver.kind")})

	grant := reviewer.Must("exec.approval.grants.list", nil).At("grants.0")
	assert.Equal(t, "git status", grant.Str("command"))
	assert.EqualValues(t, 2*24*3600*1000, grant.Int("expiresAtMs")-grant.Int("createdAtMs"))
	for _, want := range []string{"revoked", "already-revoked"} {
		assert.Equal(t, want, reviewer.Must("exec.approval.grants.revoke", params{"grantId": grant.Str("grantId")}).Str("outcome"))
	}
}

func TestAMalformedVerdictDeniesOnlyFromSomeoneWhoMayReview(t *testing.T) {
	w := start(t)
	requester, stranger, admin := w.Operator("approvals"), w.Operator("approvals"), w.Operator("admin")
	for name, fault := range map[string]params{
		"wrong kind": {"kind": "plugin"}, "no kind": {"kind": nil}, "unknown decision": {"decision": "ALLOW-ONCE"},
		"decision of another type": {"decision": true}, "not on offer": {"decision": "allow-always"},
		"unknown field": {"until": "noon"}, "field in another case": {"Kind": "exec"}, "lifetime out of range": {"grantExpiresInDays": 0},
	} {
		id, outcome := askExec(requester, params{"ask": "always"})
		malformed := verdict(id, "allow-once")
		for key, value := range fault {
			malformed[key] = value
		}
		stranger.Fails("approval.resolve", malformed)
		require.Equal(t, "pending", statusOf(admin, id), name)

		assert.Equal(t, "malformed-verdict", admin.Must("approval.resolve", malformed).Str("approval.reason"), name)
		assert.Equal(t, "deny", requester.Result(outcome).Str("decision"), name)
	}
}

func TestRepeatingAVerdictForJob1NeverSettlesJob10(t *testing.T) {
	w := start(t)
	requester, admin := w.Operator("approvals"), w.Operator("admin")
	allow := params{"id": "job-1", "decision": "allow-once"}
	askExec(requester, params{"id": "job-1"})
	admin.Must("exec.approval.resolve", allow)
	askExec(requester, params{"id": "job-10"})
	admin.Must("exec.approval.resolve", allow)
	assert.Equal(t, "pending", statusOf(admin, "job-10"))

	// The answer comes from the ledger, so it is the same when every process has forgotten.
	w.stack.Restart()
	w.AwaitReady()
	requester, admin = w.Operator("approvals"), w.Operator("admin")
	askExec(requester, params{"id": "job-11"})
	admin.Must("exec.approval.resolve", allow)
	assert.Equal(t, "pending", statusOf(admin, "job-11"))
	assert.Equal(t, "allow-once", admin.Must("exec.approval.waitDecision", params{"id": "job-1"}).Str("decision"))
}

func TestALegacyVerdictIsRecordedUnderItsDevice(t *testing.T) {
	w := start(t)
	admin := w.Connect(gw.Options{Device: gw.NewDevice(), Scopes: gw.Scopes("admin"), Client: fields{"displayName": "someone else"}})
	id, _ := askExec(w.Operator("approvals"), params{})
	admin.Must("exec.approval.resolve", params{"id": id, "decision": "allow-once"})

	resolver := w.stack.Get(id).GetOutcome().GetResolver()
	assert.Equal(t, pb.ResolverKind_RESOLVER_KIND_DEVICE, resolver.GetKind())
	assert.Equal(t, admin.Device().ID, resolver.GetId())
}

func TestNoRouteIsARecordedDenialThatCannotBeAllowedLater(t *testing.T) {
	w := start(t)
	requester, admin := w.Operator("approvals"), w.Operator("admin")
	reply := requester.Must("exec.approval.request", params{"command": "make deploy", "twoPhase": true})
	id := reply.Str("id")
	assert.Contains(t, reply.String(), `"decision":null`)
	assert.Equal(t, "no-route", requester.Must("exec.approval.waitDecision", params{"id": id}).Str("terminalReason"))

	for _, decision := range []string{"allow-once", "deny"} {
		assertDetail(t, admin.Fails("exec.approval.resolve", params{"id": id, "decision": decision}), "reason", "APPROVAL_ALREADY_RESOLVED")
	}
	assert.Equal(t, "denied", statusOf(admin, id))
	consume := params{"id": id, "action": params{"exec": params{"command": "make deploy"}}}
	assertDetail(t, requester.Fails("approvald.call", params{"method": "approvald.v1.ApprovalService/ConsumeApproval", "request": consume}),
		"reason", "ERROR_REASON_NOT_ALLOWED")
}

func TestAGracefulStopCancelsAtOnceAndTellsTheWaiters(t *testing.T) {
	w := start(t)
	requester := w.Operator("approvals")
	id, outcome := askExec(requester, params{})
	w.stack.Stop()

	assert.Contains(t, requester.Result(outcome).String(), `"decision":null`)
	requester.Await("shutdown")
	assert.Equal(t, 1012, requester.CloseCode())
	assert.Contains(t, w.stack.Approvald.Logs(), "gateway-restart", "the stopping process itself cancelled it")
	w.stack.Start()
	assert.Equal(t, pb.Status_STATUS_CANCELLED, w.stack.Get(id).GetStatus())
}

func TestTimeoutBehaviorIsAcceptedAndNeverAllows(t *testing.T) {
	w := start(t)
	w.Reviewer()
	requester := w.Operator("approvals")
	reply := requester.Must("plugin.approval.request", params{"title": "Pay", "description": "Pays.", "timeoutBehavior": "allow", "timeoutMs": 50})
	assert.Contains(t, reply.String(), `"decision":null`)
	assert.Equal(t, "expired", statusOf(requester, reply.Str("id")))
}

func TestListsAndEventsCarryNoRawArgumentsPlanOrEnvironment(t *testing.T) {
	w := start(t)
	reviewer := w.Reviewer()
	argv := []string{"deploy", "--token", "made0up0secret0value"}
	id, _ := askExec(w.Operator("approvals"), params{
		"host": "node", "nodeId": "builder", "command": "deploy", "commandArgv": argv, "env": fields{"REGION": "made0up0secret0region"},
		"systemRunPlan": params{"argv": argv, "commandText": strings.Join(argv, " "), "cwd": "/srv", "agentId": nil, "sessionKey": nil},
	})
	for _, view := range []gw.Value{reviewer.Await("exec.approval.requested", "id", id), reviewer.Must("exec.approval.list", nil).At("0")} {
		assert.Equal(t, "deploy --token ***", view.Str("request.command"))
		assert.Equal(t, []string{"REGION"}, view.Each("request.envKeys", ""))
		assert.NotRegexp(t, `secret0|commandArgv|systemRunPlan|systemRunBinding`, view.String())
	}
}

func TestAMaskNeverHidesWhatTheShellWouldRun(t *testing.T) {
	w := start(t)
	admin := w.Operator("admin")
	for command, shown := range map[string]string{
		"TOKEN=a;reboot ls":    "TOKEN=***;reboot ls",
		"PASSWORD=`reboot` ls": "PASSWORD=`reboot` ls",
	} {
		id, _ := askExec(admin, params{"command": command})
		assert.Equal(t, shown, admin.Must("exec.approval.get", params{"id": id}).Str("commandText"))
	}
}

func TestArgumentsThatDifferFromTheTextReachLegacyReviewers(t *testing.T) {
	w := start(t)
	admin := w.Operator("admin")
	id, _ := askExec(admin, params{"command": "ls", "commandArgv": []string{"rm", "-r", "/srv"}})
	assert.Contains(t, admin.Must("approval.get", params{"id": id}).Str("approval.presentation.warningText"), "[rm] [-r] [/srv]")

	tool := w.stack.Open(&pb.Action{Kind: &pb.Action_Plugin{Plugin: &pb.PluginAction{
		Title: "Query", Description: "Runs SQL.", ArgumentsJson: `{"sql":"DROP TABLE rides"}`, Detail: strings.Repeat("é", 20_000),
	}}})
	detail := admin.Must("approval.get", params{"id": tool.GetId()}).Str("approval.presentation.detail")
	assert.Contains(t, detail, "DROP TABLE rides")
	assert.Len(t, []rune(detail), 16_384)
	assert.True(t, strings.HasSuffix(detail, "…[truncated]"))
}

func TestASystemAgentApprovalAlwaysOffersThePairThatTheSchemaFixes(t *testing.T) {
	w := start(t)
	ask := func(decisions string) response {
		return w.request("POST", "/v1/approvals", "agent", `{"decisions": [`+decisions+`], "delivery": {"waiveRoute": true}, "action":
			{"systemAgent": {"title": "Edit", "description": "Edits.", "proposalHash": "`+strings.Repeat("a", 64)+`"}}}`)
	}
	id := ask(`"DECISION_DENY", "DECISION_ALLOW_ONCE"`).Str("approval.id")
	shown := w.localCLI("admin").Must("approval.get", params{"id": id})
	assert.Equal(t, []string{"allow-once", "deny"}, shown.Each("approval.presentation.allowedDecisions", ""))
	assert.Equal(t, 400, ask(`"DECISION_ALLOW_ALWAYS"`).status)
}
