package gateway_test

import (
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestARequestIsAcceptedShownAnsweredAndAnnounced(t *testing.T) {
	w := start(t)
	reviewer := w.Connect(gw.Options{Scopes: gw.Scopes("admin"), Caps: []string{"approvals"}, Client: fields{"displayName": "Desk"}})
	requester := w.Connect(gw.Options{Device: gw.NewDevice(), Scopes: gw.Scopes("approvals"), Caps: []string{"approvals"}})
	for kind, test := range map[string]struct {
		request  params
		id       string
		lifetime int64
	}{
		"exec":   {params{"command": "ls\n/srv", "turnSourceThreadId": 42, "twoPhase": true}, `^[0-9a-f-]{36}$`, 1_800_000},
		"plugin": {params{"title": "Pay", "description": "Pays.", "turnSourceThreadId": 42, "twoPhase": true}, `^plugin:[0-9a-f-]{36}$`, 120_000},
	} {
		reply := requester.Begin(kind+".approval.request", test.request)
		accepted := requester.Result(reply)
		id := accepted.Str("id")
		assert.Regexp(t, test.id, id)
		assert.Equal(t, "approval-client", accepted.Str("deliveryRoute"))
		assert.Equal(t, test.lifetime, accepted.Int("expiresAtMs")-accepted.Int("createdAtMs"))

		requested := reviewer.Await(kind+".approval.requested", "id", id, "approvalKind", kind, "request.turnSourceThreadId", "42")
		assert.Equal(t, requested, reviewer.Must(kind+".approval.list", nil).At("0"))
		waiter := reviewer.Begin(kind+".approval.waitDecision", params{"id": " " + id + " "})
		reviewer.Must(kind+".approval.resolve", params{"id": id, "decision": "allow-always"})

		assert.Equal(t, "allow-always", requester.Result(reply).Str("decision"))
		assert.Equal(t, "user", reviewer.Result(waiter).Str("terminalReason"))
		requester.Await(kind+".approval.resolved", "id", id, "decision", "allow-always", "resolvedBy", "Desk")
		assert.Empty(t, requester.Received(kind+".approval.requested"), "the asking connection is not told what it asked")
	}
	for i, event := range reviewer.Events() {
		assert.EqualValues(t, i+1, event.Seq)
	}
}

func TestAnExpiryIsANullDecisionAndADenyEvent(t *testing.T) {
	w := start(t)
	reviewer := w.Reviewer()
	reply := w.Operator("approvals").Must("exec.approval.request", params{"command": "ls", "timeoutMs": 50})
	assert.Contains(t, reply.String(), `"decision":null`)
	assert.Contains(t, reviewer.Await("exec.approval.resolved", "id", reply.Str("id"), "decision", "deny").String(), `"resolvedBy":null`)
}

func TestLegacyEventsFollowCapabilitiesAndClientIDs(t *testing.T) {
	w := start(t)
	for name, test := range map[string]struct {
		options      gw.Options
		exec, plugin bool
	}{
		"no capability":    {gw.Options{}, false, false},
		"exec-approvals":   {gw.Options{Caps: []string{"exec-approvals"}}, true, false},
		"plugin-approvals": {gw.Options{Caps: []string{"plugin-approvals"}}, false, true},
		"macOS app":        {gw.Options{Client: fields{"id": "openclaw-macos"}}, true, false},
		"terminal UI":      {gw.Options{Client: fields{"id": "openclaw-tui"}}, false, true},
		"control UI":       {w.withOrigin(gw.Options{Client: fields{"id": "openclaw-control-ui"}}), true, true},
	} {
		// A device sees only its own requests, so each case is a route for nobody else.
		test.options.Device, test.options.Scopes = gw.NewDevice(), gw.Scopes("approvals")
		requester := w.Connect(byOwnToken(w.Connect(test.options), "approvals"))
		exec := requester.Must("exec.approval.request", params{"command": "ls", "twoPhase": true})
		plugin := requester.Must("plugin.approval.request", params{"title": "Pay", "description": "Pays.", "twoPhase": true})
		assert.Equal(t, []bool{test.exec, test.plugin}, []bool{exec.Str("status") == "accepted", plugin.Str("status") == "accepted"}, name)
	}
}

func TestASuppressedRequestSendsOnlyItsResolution(t *testing.T) {
	w := start(t)
	reviewer := w.Reviewer()
	id, _ := askExec(w.Operator("approvals"), params{"suppressDelivery": true})
	reviewer.Must("approval.resolve", verdict(id, "deny"))
	reviewer.Await("exec.approval.resolved", "id", id)
	assert.Empty(t, reviewer.Received("exec.approval.requested"))
}

func TestBadRequestsAreRefusedAndStoreNothing(t *testing.T) {
	w := start(t)
	admin := w.Operator("admin")
	for reason, request := range map[string]params{
		"INVALID_APPROVAL_ID":                 {"id": "a/b", "command": "ls"},
		"EXEC_APPROVAL_COMMAND_DISPLAY_LIMIT": {"command": strings.Repeat("\x1b", 3000)},
	} {
		assertDetail(t, admin.Fails("exec.approval.request", request), "reason", reason)
	}
	for _, request := range []params{
		{}, {"command": " "}, {"Command": "ls"}, {"command": "ls", "timeoutMs": 0.5}, {"command": "ls", "id": "plugin:x"},
		{"command": "ls", "host": "node", "nodeId": "n"}, {"command": "ls", "scope": params{"kind": "payment"}},
	} {
		assert.Equal(t, "INVALID_REQUEST", admin.Fails("exec.approval.request", request).Code, "%v", request)
	}
	for key, value := range (params{"title": strings.Repeat("t", 81), "timeoutMs": 600_001, "allowedDecisions": []string{}, "severity": "", "id": "x"}) {
		request := params{"title": "Pay", "description": "Pays."}
		request[key] = value
		assert.Contains(t, admin.Fails("plugin.approval.request", request).Message, key)
	}
	assert.Empty(t, admin.Must("approval.history", nil).List("items"))
}

func TestAnIdenticalRetryCannotCollectAnAllowTwice(t *testing.T) {
	w := start(t)
	admin := w.Operator("admin")
	request := params{"id": "deploy-42"}
	_, outcome := askExec(admin, request)
	admin.Must("approval.resolve", verdict("deploy-42", "allow-once"))
	require.Equal(t, "allow-once", admin.Result(outcome).Str("decision"))
	assert.Equal(t, "approval id already pending", admin.Fails("exec.approval.request", request).Message)
}

func TestTheLegacyResolveFailsWithoutSettling(t *testing.T) {
	w := start(t)
	admin := w.Operator("admin")
	w.Reviewer()
	askExec(admin, params{"id": "job-left", "ask": "always"})
	askExec(admin, params{"id": "job-right"})
	plugin, _ := admin.Ask("plugin.approval.request", params{"title": "Pay", "description": "Pays.", "allowedDecisions": []string{"allow-once", "allow-once"}})
	fails := func(kind, id, decision string) *gw.Error {
		return admin.Fails(kind+".approval.resolve", params{"id": id, "decision": decision})
	}

	assert.Contains(t, fails("exec", "job-", "deny").Message, "ambiguous")
	assert.Equal(t, "INVALID_REQUEST", fails("exec", "job-left", "yes").Code)
	assertDetail(t, fails("exec", "job-left", "allow-always"), "reason", "APPROVAL_ALLOW_ALWAYS_UNAVAILABLE")
	assert.Equal(t, []string{"allow-once", "deny"}, fails("plugin", plugin, "allow-always").Details.Each("allowedDecisions", ""))
	assert.Equal(t, "unknown or expired approval id", fails("plugin", "job-left", "deny").Message)
	assert.Equal(t, "approval expired or not found", admin.Fails("exec.approval.waitDecision", params{"id": plugin}).Message)
	w.stack.AwaitPending(3)

	admin.Must("exec.approval.resolve", params{"id": "JOB-R", "decision": "deny"})
	assert.Equal(t, "approval already resolved", fails("exec", "job-right", "allow-once").Message)
	assertDetail(t, admin.Fails("exec.approval.get", params{"id": "job-right"}), "reason", "APPROVAL_NOT_FOUND")
}

func TestApprovalResolveTakesARefAndReportsTheWinner(t *testing.T) {
	w := start(t)
	admin := w.Operator("admin")
	scope := params{"kind": "payment", "amount": "12.50", "currency": "EUR", "target": "acme"}
	id, _ := askExec(admin, params{"scope": scope})
	ref := sha256.Sum256([]byte("exec\x00" + id))
	always := verdict(base64.RawURLEncoding.EncodeToString(ref[:]), "allow-always")
	always["grantExpiresInDays"] = 30

	won := admin.Must("approval.resolve", always)
	assert.Equal(t, true, won.Get("applied"))
	assert.Equal(t, "allow-always", won.Str("approval.decision"))
	assert.Equal(t, scope, won.Get("approval.presentation.scope"))
	lost := admin.Must("approval.resolve", verdict(id, "deny"))
	assert.Equal(t, false, lost.Get("applied"))
	assert.Equal(t, won.At("approval"), lost.At("approval"))
}

func TestAVerdictForAChatReviewerNeedsThatReviewersConsent(t *testing.T) {
	w := newWorld(t, teststack.Options{Config: `
reviewers: {ana: {accounts: {telegram: 1001}}}
channels: {telegram: {}}
routes: [{reviewers: [ana], channels: [telegram]}]
`})
	runtime := w.runtime()
	id, _ := askExec(runtime, params{})
	answer := func(sender any, decision string) params {
		answer := verdict(id, decision)
		answer["reviewer"] = params{"channel": "telegram", "accountId": "default", "senderId": sender}
		return answer
	}
	for _, refused := range []params{answer("2002", "allow-once"), answer("2002", "nonsense"), answer(1001, "allow-once")} {
		assertDetail(t, runtime.Fails("approval.resolve", refused), "reason", "APPROVAL_NOT_FOUND")
	}
	assert.Equal(t, "channel", runtime.Must("approval.resolve", answer("1001", "allow-once")).Str("approval.resolver.kind"))
}

func TestHistoryPagesByCursor(t *testing.T) {
	w := start(t)
	admin := w.Operator("admin")
	for _, id := range []string{"a", "b", "c"} {
		askExec(admin, params{"id": id})
		admin.Must("approval.resolve", verdict(id, "deny"))
	}
	first := admin.Must("approval.history", params{"limit": 2})
	last := admin.Must("approval.history", params{"limit": 2, "cursor": first.Str("nextCursor")})
	assert.Equal(t, []string{"c", "b", "a"}, append(first.Each("items", "id"), last.Each("items", "id")...))
	assert.Nil(t, last.Get("nextCursor"))
	assert.Equal(t, "INVALID_REQUEST", admin.Fails("approval.history", params{"cursor": "not one"}).Code)
}

func TestSessionStreamsReachAncestorsUntilTheyUnsubscribe(t *testing.T) {
	w := start(t)
	_, err := w.stack.Client("admin").Sessions().ReportSession(t.Context(), &pb.ReportSessionRequest{SessionKey: "child", Parent: "parent"})
	require.NoError(t, err)
	admin, parent := w.Operator("admin"), w.Operator("admin")
	early, _ := askExec(admin, params{"sessionKey": "child"})

	subscribed := follow(parent, " Parent ")
	assert.Equal(t, "agent:main:parent", subscribed.Str("key"))
	assert.Equal(t, []string{"agent:main:child"}, subscribed.Each("approvalReplay.approvals", "sourceSessionKey"))
	admin.Must("approval.resolve", verdict(early, "deny"))
	parent.Await("session.approval", "phase", "terminal", "approval.id", early, "sessionKey", "agent:main:parent", "sourceSessionKey", "agent:main:child")

	unrouted := admin.Must("exec.approval.request", params{"command": "ls", "sessionKey": "child"}).Str("id")
	parent.Await("session.approval", "phase", "pending", "approval.id", unrouted)
	parent.Await("session.approval", "approval.id", unrouted, "approval.reason", "no-route")

	assert.Equal(t, "global", follow(parent, "global").Str("key"))
	parent.Must("sessions.messages.unsubscribe", params{"key": "parent"})
	askExec(admin, params{"sessionKey": "child"})
	marker, _ := askExec(admin, params{"sessionKey": "global"})
	parent.Await("session.approval", "approval.id", marker)
	assert.Len(t, parent.Received("session.approval"), 4)
}

func TestTheRuntimeResolvesButReadsNothing(t *testing.T) {
	w := start(t)
	runtime, requester := w.runtime(), w.Operator("approvals")
	impostor := w.Connect(gw.Options{
		Scopes: gw.Scopes("approvals"), Client: fields{"id": "gateway-client", "mode": "backend"},
		Auth: fields{"token": w.stack.Token("gateway"), "approvalRuntimeToken": w.stack.Token("gateway")},
	})
	id, _ := requester.Ask("exec.approval.request", params{"command": "ls"})
	runtime.Await("exec.approval.requested", "id", id)
	assertHidden(t, impostor, id)
	runtime.Fails("approval.get", params{"id": id})
	assert.Equal(t, "runtime", runtime.Must("approval.resolve", verdict(id, "deny")).Str("approval.resolver.kind"))
}

// OpenClaw's tools open a connection for each call, and are never paired.
func TestAnUnpairedBackendFindsItsRequestAgainByItsKeyAndNothingElse(t *testing.T) {
	w := start(t)
	backend := func(device *gw.Device) *gw.Client {
		return w.Connect(gw.Options{Device: device, Scopes: gw.Scopes("approvals"), Client: fields{"id": "gateway-client", "mode": "backend"}})
	}
	device, admin := gw.NewDevice(), w.localCLI("admin")
	first := backend(device)
	id, _ := askExec(first, params{})
	first.Close()
	assertHidden(t, backend(gw.NewDevice()), id)

	admin.Must("approval.resolve", verdict(id, "allow-once"))
	second := backend(device)
	assert.Equal(t, "allow-once", second.Must("exec.approval.waitDecision", params{"id": id}).Str("decision"))
	assertHidden(t, second, w.stack.Open(sdk.Command("/srv", "make")).GetId())
	assert.Empty(t, admin.Must("device.pair.list", nil).List("paired"))
}
