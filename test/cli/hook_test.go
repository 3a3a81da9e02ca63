package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/teststack"
)

type object = map[string]any

const (
	allowOnce   = approvaldv1.Decision_DECISION_ALLOW_ONCE
	allowAlways = approvaldv1.Decision_DECISION_ALLOW_ALWAYS
	deny        = approvaldv1.Decision_DECISION_DENY

	preToolUseDeny = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":%s}}`
	requestDeny    = `{"hookSpecificOutput":{"decision":{"behavior":"deny","message":%s},"hookEventName":"PermissionRequest"}}`
	requestAllow   = `{"hookSpecificOutput":{"decision":{"behavior":"allow"},"hookEventName":"PermissionRequest"}}`
	cursorDeny     = `{"agent_message":%[1]s,"permission":"deny","user_message":%[1]s}`
	cursorAllow    = `{"permission":"allow"}`
)

// hookAnswers holds what each agent's contract wants printed, by "<agent>-<event>".
var hookAnswers = map[string]struct{ allow, deny string }{
	"claude-PreToolUse": {
		`{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow","permissionDecisionReason":"Allowed through approvald"}}`,
		preToolUseDeny,
	},
	"claude-PermissionRequest":    {requestAllow, requestDeny},
	"codex-PreToolUse":            {"", preToolUseDeny},
	"codex-PermissionRequest":     {requestAllow, requestDeny},
	"gemini-BeforeTool":           {`{"decision":"allow"}`, `{"decision":"deny","reason":%s}`},
	"cursor-beforeShellExecution": {cursorAllow, cursorDeny},
	"cursor-beforeMCPExecution":   {cursorAllow, cursorDeny},
	"cursor-preToolUse":           {cursorAllow, cursorDeny},
}

// ungatedEvents are the events that let a tool run if their hook fails.
var ungatedEvents = []string{"claude-PreToolUse", "codex-PreToolUse", "gemini-BeforeTool", "cursor-beforeShellExecution"}

// hookCall is one run of a hook. form is "<agent>-<event>".
type hookCall struct {
	*teststack.Process
	t    *testing.T
	form string
}

func (w *world) hookReading(form string, stdin io.Reader, flags ...string) hookCall {
	agent, _, _ := strings.Cut(form, "-")
	cmd := w.command([]string{"CLAUDE_PROJECT_DIR=", "GEMINI_PROJECT_DIR=", "XDG_CACHE_HOME=" + filepath.Join(filepath.Dir(w.dir), "cache")}, append([]string{"hook", agent}, flags...)...)
	cmd.Stdin = stdin
	return hookCall{teststack.Launch(w.t, cmd), w.t, form}
}

func (w *world) recorded(name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", "hooks", name+".json"))
	require.NoError(w.t, err)
	return strings.ReplaceAll(string(text), "$PROJECT", w.dir)
}

// replay runs a hook on the recorded input of a call.
func (w *world) replay(form, call string, flags ...string) hookCall {
	return w.hookReading(form, strings.NewReader(w.recorded(form+"-"+call)), flags...)
}

// useTool runs Claude Code's PreToolUse hook. fields replace those of the input.
func (w *world) useTool(tool string, input, fields object) hookCall {
	all := object{"hook_event_name": "PreToolUse", "session_id": "s1", "cwd": w.dir, "tool_name": tool, "tool_input": input}
	for name, value := range fields {
		all[name] = value
	}
	text, err := json.Marshal(all)
	require.NoError(w.t, err)
	return w.hookReading("claude-PreToolUse", strings.NewReader(string(text)))
}

func (w *world) bash(command string, fields object) hookCall {
	return w.useTool("Bash", object{"command": command}, fields)
}

func (h hookCall) answer() string {
	h.t.Helper()
	require.Zero(h.t, h.Wait(), "exit status")
	assert.Empty(h.t, h.Stderr())
	return strings.TrimSpace(h.Stdout())
}

func (h hookCall) allows() {
	h.t.Helper()
	assert.Equal(h.t, hookAnswers[h.form].allow, h.answer())
}

// denies checks the answer's form, and that its reason says something.
func (h hookCall) denies(says string) {
	h.t.Helper()
	answer := h.answer()
	_, rest, found := strings.Cut(answer, `:"approvald`)
	require.True(h.t, found, "a reason in %s", answer)
	var reason json.RawMessage
	require.NoError(h.t, json.NewDecoder(strings.NewReader(`"approvald`+rest)).Decode(&reason))
	assert.JSONEq(h.t, fmt.Sprintf(hookAnswers[h.form].deny, reason), answer)
	assert.Contains(h.t, string(reason), says)
}

// watch gives requests a route until the test ends or approvald stops.
func (w *world) watch() {
	stream, err := w.Client("admin").Approvals().SubscribeApprovals(w.t.Context(), &approvaldv1.SubscribeApprovalsRequest{})
	require.NoError(w.t, err)
	_, err = stream.Recv()
	require.NoError(w.t, err)
	go func() {
		for err == nil {
			_, err = stream.Recv()
		}
	}()
}

func startWatched(t *testing.T) *world {
	w := start(t)
	w.watch()
	return w
}

// decide answers the one pending approval, and returns it.
func (w *world) decide(decision approvaldv1.Decision, note string) *approvaldv1.Approval {
	w.t.Helper()
	approval := w.AwaitPending(1)[0]
	w.Resolve(approval, decision, note)
	return approval
}

func (w *world) write(name, content string) string {
	path := filepath.Join(w.dir, name)
	require.NoError(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(w.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestEveryRecordedInputIsShownAndAnsweredInItsDialect(t *testing.T) {
	w := startWatched(t)
	files, err := filepath.Glob("testdata/hooks/*.json")
	require.NoError(t, err)
	seen := map[string]bool{}
	w.write("a.txt", "hello\n")
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		form, call := name[:strings.LastIndex(name, "-")], name[strings.LastIndex(name, "-")+1:]
		seen[form] = true

		hook := w.replay(form, call)
		approval := w.decide(allowOnce, "")
		hook.allows()
		assert.NotNil(t, w.Get(approval.GetId()).GetOutcome().GetConsumeTime(), name)
		exec, plugin := approval.GetPresentation().GetExec(), approval.GetPresentation().GetPlugin()
		assert.Equal(t, w.dir, exec.GetCwd()+plugin.GetCwd(), name)
		switch call {
		case "push":
			assert.Equal(t, "git push origin main", exec.GetCommand(), name)
		case "edit":
			assert.Contains(t, plugin.GetDetail(), "\n-hello\n+goodbye\n", name)
		case "write":
			assert.Equal(t, "Create b.txt", plugin.GetTitle(), name)
			assert.Contains(t, plugin.GetDetail(), "\n+new", name)
		default:
			assert.Equal(t, "drop_table", plugin.GetTitle(), name)
			assert.JSONEq(t, `{"name":"users"}`, plugin.GetArguments(), name)
		}

		hook = w.replay(form, call)
		w.decide(deny, "use a branch")
		hook.denies("denied by admin: use a branch")
	}
	assert.Len(t, seen, len(hookAnswers))
}

func TestEveryFailureOfAHookIsADenial(t *testing.T) {
	w := prepare(t, teststack.Options{})
	for _, form := range ungatedEvents {
		w.replay(form, "push").denies("person who runs approvald")
	}
	w.Start()
	for _, form := range ungatedEvents {
		w.replay(form, "push").denies("a chat set up")
		w.replay(form, "push", "--bogus").denies("unknown flag")
		w.replay(form, "push", "--timeout", "soon").denies("want a duration")
		w.replay(form, "push", "--timeout", "30d").denies("25 days")
		w.replay(form, "push", "stray").denies("unexpected argument")
		for input, says := range map[string]string{
			"": "not the JSON", "{": "not the JSON", "[]": "not the JSON", "null": "event", "\xff": "not the JSON",
			`{"hook_event_name":"Later"}`:                  "Later",
			`{"tool_input":{"command":"a","command":"b"}}`: "duplicate",
			`{"x":"` + strings.Repeat("a", 16<<20) + `"}`:  "16 MiB",
		} {
			w.hookReading(form, strings.NewReader(input)).denies(says)
		}
	}
	w.replay("codex-PermissionRequest", "push", "--bogus").denies("unknown flag")
	w.useTool("Bash", object{}, nil).denies("no command")
	w.useTool("Bash", nil, nil).denies("not a JSON object")
	w.useTool("Write", object{"file_path": "big", "content": strings.Repeat("a line\n", 100_000)}, nil).denies("too large to show")
	ends(t, w.Ctl("hook", "clade"), 2, "claude")
	ends(t, w.Ctl("hook", "--bogus", "gemini"), 0, `"deny"`)
}

func TestAHookKeepsItsOwnDeadline(t *testing.T) {
	w := startWatched(t)
	w.replay("gemini-BeforeTool", "push", "--timeout", "200ms").denies("expired")

	silent, writer, err := os.Pipe()
	require.NoError(t, err)
	defer silent.Close()
	defer writer.Close()
	unfed := w.hookReading("gemini-BeforeTool", silent, "--timeout", "200ms")
	w.Approvald.Signal(syscall.SIGSTOP)
	w.replay("gemini-BeforeTool", "push", "--timeout", "200ms").denies("no answer in time")
	unfed.denies("could not read its input")
}

func TestASignalWithdrawsTheRequestAndDenies(t *testing.T) {
	w := startWatched(t)
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		hook := w.replay("claude-PermissionRequest", "push")
		approval := w.AwaitPending(1)[0]
		hook.Signal(signal)
		hook.denies("signal")
		assert.Equal(t, cancelled, w.Get(approval.GetId()).GetStatus())
	}
}

func TestAHookNeverFallsBackToTheAdminToken(t *testing.T) {
	w := startWatched(t)
	require.NoError(t, os.Remove(w.State.TokenFile("agent")))
	w.bash("make", nil).denies("agent.token")
}

func TestPlainReadsPassWithoutRemovingTheAgentsOwnPrompt(t *testing.T) {
	w := start(t)
	read := func(form string, flags ...string) hookCall {
		return w.hookReading(form, strings.NewReader("\ufeff"+strings.ReplaceAll(w.recorded(form+"-push"), "git push origin main", "git status")), flags...)
	}
	assert.Empty(t, read("claude-PreToolUse").answer())
	for _, form := range ungatedEvents[1:] {
		read(form).allows()
	}
	assert.Empty(t, w.useTool("Read", object{"file_path": w.write("main.go", "")}, nil).answer())
	assert.Empty(t, w.useTool("AskUserQuestion", object{}, nil).answer())

	const asked = "no reviewer"
	read("claude-PermissionRequest").denies(asked)
	read("gemini-BeforeTool", "--no-pass").denies(asked)
	w.bash("git status && git push", nil).denies(asked)
	w.bash("cat "+w.State.Key(), nil).denies("self-guard")
	w.useTool("Read", object{"file_path": w.State.Key()}, nil).denies("self-guard")
	w.useTool("PowerShell", object{"command": `ls \; Remove-Item x`}, nil).denies(asked)
}

func TestCursorGetsItsOwnAnswerFromClaudeCodesHook(t *testing.T) {
	w := start(t)
	hook := w.hookReading("claude-PreToolUse", strings.NewReader(w.recorded("cursor-preToolUse-write")))
	hook.form = "cursor-preToolUse"
	hook.denies("no reviewer")
}

func TestASubAgentAppearsUnderItsParent(t *testing.T) {
	w := startWatched(t)
	w.bash("make", object{"agent_id": "a7"})
	key := w.AwaitPending(1)[0].GetSource().GetSessionKey()
	assert.Equal(t, "agent:main:claude:s1:a7", key)
	resp, err := w.Client("admin").Sessions().ReportSession(t.Context(), &approvaldv1.ReportSessionRequest{SessionKey: "probe", Parent: key})
	require.NoError(t, err)
	assert.Equal(t, []string{key, "agent:main:claude:s1"}, resp.GetAudience()[1:])
}

func TestAWriteIsShownAgainstTheFileUnlessThatIsACredential(t *testing.T) {
	w := startWatched(t)
	shown := func(tool string, input object) *approvaldv1.PluginPresentation {
		hook := w.useTool(tool, input, nil)
		defer hook.denies("denied")
		return w.decide(deny, "").GetPresentation().GetPlugin()
	}
	plugin := shown("Write", object{"file_path": w.write("notes", "one\ntwo\n"), "content": "one\n2\n"})
	assert.Equal(t, "Overwrite notes", plugin.GetTitle())
	assert.Contains(t, plugin.GetDetail(), "\n one\n-two\n+2")

	plugin = shown("Write", object{"file_path": w.write(".env", "hunter2\n"), "content": "A=1\n"})
	assert.NotContains(t, plugin.GetDetail(), "hunter2")
	assert.Equal(t, approvaldv1.Severity_SEVERITY_CRITICAL, plugin.GetSeverity())

	plugin = shown("Edit", object{"file_path": strings.Repeat("long/\u202e", 40), "old_string": "a", "new_string": "", "replace_all": true})
	assert.Contains(t, plugin.GetDetail(), `"replace_all": true`)
}

func TestAnAllowDoesNotCoverAFileThatChangedMeanwhile(t *testing.T) {
	w := startWatched(t)
	hook := w.useTool("Write", object{"file_path": w.write("notes", "one\n"), "content": "one\ntwo\n"}, nil)
	w.AwaitPending(1)
	w.write("notes", "one\nan hour of work\n")
	w.decide(allowOnce, "")
	hook.denies("changed while")
}
