package push_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnEscalationIsPushedToItsNewcomersAloneWithTheCount(t *testing.T) {
	w := newWorld(t, "{match: {agents: [deployer]}, reviewers: [ana, ben], approvals: 2, escalate: [{after: 1s, reviewers: [ana, dee]}]}, {reviewers: [ana, dee]}")
	ana, dee := w.browser("ana"), w.browser("dee")
	w.ask(w.NewAgentToken("deployer"), "deploy")
	assert.Equal(t, message{ID: "deploy", Title: "Approval needed", Body: "deployer wants to run a command. It needs 2 people, and has 0."}, dee.await(1)[0])
	assert.NotNil(t, w.Get("deploy").GetEscalateTime())

	ana.Bridge("ApprovalService/ResolveApproval", map[string]any{"id": "deploy", "kind": "KIND_EXEC", "decision": "DECISION_ALLOW_ONCE"})
	w.ask(w.Token("agent"), "last")
	assert.Equal(t, []string{"deploy", "last"}, ana.awaitIDs(2), "neither the escalation nor a vote rings again")
	assert.Equal(t, []string{"deploy", "last"}, dee.awaitIDs(2))
}
