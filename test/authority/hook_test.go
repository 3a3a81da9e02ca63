package authority

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/teststack"
)

// hook starts Claude Code's hook on a shell call, from a sub-agent unless subAgent is empty.
func (w *world) hook(dir, session, subAgent string) *teststack.Process {
	input, err := json.Marshal(map[string]any{
		"hook_event_name": "PreToolUse", "session_id": session, "agent_id": subAgent, "cwd": dir,
		"tool_name": "Bash", "tool_input": map[string]string{"command": "make deploy"},
	})
	require.NoError(w.t, err)
	cmd := teststack.Command(w.t, "approvalctl", w.Env(), "hook", "claude")
	cmd.Stdin = strings.NewReader(string(input))
	return teststack.Launch(w.t, cmd)
}

func TestASubAgentsHookUsesItsSessionsGrant(t *testing.T) {
	w, dir := start(t, ""), t.TempDir()
	const session, other, subAgent = "0b6f3c52-9e1d-47a8-b2c4-5d8e7f1a9c30", "c1d4e8a7-3f60-4b92-8a5e-72b9d0f6e413", "a7c3e91f05b2d8e46"
	output := func(hook *teststack.Process) string {
		hook.Wait()
		return hook.Stdout()
	}
	unheard := output(w.hook(dir, session, ""))
	assert.Contains(t, unheard, "no reviewer could be reached")
	assert.NotRegexp(t, waysRound, unheard)

	w.front().Reviewer()
	main := w.hook(dir, session, "")
	w.always(w.Client("admin"), w.AwaitPending(1)[0], nil, &pb.GrantTerms{SessionOnly: true})
	require.Contains(t, output(main), `"permissionDecision":"allow"`)
	assert.Contains(t, output(w.hook(dir, session, subAgent)), `"permissionDecision":"allow"`)

	stranger := w.hook(dir, other, subAgent)
	w.Resolve(w.AwaitPending(1)[0], pb.Decision_DECISION_DENY, "")
	assert.Contains(t, output(stranger), `"permissionDecision":"deny"`)
}
