package nodes_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/gatewaytest"
)

// rest sends a request with a named token, requires the status, and returns the reply.
func (w *world) rest(status int, token, method, path string, body params) (reply gatewaytest.Value) {
	w.t.Helper()
	var text bytes.Buffer
	if body != nil {
		require.NoError(w.t, json.NewEncoder(&text).Encode(body))
	}
	request, err := http.NewRequestWithContext(w.t.Context(), method, w.edge.URL+"/v1"+path, &text)
	require.NoError(w.t, err)
	request.Header.Set("Authorization", "Bearer "+w.Token(token))
	response, err := http.DefaultClient.Do(request)
	require.NoError(w.t, err)
	defer response.Body.Close()
	require.NoError(w.t, json.NewDecoder(response.Body).Decode(&reply))
	require.Equal(w.t, status, response.StatusCode, "%s %s: %s", method, path, reply)
	return reply
}

func TestAnAgentRunsItsApprovalOnceOverREST(t *testing.T) {
	w := start(t)
	n := w.node()
	path := "/nodes/" + w.rest(200, "agent", "GET", "/nodes/builder?matchName=true", nil).Str("node.id")
	plan := w.rest(200, "agent", "POST", path+"/prepare", params{"argv": []string{"make", "all"}}).Get("plan")
	id := w.rest(200, "agent", "POST", "/approvals", params{
		"action": params{"exec": params{"host": "node", "nodeId": n.ID, "systemRunPlan": plan}},
	}).Str("approval.id")
	run := params{"approvalId": id}
	w.rest(409, "agent", "POST", path+"/run", run)
	w.Resolve(w.Get(id), allowOnce, "")
	w.rest(403, "agent", "POST", path+"/invoke", params{"command": "system.run", "paramsJson": `{"command":["ls"]}`})
	w.rest(409, "admin", "POST", path+"/run", run)
	w.rest(409, "agent", "POST", path+"/run", params{"approvalId": id, "env": params{"A": "1"}})
	assert.Empty(t, n.runs())

	result := w.rest(200, "agent", "POST", path+"/run", run)
	assert.Equal(t, []any{0.0, "make all\n"}, []any{result.Get("exitCode"), result.Get("stdout")})
	assert.Equal(t, "ERROR_REASON_ALREADY_CONSUMED", w.rest(409, "agent", "POST", path+"/run", run).Str("details.0.reason"))
	assert.Len(t, n.runs(), 1)
}

func TestAnAdminManagesANodeOverREST(t *testing.T) {
	w := start(t)
	scripted := gatewaytest.NewNode("builder", mcp, "system.which", "system.execApprovals.get", "system.execApprovals.set")
	scripted.Script = func(in invocation) answer {
		if in.Command == "system.which" {
			return gatewaytest.Failure("BROKEN")
		}
		return gatewaytest.Success(params{"hash": "h", "file": params{"version": 1}})
	}
	path := "/nodes/" + scripted.ID
	surface := func() string {
		return "/surfaces/" + w.rest(200, "admin", "GET", "/nodes", nil).Str("nodes.0.pending.id")
	}
	w.edge.Connect(scripted.Options())
	w.rest(200, "admin", "POST", surface()+"/reject", nil)
	n := node{scripted, w.edge.Connect(scripted.Options())}
	w.rest(403, "agent", "POST", surface()+"/approve", nil)
	w.rest(200, "admin", "POST", surface()+"/approve", nil)
	assert.Equal(t, "rack", w.rest(200, "admin", "POST", path+"/rename", params{"name": "rack"}).Str("node.name"))
	assert.Equal(t, "status.request", w.rest(200, "admin", "POST", path+"/work", params{"type": "status.request"}).Str("item.type"))

	// Not a 503, which HTTP clients repeat by themselves.
	failure := w.rest(409, "admin", "POST", path+"/invoke", params{"command": "system.which"})
	assert.Equal(t, "BROKEN", failure.Str("details.0.metadata.node_code"))

	file := params{"version": 1, "defaults": params{"ask": "always"}}
	assert.Equal(t, true, w.rest(200, "admin", "GET", path+"/policy", nil).Get("policy.runsUnasked"))
	w.rest(200, "admin", "PUT", path+"/policy", params{"file": file, "baseHash": "h"})
	assert.Equal(t, "always", n.Invocations("system.execApprovals.set")[0].Params.Str("file.defaults.ask"))
	change := params{"file": file, "baseHash": w.rest(200, "admin", "GET", "/host-policy", nil).Str("policy.hash")}
	w.rest(200, "admin", "PUT", "/host-policy", change)
	w.rest(409, "admin", "PUT", "/host-policy", change)

	publish(n, params{"name": "search", "command": mcp})
	assert.Equal(t, []string{"search"}, w.rest(200, "admin", "GET", "/tools", nil).Each("tools", "name"))
	w.rest(400, "admin", "POST", "/tools/search/invoke", params{"argumentsJson": "[]"})
	w.rest(200, "admin", "DELETE", path, nil)
	w.rest(404, "admin", "GET", path, nil)
}
