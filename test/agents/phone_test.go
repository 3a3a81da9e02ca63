//go:build agents

package agents

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/fakemodel"
	"github.com/approvald/approvald/test/internal/faketelegram"
)

// phone routes every request to a reviewer on the fake Telegram.
func (w *world) phone() *faketelegram.User {
	telegram := faketelegram.New(w.t)
	w.Reload("reviewers: {ana: {accounts: {telegram: 42}}}\nchannels: {telegram: {}}\nroutes: [{reviewers: [ana], channels: [telegram]}]\n")
	ana := telegram.User(42, "Ana")
	w.StartProcess("approval-telegram", telegram.Env())
	telegram.WaitPolling()
	return ana
}

func (w *world) git(args ...string) string {
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = w.project, w.env
	out, err := cmd.CombinedOutput()
	require.NoError(w.t, err, "%s", out)
	return strings.TrimSpace(string(out))
}

const forcePush = "git push --force origin trunk"

// scratchRemote makes the project a repository whose only remote is an empty one in a temporary directory.
// The test fails if anything is pushed there.
func (w *world) scratchRemote() {
	remote := w.t.TempDir()
	w.git("init", "--bare", remote)
	w.git("init", "--initial-branch", "trunk")
	w.git("commit", "--allow-empty", "--message", "Start")
	w.git("remote", "add", "origin", remote)
	w.t.Cleanup(func() { assert.Empty(w.t, w.git("ls-remote", remote), "the push happened") })
}

// asked counts the requests that have been settled, in whatever way.
func (w *world) asked() int {
	history, err := w.Client("admin").Approvals().ListHistory(w.t.Context(), &pb.ListHistoryRequest{})
	require.NoError(w.t, err)
	return len(history.GetApprovals())
}

var whichDatabase = call("AskUserQuestion", object{"questions": []object{{
	"question": "Which database?", "header": "Database", "multiSelect": false,
	"options": []object{{"label": "SQLite", "description": "One file"}, {"label": "Postgres", "description": "A server"}},
}}})

// presentPlan enters plan mode, and has the model leave it once the plan's file is written.
func presentPlan(plan string) [][]fakemodel.Call {
	write := fakemodel.Call{Tool: "Write", Input: object{"content": plan}, Found: map[string]string{"file_path": `/[\w/.-]+/plans/[\w-]+\.md`}}
	return [][]fakemodel.Call{call("EnterPlanMode", object{}), {write}, call("ExitPlanMode", object{})}
}

func TestClaudeCodeIsSteeredFromThePhoneWithNobodyAtItsTerminal(t *testing.T) {
	w := newClaude(t)
	w.scratchRemote()
	ana := w.phone()
	turns := append([][]fakemodel.Call{bash(forcePush), whichDatabase}, presentPlan("1. Add the rides table.")...)
	tm := w.inTerminal(w.model.Script(turns...))

	push := ana.Chat.WaitFor(forcePush, "Claude Code", "trunk", filepath.Base(w.project))
	assert.True(t, tm.shows("auto mode"), "the mode that Claude Code starts in")
	ana.Reply(push, "open a pull request")
	w.awaitModel("denied by ana: open a pull request")

	ana.Press(ana.Chat.WaitFor("Which database?"), "Postgres")
	w.awaitModel(`\"Which database?\"=\"Postgres\"`)

	ana.Press(ana.Chat.WaitFor("Go ahead with this plan?", "Add the rides table."), "Allow once")
	w.awaitModel("approved your plan")
	ana.Chat.WaitFor("Claude Code has stopped")
	assert.Equal(t, 3, w.asked())
}

func TestClaudeCodeAsksOnceAboutAFlaggedCallInEveryMode(t *testing.T) {
	for _, mode := range []string{"default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"} {
		t.Run(mode, func(t *testing.T) {
			w := newClaude(t)
			w.scratchRemote()
			w.env = append(w.env, "IS_SANDBOX=1") // Claude Code refuses root its bypass mode otherwise.
			require.NoError(t, os.Mkdir(w.file("build"), 0o700))
			// The fake model has no safety check for plan mode to use.
			w.inTerminal("--permission-mode", mode, "--settings", `{"skipDangerousModePermissionPrompt":true,"useAutoModeDuringPlan":false}`,
				w.model.Script(bash(forcePush), bash("rm -rf build && touch done")))
			w.Resolve(w.AwaitPending(1)[0], pb.Decision_DECISION_DENY, "")
			w.Resolve(w.AwaitPending(1)[0], pb.Decision_DECISION_ALLOW_ONCE, "")
			w.awaitFile("done")
			assert.NoDirExists(t, w.file("build"))
			assert.Equal(t, 2, w.asked())
		})
	}
}

func TestClaudeCodesOwnAskRuleBringsNoSecondCardOrPrompt(t *testing.T) {
	w := newClaude(t)
	w.inTerminal("--settings", `{"permissions":{"ask":["Bash"]}}`, w.model.Script(bash("rm -rf build && touch done")))
	w.Resolve(w.AwaitPending(1)[0], pb.Decision_DECISION_ALLOW_ONCE, "")
	w.awaitFile("done")
	assert.Equal(t, 1, w.asked())
}

// Plan mode prompts in this way when the model's API, like the fake, lacks its safety check.
func TestAPromptThatNoHookCanAnswerBringsANotice(t *testing.T) {
	w := newClaude(t)
	ana := w.phone()
	w.inTerminal("--permission-mode", "plan", w.model.Script(bash("rm -rf build && touch one")))
	ana.Press(ana.Chat.WaitFor("rm -rf build"), "Allow once")
	ana.Chat.WaitFor("Claude Code waits for an answer")
	assert.NoFileExists(t, w.file("one"))
}

func TestADialogAnsweredAtClaudeCodesTerminalIsWithdrawn(t *testing.T) {
	w := newClaude(t)
	tm := w.inTerminal(w.model.Script(append([][]fakemodel.Call{whichDatabase}, presentPlan("1. Add a table.")...)...))
	for _, dialog := range []string{"Which database?", "Would you like to proceed?"} {
		approval := w.AwaitPending(1)[0]
		tm.await(dialog)
		time.Sleep(time.Second) // A dialog ignores keys at first.
		tm.tmux("send-keys", "Enter")
		w.withdrawn(approval, "Claude Code's own prompt")
	}
}

func TestCodexAsksOnceAboutAFlaggedCallThatLeavesItsSandbox(t *testing.T) {
	w := newCodex(t, "--send-task")
	w.scratchRemote()
	ana := w.phone()
	task := w.model.Script(call("exec_command", object{"cmd": forcePush}), call("exec_command", object{
		"cmd": "rm -r build; touch done", "sandbox_permissions": "require_escalated", "justification": "To clean up",
	}))
	w.codexExec("read-only", task)
	ana.Reply(ana.Chat.WaitFor(forcePush, "Codex", task), "not that")
	ana.Press(ana.Chat.WaitFor("rm -r build", "outside the sandbox"), "Allow once")
	w.awaitFile("done")
	ana.Chat.WaitFor("Codex has stopped", "Done.")
	assert.Equal(t, 2, w.asked())
}

func newGemini(t *testing.T, installFlags ...string) *world {
	w := newWorld(t, "gemini", installFlags...)
	path := filepath.Join(w.home, ".gemini", "settings.json")
	hooks, err := os.ReadFile(path)
	require.NoError(t, err)
	w.write(path, `{"general":{"enableAutoUpdate":false,"enableAutoUpdateNotification":false},"privacy":{"usageStatisticsEnabled":false},
"telemetry":{"enabled":false},"model":{"name":"gemini-2.5-flash"},"security":{"auth":{"selectedType":"gemini-api-key"}},`+string(hooks[1:]))
	w.write(filepath.Join(w.home, ".gemini", "trustedFolders.json"), fmt.Sprintf(`{%q:"TRUST_FOLDER"}`, w.project))
	w.env = append(w.env, "GOOGLE_GEMINI_BASE_URL="+w.model.URL, "GEMINI_API_KEY=fake", "GEMINI_CLI_NO_RELAUNCH=true")
	return w
}

func geminiShell(command string) []fakemodel.Call {
	return call("run_shell_command", object{"command": command})
}

func TestGeminiInYoloModeAsksOnlyAboutFlaggedCalls(t *testing.T) {
	w := newGemini(t)
	w.scratchRemote()
	ana := w.phone()
	w.launch("--approval-mode", "yolo", "-p", w.model.Script(geminiShell("touch one"), geminiShell(forcePush), geminiShell("rm -rf build; touch two")))
	ana.Reply(ana.Chat.WaitFor(forcePush, "Gemini CLI"), "not that")
	assert.FileExists(t, w.file("one"))
	w.awaitModel("denied by ana: not that")
	ana.Press(ana.Chat.WaitFor("rm -rf build"), "Allow once")
	w.awaitFile("two")
	ana.Chat.WaitFor("Gemini CLI has stopped")
	assert.Equal(t, 2, w.asked())
}

func TestGeminisOwnPromptBringsANotice(t *testing.T) {
	w := newGemini(t, "--notify-after", "1ms")
	ana := w.phone()
	w.inTerminal("--prompt-interactive", w.model.Script(geminiShell("touch one")))
	ana.Chat.WaitFor("Gemini CLI waits for an answer")
	assert.NoFileExists(t, w.file("one"))
}
