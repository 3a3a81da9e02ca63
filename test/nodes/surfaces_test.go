package nodes_test

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/gatewaytest"
)

func TestCommandsStayOffUntilSomeoneWithTheScopesApprovesThem(t *testing.T) {
	w := start(t)
	n := gatewaytest.NewNode("builder")
	socket := w.edge.Connect(n.Options())
	request := params{"requestId": w.admin.Await("node.pair.requested", "nodeId", n.ID).Str("requestId")}
	assertRefused(t, w.admin.Fails("node.invoke", invoke(n.ID, "system.which", nil)), "UNAVAILABLE", "code", "PAIRING_CHANGED")
	assertRefused(t, socket.Fails("node.event", params{"event": "node.presence.alive"}), "UNAVAILABLE", "code", "PAIRING_CHANGED")

	reader := w.edge.Operator("read")
	seen := reader.Must("node.list", nil).At("nodes.0")
	assert.Equal(t, "pending-approval", seen.Str("approvalState"))
	assert.Nil(t, seen.Get("pendingRequestId"))
	assertRefused(t, w.edge.Operator("pairing", "write").Fails("node.pair.approve", request), "FORBIDDEN", "missingScope", "operator.admin")

	assert.ElementsMatch(t, n.Commands, w.admin.Must("node.pair.approve", request).Each("node.commands", ""))
	w.admin.Must("node.invoke", invoke(n.ID, "system.which", nil))
	assert.Len(t, n.Invocations(""), 1)
	assert.Len(t, n.Heard("node.pair.resolved"), 1)
	reader.Must("health", nil)
	assert.Empty(t, reader.Received("node.pair.resolved"))
}

func TestARequestStandsForOneSurfaceAndOutlivesARestart(t *testing.T) {
	w := start(t)
	n := w.node("system.which")
	declare := func(commands ...string) gatewaytest.Value {
		n.Commands = commands
		w.edge.Connect(n.Options())
		return w.describe(n.ID)
	}
	wider := declare("system.which", "system.notify")
	assert.Equal(t, "pending-reapproval", wider.Str("approvalState"))
	assert.Equal(t, []string{"system.which"}, wider.Each("commands", ""))
	assertRefused(t, w.admin.Fails("node.invoke", invoke(n.ID, "system.notify", nil)), "INVALID_REQUEST", "reason", "command not declared by node")

	w.Kill()
	w.comeBack()
	first := wider.Str("pendingRequestId")
	assert.Equal(t, first, declare("system.notify", "system.which").Str("pendingRequestId"))

	second := declare("system.which", "system.run").Str("pendingRequestId")
	w.admin.Await("node.pair.resolved", "requestId", first, "decision", "rejected")
	assert.Equal(t, "INVALID_REQUEST", w.admin.Fails("node.pair.approve", params{"requestId": first}).Code)

	assert.Equal(t, "approved", declare("system.which").Str("approvalState"))
	w.admin.Await("node.pair.resolved", "requestId", second, "decision", "rejected")
}

func TestANewPermissionNeedsApprovalButLosingOneDoesNot(t *testing.T) {
	w := start(t)
	n := w.node()
	for _, step := range []struct {
		granted bool
		state   string
	}{{false, "approved"}, {true, "pending-reapproval"}} {
		options := n.Options()
		options.Extra["permissions"] = params{"camera": step.granted}
		w.edge.Connect(options)
		assert.Equal(t, step.state, w.describe(n.ID).Str("approvalState"))
		assert.Equal(t, false, w.describe(n.ID).Get("permissions.camera"))
	}
}

func TestASetupCodeApprovesOnlyTheFirstSurface(t *testing.T) {
	w := start(t)
	code, err := base64.RawURLEncoding.DecodeString(w.admin.Must("device.pair.setupCode", params{"publicUrl": w.edge.SocketURL(), "bootstrapProfile": "node"}).Str("setupCode"))
	require.NoError(t, err)
	var setup gatewaytest.Value
	require.NoError(t, setup.UnmarshalJSON(code))
	n := gatewaytest.NewNode("builder", "system.which")
	options := n.Options()
	options.Auth = map[string]string{"bootstrapToken": setup.Str("bootstrapToken")}
	w.edge.Connect(options)
	assert.Equal(t, "approved", w.describe(n.ID).Str("approvalState"))

	n.Commands = []string{"system.which", "system.run"}
	w.edge.Connect(n.Options())
	assert.Equal(t, "pending-reapproval", w.describe(n.ID).Str("approvalState"))
}

func TestTheConfiguredListsChangeWhatANodeMayOffer(t *testing.T) {
	w := startWith(t, "nodes:\n  allow: [camera.snap, sms.send, System.Run, worker.start]\n  deny: [sms.send, system.which]\n")
	n := w.node("camera.snap", "sms.send", "system.which", "made.up", "System.Run", "worker.start", "fs.listDir", "system.execApprovals.set")
	assert.Equal(t, []string{"System.Run", "camera.snap", "fs.listDir", "system.execApprovals.set", "worker.start"}, w.describe(n.ID).Each("commands", ""))
	for _, command := range []string{"sms.send", "system.which", "made.up", "System.Run", "worker.start", "system.execApprovals.set"} {
		assertRefused(t, w.admin.Fails("node.invoke", invoke(n.ID, command, params{"approved": true})), "INVALID_REQUEST", "command", command)
	}
	assertRefused(t, w.edge.Operator("write").Fails("node.invoke", invoke(n.ID, "fs.listDir", nil)), "FORBIDDEN", "missingScope", "operator.admin")
	assert.Empty(t, n.Invocations(""))
	w.admin.Must("node.invoke", invoke(n.ID, "camera.snap", nil))

	w.Reload("nodes:\n  allow: [camera.snap]\n  deny: [camera.snap]\n")
	assertRefused(t, w.admin.Fails("node.invoke", invoke(n.ID, "camera.snap", nil)), "INVALID_REQUEST", "reason", "command not allowlisted")
}

func TestRemovalEndsTheNodeAndItsCallsButNotItsOtherRole(t *testing.T) {
	w := start(t)
	n := w.scripted(silent)
	operator := w.edge.Connect(gatewaytest.Options{Device: n.Device, Scopes: gatewaytest.Scopes("read"), Client: map[string]string{"deviceFamily": "Linux"}})
	call := w.admin.Begin("node.invoke", invoke(n.ID, "system.which", nil))
	w.awaitInvocation(n, "system.which")

	w.admin.Must("node.pair.remove", params{"nodeId": n.ID})
	assertRefused(t, w.admin.Failure(call), "UNAVAILABLE", "nodeError.code", "DISCONNECTED")
	assert.Equal(t, 4001, n.socket.CloseCode())
	w.admin.Await("node.pair.resolved", "nodeId", n.ID, "decision", "removed")
	assert.Empty(t, operator.Must("node.list", nil).List("nodes"))
	assert.Equal(t, "role-upgrade", w.edge.Open(n.Options()).Refused().Details.Str("reason"))
}

func TestARemovedDeviceLosesItsSurface(t *testing.T) {
	w := start(t)
	n := w.node()
	w.admin.Must("device.pair.remove", params{"deviceId": n.ID})
	w.edge.Connect(n.Options())
	assert.Equal(t, "pending-approval", w.describe(n.ID).Str("approvalState"))
}

func TestADeviceTokenWithoutAdminManagesNoOtherNode(t *testing.T) {
	w := start(t)
	n := gatewaytest.NewNode("builder", "system.notify")
	w.edge.Connect(n.Options())
	first := w.edge.Operator("pairing", "write")
	confined := w.edge.Connect(gatewaytest.Options{
		Device: first.Device(), Scopes: gatewaytest.Scopes("pairing", "write"), Auth: map[string]string{"deviceToken": first.Hello.Str("auth.deviceToken")},
	})
	request := params{"requestId": first.Must("node.pair.list", nil).Str("pending.0.requestId")}
	assert.Empty(t, confined.Must("node.pair.list", nil).List("pending"))
	for method, with := range map[string]params{
		"node.pair.approve": request, "node.pair.reject": request,
		"node.pair.remove": {"nodeId": n.ID}, "node.rename": {"nodeId": n.ID, "displayName": "mine"},
	} {
		assert.Contains(t, confined.Fails(method, with).Message, "no such", method)
	}
	first.Must("node.pair.approve", request)
}

func TestWatchersSeeANodeComeReportAndGo(t *testing.T) {
	w := start(t)
	watch, err := w.Client("admin").Nodes().WatchNodes(t.Context(), &pb.WatchNodesRequest{})
	require.NoError(t, err)
	next := func() *pb.NodeEvent {
		response, err := watch.Recv()
		require.NoError(t, err)
		return response.GetEvent()
	}
	require.Nil(t, next())
	n := w.node()
	assert.Equal(t, n.ID, next().GetRequested().GetNodeId())
	assert.Equal(t, n.ID, next().GetChangedNodeId())
	assert.Equal(t, pb.SurfaceDecision_SURFACE_DECISION_APPROVED, next().GetResolved().GetDecision())
	assert.Equal(t, n.ID, next().GetChangedNodeId())

	report := func(payload params) string {
		return n.socket.Must("node.event", params{"event": "node.host.stats", "payload": payload}).Str("reason")
	}
	assert.Equal(t, "invalid_payload", report(params{"cpuCount": 4, "memoryTotalBytes": 8, "memoryFreeBytes": 9}))
	assert.Equal(t, "updated", report(params{"cpuCount": 4, "memoryTotalBytes": 8, "memoryFreeBytes": 2}))
	assert.EqualValues(t, 4, next().GetStats().GetHostStats().GetCpuCount())
	assert.EqualValues(t, 2, w.admin.Await("node.hostStats", "nodeId", n.ID).Int("hostStats.memoryFreeBytes"))
	assert.Equal(t, "persisted", n.socket.Must("node.event", params{"event": "node.presence.alive"}).Str("reason"))
	assert.Equal(t, "unsupported_event", n.socket.Must("node.event", params{"event": "voice.transcript"}).Str("reason"))
	assert.Equal(t, []any{}, n.socket.Must("skills.bins", nil).Get("bins"))
	assert.Equal(t, n.ID, n.socket.Must("node.runnerInventory.update", params{"protocolFeatures": []string{}}).Str("nodeId"))
	assert.Equal(t, n.ID, n.socket.Must("node.skills.update", params{"skills": []string{}}).Str("nodeId"))

	n.socket.Close()
	assert.Equal(t, n.ID, next().GetChangedNodeId())
	assertRefused(t, w.admin.Fails("node.invoke", invoke(n.ID, "system.which", nil)), "UNAVAILABLE", "code", "NOT_CONNECTED")
}
