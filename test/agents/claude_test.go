//go:build agents

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/fakemodel"
	"github.com/approvald/approvald/test/internal/teststack"
)

func newClaude(t *testing.T, installFlags ...string) *world {
	w := newWorld(t, "claude", installFlags...)
	w.write(filepath.Join(w.home, ".claude.json"), fmt.Sprintf(`{"hasCompletedOnboarding":true,"projects":{%q:{"hasTrustDialogAccepted":true}}}`, w.project))
	w.env = append(w.env, "ANTHROPIC_BASE_URL="+w.model.URL, "ANTHROPIC_AUTH_TOKEN=fake",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1")
	return w
}

func bash(command string) []fakemodel.Call { return call("Bash", object{"command": command}) }

// longCommand is still running when the test looks for the withdrawal.
var longCommand = bash("touch started; sleep 90")

// press answers Claude Code's prompt, which ignores keys for a moment after it appears.
func (tm terminal) press(key string) {
	tm.await("Do you want to proceed?")
	time.Sleep(time.Second)
	tm.tmux("send-keys", key)
}

func (w *world) withdrawn(approval *pb.Approval, says string) {
	w.t.Helper()
	began := time.Now()
	teststack.Await(w.t, "the withdrawal", func() bool { return w.Get(approval.GetId()).GetStatus() != pb.Status_STATUS_PENDING })
	settled := w.Get(approval.GetId())
	w.t.Logf("withdrawn after %v: %s", time.Since(began).Round(time.Millisecond), settled.GetOutcome().GetNote())
	assert.Equal(w.t, pb.Status_STATUS_CANCELLED, settled.GetStatus())
	assert.Contains(w.t, settled.GetOutcome().GetNote(), says)
}

func TestYesAtClaudeCodesTerminalLeavesNoLiveCard(t *testing.T) {
	for name, start := range map[string]func(*world) terminal{
		"for an ask rule, in auto mode": func(w *world) terminal {
			return w.inTerminal("--settings", `{"permissions":{"ask":["Bash"]}}`, w.model.Script(longCommand))
		},
		"in manual mode": func(w *world) terminal {
			return w.inTerminal("--permission-mode", "default", w.model.Script(longCommand))
		},
		"for a sub-agent in the foreground": func(w *world) terminal {
			w.env = append(w.env, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1")
			return w.inTerminal("--permission-mode", "default", w.model.Script(call("Agent", object{"description": "Work", "prompt": w.model.Script(longCommand)})))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newClaude(t)
			tm := start(w)
			approval := w.AwaitPending(1)[0]
			tm.press("Enter")
			w.withdrawn(approval, "Answered at Claude Code's own prompt")
			w.awaitFile("started")
			w.AwaitPending(0)
		})
	}
}

func TestClaudeCodesOtherPromptsKeepTheirCards(t *testing.T) {
	w := newClaude(t)
	read := func() fakemodel.Call {
		return call("Read", object{"file_path": w.write(filepath.Join(t.TempDir(), "outside"), "text\n")})[0]
	}
	tm := w.inTerminal("--permission-mode", "default", w.model.Script([]fakemodel.Call{read(), read()}))
	w.AwaitPending(2)
	tm.press("Enter")
	left := w.AwaitPending(1)[0]
	w.Resolve(left, pb.Decision_DECISION_DENY, "not that one")
	w.awaitModel("not that one")
}

func TestNoAtClaudeCodesTerminalOrItsDeathLeavesNoLiveCard(t *testing.T) {
	w := newClaude(t)
	tm := w.inTerminal("--permission-mode", "default", w.model.Script(longCommand))
	approval := w.AwaitPending(1)[0]
	tm.press("Escape")
	w.withdrawn(approval, "Claude Code's own prompt")

	tm = w.inTerminal("--permission-mode", "default", w.model.Script(longCommand))
	approval = w.AwaitPending(1)[0]
	require.NoError(t, syscall.Kill(tm.pid, syscall.SIGKILL))
	w.withdrawn(approval, "Claude Code ended")
	assert.NoFileExists(t, w.file("started"))
}

func TestClaudeCodeDoesWhatTheCardShowsAndHearsTheNote(t *testing.T) {
	w := newClaude(t, "--every-call")
	require.NoError(t, os.Mkdir(w.file("src"), 0o700))
	path := w.write(w.file("a.txt"), "a\r\nb\r\nc\r\nb\r\n")
	w.launch("--permission-mode", "default", "-p", w.model.Script(
		bash("cd src"), call("Read", object{"file_path": path}),
		call("Edit", object{"file_path": path, "old_string": "b", "new_string": "", "replace_all": true}),
	))
	approval := w.AwaitPending(1)[0]
	plugin := approval.GetPresentation().GetPlugin()
	assert.Equal(t, "Edit a.txt", plugin.GetTitle())
	assert.Contains(t, plugin.GetDetail(), "\n a\n-b\n c\n-b")
	w.Resolve(approval, pb.Decision_DECISION_ALLOW_ONCE, "then stop")
	w.awaitModel("who adds: then stop")
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "a\r\nc\r\n", string(text))
}

func TestClaudeCodesSubAgentIsCoveredByItsSessionsGrant(t *testing.T) {
	w := newClaude(t)
	task := w.model.Script(bash("touch two"))
	w.inTerminal("--permission-mode", "default", w.model.Script(bash("touch one"), call("Agent", object{"description": "Work", "prompt": task})))
	w.MustCtl("allow", w.AwaitPending(1)[0].GetId(), "--always", "--session", "--prefix", "touch")
	w.awaitFile("two")
}
