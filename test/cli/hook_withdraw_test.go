package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/teststack"
)

// withdrawn waits for an approval to be cancelled, and checks what reviewers are told.
func (w *world) withdrawn(approval *approvaldv1.Approval, says string) {
	w.t.Helper()
	teststack.Await(w.t, "the withdrawal", func() bool { return w.Get(approval.GetId()).GetStatus() != pending })
	assert.Equal(w.t, cancelled, w.Get(approval.GetId()).GetStatus())
	assert.Contains(w.t, w.Get(approval.GetId()).GetOutcome().GetNote(), says)
}

// prompting starts the hook that Claude Code runs beside its own prompt for a command.
func (w *world) prompting(command, agentID string) *teststack.Process {
	cmd := w.command([]string{"CLAUDE_CONFIG_DIR=" + w.dir, "CLAUDE_PID=7"}, "hook", "claude")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":"PermissionRequest","session_id":"s1","agent_id":%q,"cwd":"/srv",
		"transcript_path":%q,"tool_name":"Bash","tool_input":{"command":%q}}`, agentID, filepath.Join(w.dir, "s1.jsonl"), command))
	return teststack.Launch(w.t, cmd)
}

func TestAnAnswerAtClaudeCodesPromptWithdrawsThatRequestAlone(t *testing.T) {
	w := startWatched(t)
	status := func(word string) {
		w.write("sessions/7.json", fmt.Sprintf(`{"sessionId":"s1","status":%q,"waitingFor":"permission prompt","statusUpdatedAt":%d}`, word, time.Now().UnixMilli()+1))
	}
	use := func(id, command string) string {
		return fmt.Sprintf(`{"message":{"content":[{"type":"tool_use","id":%q,"name":"Bash","input":{"command":%q}}]}}`+"\n", id, command)
	}
	result := func(id string) string {
		return fmt.Sprintf(`{"timestamp":%q,"message":{"content":[{"type":"tool_result","tool_use_id":%q}]}}`+"\n", time.Now().Format(time.RFC3339Nano), id)
	}
	status("waiting")
	transcript := use("earlier", "make b") + result("earlier") + use("a", "make a") + use("b", "make b")
	w.write("s1.jsonl", transcript)
	w.write("s1/subagents/agent-x.meta.json", `{"requestShape":"background"}`)
	first := w.prompting("make a", "")
	w.AwaitPending(1)
	w.prompting("make b", "")
	w.AwaitPending(2)
	w.prompting("make c", "x")
	asked := w.AwaitPending(3)

	w.write("s1.jsonl", transcript+result("a"))
	w.withdrawn(asked[0], "Claude Code's own prompt")
	require.Zero(t, first.Wait())
	assert.Empty(t, first.Logs(), "the hook decides nothing")
	assert.Contains(t, w.MustCtl("show", asked[0].GetId()), "Claude Code's own prompt")
	assert.Equal(t, pending, w.Get(asked[1].GetId()).GetStatus())

	status("busy")
	w.withdrawn(asked[1], "Claude Code's own prompt")
	w.Resolve(asked[2], allowOnce, "")
	assert.Equal(t, allowed, w.Get(asked[2].GetId()).GetStatus(), "a background sub-agent has no prompt to answer")
}

func TestARequestEndsWithItsAgent(t *testing.T) {
	w := startWatched(t)
	input := w.write("input", w.recorded("codex-PreToolUse-push"))
	agent := exec.Command("sh", "-c", `"$0" hook codex <"$1" >/dev/null 2>&1; true`, teststack.Binary(t, "approvalctl"), input)
	agent.Env = w.command(nil).Env
	parent := teststack.Launch(t, agent)
	approval := w.AwaitPending(1)[0]
	parent.Signal(syscall.SIGKILL)
	w.withdrawn(approval, "Codex ended")

	// An agent's shell may outlive it, but nothing reads the hook's output any more.
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer writer.Close()
	hook := w.command(nil, "hook", "codex")
	hook.Stdin, hook.Stdout = strings.NewReader(w.recorded("codex-PreToolUse-push")), writer
	teststack.Launch(t, hook)
	approval = w.AwaitPending(1)[0]
	reader.Close()
	w.withdrawn(approval, "Codex ended")
}

func TestAKilledHookOrGateLeavesNoRequestAndGeminiIsStillRefused(t *testing.T) {
	w := startWatched(t)
	settings := filepath.Join(w.dir, "settings.json")
	w.MustCtl("hook", "install", "gemini", "--every-call", "--file", settings)
	var installed struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	text, err := os.ReadFile(settings)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &installed))
	// Only the hook is to be killed, so it is made to say its process id first.
	shell := exec.Command("sh", "-c", `sh -c 'echo $$ >&2; exec "$@"' - `+installed.Hooks["BeforeTool"][0].Hooks[0].Command)
	shell.Env, shell.Stdin = w.command(nil).Env, strings.NewReader(w.recorded("gemini-BeforeTool-push"))
	hook := teststack.Launch(t, shell)
	gate, stdin := w.rawGate()
	fmt.Fprintln(stdin, toolCall("1", `{"name":"drop"}`))
	asked := w.AwaitPending(2)

	require.NoError(t, syscall.Kill(firstPID(t, hook), syscall.SIGKILL))
	gate.Signal(syscall.SIGKILL)
	require.Zero(t, hook.Wait())
	assert.Contains(t, hook.Stdout(), `{"decision":"deny"`)
	for _, approval := range asked {
		w.withdrawn(approval, "stopped waiting")
	}
}

// firstPID returns the process id that is the first line of a process's standard error.
func firstPID(t *testing.T, p *teststack.Process) (pid int) {
	p.AwaitLog("\n")
	_, err := fmt.Sscan(p.Stderr(), &pid)
	require.NoError(t, err)
	return pid
}
