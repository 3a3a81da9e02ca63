package nodes_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

const mcp = "mcp.tools.call.v1"

func publish(n node, tools ...params) gatewaytest.Value {
	for _, tool := range tools {
		tool["pluginId"], tool["description"] = "notes", "Works on notes\u202e"
	}
	return n.socket.Must("node.pluginTools.update", params{"tools": append([]params{}, tools...)})
}

func (w *world) nodeWithSearch() node {
	n := w.node(mcp, "system.run", "fs.listDir")
	publish(n, params{"name": "search", "command": mcp, "mcp": params{"server": "notes", "tool": "find"}},
		params{"name": "shell", "command": "system.run"}, params{"name": "ls", "command": "fs.listDir"}, params{"name": "which", "command": "system.which"})
	return n
}

func TestTheCatalogHasTheCallableToolsOfConnectedNodes(t *testing.T) {
	w := start(t)
	n := w.nodeWithSearch()
	assert.Equal(t, []string{"search", "shell", "ls"}, w.describe(n.ID).Each("nodePluginTools", "name"))
	catalog := func() gatewaytest.Value { return w.admin.Must("tools.catalog", nil) }
	assert.Equal(t, []string{"ls", "search"}, catalog().Each("groups.0.tools", "id"))
	assert.Equal(t, `Works on notes\u{202E}`, catalog().Str("groups.0.tools.0.description"))
	effective := w.admin.Must("tools.effective", params{"sessionKey": "main"})
	assert.Equal(t, []string{"plugin", "mcp"}, effective.Each("groups", "id"))
	assert.Equal(t, "find", effective.Str("groups.1.tools.0.mcpToolName"))

	rival := w.node(mcp)
	publish(rival, params{"name": "search", "command": mcp})
	assert.ElementsMatch(t, []string{"ls", "search." + n.ID[:16], "search." + rival.ID[:16]}, catalog().Each("groups.0.tools", "id"))
	assert.Equal(t, "not_found", w.admin.Must("tools.invoke", params{"name": "search"}).Str("error.code"))

	publish(rival)
	w.disconnect(n)
	assert.Equal(t, []any{}, catalog().Get("groups"))
}

func TestAToolIsCalledOnceAfterAnAllowAndNotAfterADeny(t *testing.T) {
	w := start(t)
	n, caller := w.nodeWithSearch(), w.edge.Operator("write")
	request := params{"name": "search", "args": json.RawMessage(`{"query":"\u0078"}`), "confirm": true, "idempotencyKey": "k1"}
	calls := []*gatewaytest.Reply{caller.Begin("tools.invoke", request), caller.Begin("tools.invoke", request)}
	asked := w.AwaitPending(1)[0]
	shown := asked.GetPresentation().GetPlugin()
	assert.Contains(t, shown.GetArguments(), `"query": "x"`)
	assert.Contains(t, shown.GetDetail(), n.ID)
	assert.Empty(t, n.Invocations(""))

	w.Resolve(asked, allowOnce, "")
	first, second := caller.Result(calls[0]), caller.Result(calls[1])
	if first.Get("ok") == false {
		first, second = second, first
	}
	assert.JSONEq(t, `{"server":"notes","tool":"find","arguments":{"query":"x"}}`, first.At("output").String())
	assert.Equal(t, asked.GetId(), first.Str("approvalId"))
	assert.Contains(t, second.Str("error.message"), "already been used")
	assert.NotNil(t, w.Get(asked.GetId()).GetOutcome().GetConsumeTime())
	assert.Contains(t, caller.Fails("tools.invoke", with(request, params{"args": params{"query": "y"}})).Message, "belongs to another call")

	call := caller.Begin("tools.invoke", params{"name": "search"})
	w.Resolve(w.AwaitPending(1)[0], deny, "not now")
	refused := caller.Result(call)
	assert.Equal(t, false, refused.Get("ok"))
	assert.Contains(t, refused.Str("error.message"), "not now")
	assert.Len(t, n.Invocations(""), 1)
}

func TestAToolIsNoWayAroundTheRulesOfInvocation(t *testing.T) {
	w := start(t)
	n, caller := w.nodeWithSearch(), w.edge.Operator("write")
	shell := params{"name": "shell", "args": params{"command": []string{"reboot"}, "approved": true}}
	assert.Equal(t, "not_found", w.admin.Must("tools.invoke", shell).Str("error.code"))
	assertRefused(t, caller.Fails("tools.invoke", params{"name": "ls"}), "FORBIDDEN", "missingScope", "operator.admin")
	assert.Equal(t, "requires_approval", caller.Must("tools.invoke", params{"name": "search", "confirm": false}).Str("error.code"))
	for _, arguments := range []string{`{"path":"a","path":"b"}`, `[]`, `{},"server":"other"`} {
		_, err := w.Client("admin").Nodes().InvokeTool(t.Context(), &pb.InvokeToolRequest{Name: "search", ArgumentsJson: arguments})
		require.ErrorContains(t, err, "must be a JSON object", arguments)
	}
	w.AwaitPending(0)

	call := caller.Begin("tools.invoke", params{"name": "search"})
	asked := w.AwaitPending(1)[0]
	w.Reload("nodes:\n  deny: [" + mcp + "]\n")
	w.Resolve(asked, allowOnce, "")
	assert.Equal(t, "unavailable", caller.Result(call).Str("error.code"))
	assert.Empty(t, n.Invocations(""))
}

func TestACallerThatCannotComeBackTakesItsQuestionAlong(t *testing.T) {
	w := start(t)
	w.nodeWithSearch()
	caller := w.edge.Operator("write")
	caller.Begin("tools.invoke", params{"name": "search"})
	id := w.AwaitPending(1)[0].GetId()
	caller.Close()
	teststack.Await(t, "the cancellation", func() bool { return w.Get(id).GetStatus() == pb.Status_STATUS_CANCELLED })
}

func TestAUICommandGoesBackToThePageThatSentItAlone(t *testing.T) {
	w := start(t)
	open := func() *gatewaytest.Client {
		invite, err := w.Client("admin").Admin().CreateInvite(t.Context(), &pb.CreateInviteRequest{Reviewer: "ana", Admin: true})
		require.NoError(t, err)
		return w.edge.Connect(gatewaytest.Page(gatewaytest.NewDevice(), w.edge.URL, map[string]string{"bootstrapToken": invite.GetCode()}))
	}
	page, other := open(), open()
	navigate := params{"command": params{"kind": "navigate", "sessionKey": "agent:main:x"}}
	assert.Equal(t, "UNAVAILABLE", w.admin.Fails("ui.command", navigate).Code)
	for _, command := range []params{{"kind": "navigate"}, {"kind": "explode"}, {"kind": "sidebar", "visible": true, "open": true}} {
		assert.Equal(t, "INVALID_REQUEST", page.Fails("ui.command", params{"command": command}).Code)
	}
	page.Must("ui.command", navigate)
	other.Must("health", nil)
	assert.Equal(t, "agent:main:x", page.Await("ui.command").Str("command.sessionKey"))
	assert.Len(t, append(page.Received("ui.command"), other.Received("ui.command")...), 1)

	commands := page.Must("commands.list", nil)
	assert.Equal(t, []string{"approve", "pending", "invite", "id", "help"}, commands.Each("commands", "name"))
	assert.Equal(t, []string{"id", "decision", "note"}, commands.Each("commands.0.args", "name"))
}
