package nodes_test

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/gatewaytest"
)

func TestTheHostPolicyIsSwappedByHashAndKeptWithoutSecrets(t *testing.T) {
	w := start(t)
	before := w.admin.Must("exec.approvals.get", nil)
	assert.Equal(t, "off", before.Str("resolvedDefaults.ask"))
	file := params{
		"version": 1, "socket": params{"path": "/run/x", "token": "private-token"}, "defaults": params{"ask": "always"},
		"agents": params{"main": params{"allowlist": []params{{"pattern": "/bin/echo", "lastUsedCommand": "echo private-command"}}}},
	}
	after := w.admin.Must("exec.approvals.set", params{"file": file, "baseHash": before.Str("hash")})
	assert.Equal(t, "always", after.Str("resolvedDefaults.ask"))
	assert.Equal(t, params{"path": "/run/x"}, after.Get("file.socket"))
	for _, stale := range []params{{"baseHash": before.Str("hash")}, {}} {
		assert.Equal(t, "INVALID_REQUEST", w.admin.Fails("exec.approvals.set", with(stale, params{"file": params{"version": 1}})).Code)
	}
	assertRefused(t, w.edge.Operator("write", "approvals").Fails("exec.approvals.get", nil), "FORBIDDEN", "missingScope", "operator.admin")
	w.assertNotKept("private-")

	w.Kill()
	w.comeBack()
	assert.Equal(t, after, w.admin.Must("exec.approvals.get", nil))
}

// nodeWithPolicy keeps a policy as a node host does.
func (w *world) nodeWithPolicy() node {
	var (
		mu      sync.Mutex
		version int
		file    any = params{"version": 1, "socket": params{"token": "private-token"}, "agents": params{"ci": params{}}}
	)
	return w.scripted(func(in invocation) answer {
		mu.Lock()
		defer mu.Unlock()
		if in.Command == "system.execApprovals.set" {
			if in.Params.Str("baseHash") != strconv.Itoa(version) {
				return gatewaytest.Failure("INVALID_REQUEST")
			}
			version, file = version+1, in.Params.Get("file")
		}
		return gatewaytest.Success(params{"path": "/policy.json", "exists": true, "hash": strconv.Itoa(version), "file": file})
	}, "system.execApprovals.get", "system.execApprovals.set")
}

func TestANodesPolicyIsRelayedAndTheNodeComparesTheHash(t *testing.T) {
	w := start(t)
	n := w.nodeWithPolicy()
	read := w.admin.Must("exec.approvals.node.get", params{"nodeId": n.ID})
	assert.JSONEq(t, `{"path":"/policy.json","exists":true,"hash":"0","file":{"version":1,"socket":{},"agents":{"ci":{}}}}`, read.String())
	change := params{"nodeId": n.ID, "file": params{"version": 1}, "baseHash": "0"}
	assert.Equal(t, "1", w.admin.Must("exec.approvals.node.set", change).Str("hash"))
	assertRefused(t, w.admin.Fails("exec.approvals.node.set", change), "UNAVAILABLE", "nodeError.code", "INVALID_REQUEST")

	w.admin.Must("exec.approvals.node.set", params{"nodeId": n.ID, "native": params{"rules": []any{}}, "baseHash": "1"})
	assert.JSONEq(t, `{"rules":[],"baseHash":"1"}`, n.Invocations("")[3].Params.String())
	assertRefused(t, w.admin.Fails("exec.approvals.node.get", params{"nodeId": w.node().ID}), "INVALID_REQUEST", "command", "system.execApprovals.get")
	w.disconnect(n)
	assertRefused(t, w.admin.Fails("exec.approvals.node.get", params{"nodeId": n.ID}), "UNAVAILABLE", "nodeError.code", "NOT_CONNECTED")
}

func TestApprovalctlWarnsOfAnOpenPolicyAndTightensIt(t *testing.T) {
	w := start(t)
	n := w.nodeWithPolicy()
	policy := func(status int, args ...string) (stdout, stderr string) {
		ctl := w.Ctl(append([]string{"nodes", "policy", "builder"}, args...)...)
		require.Equal(t, status, ctl.Wait(), ctl.Logs())
		return ctl.Stdout(), ctl.Stderr()
	}
	_, warning := policy(0)
	assert.Contains(t, warning, "run any command unasked")
	_, refusal := policy(1, "--ask", "alway")
	assert.Contains(t, refusal, "ask must be one of")
	assert.Empty(t, n.Invocations("system.execApprovals.set"))
	document, warning := policy(0, "--ask", "always")
	assert.JSONEq(t, `{"version":1,"socket":{},"agents":{"ci":{}},"defaults":{"ask":"always"}}`, document)
	assert.Empty(t, warning)

	path := filepath.Join(t.TempDir(), "policy.json")
	require.NoError(t, os.WriteFile(path, []byte("\ufeff{\r\n\"version\": 1,\r\n\"defaults\": {\"security\": \"deny\"}}\r\n"), 0o600))
	document, _ = policy(0, "--file", path)
	assert.JSONEq(t, `{"version":1,"defaults":{"security":"deny"}}`, document)
}
