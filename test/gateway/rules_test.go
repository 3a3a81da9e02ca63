package gateway_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLegacyViewsShowARulesVerdictLikeAGrants(t *testing.T) {
	w := start(t)
	w.stack.Reload("rules: [{name: tests, match: {commands: make test}, decision: allow}, {name: no-clean, match: {commands: make clean}, decision: deny}]")
	admin := w.localCLI("admin")
	for command, decision := range map[string]string{"make test": "allow-once", "make clean": "deny"} {
		reply := admin.Must("exec.approval.request", params{"command": command})
		assert.Equal(t, decision, reply.Str("decision"))
		assert.Equal(t, "user", admin.Must("approval.get", params{"id": reply.Str("id")}).Str("approval.reason"))
	}
}
