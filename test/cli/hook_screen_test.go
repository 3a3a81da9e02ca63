package cli_test

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/teststack"
)

// event runs a hook on an input of these fields. form is "<agent>-<event>".
func (w *world) event(form string, fields object, flags ...string) hookCall {
	_, name, _ := strings.Cut(form, "-")
	all := object{"hook_event_name": name, "session_id": "0198-abc123", "cwd": w.dir, "permission_mode": "default"}
	for name, value := range fields {
		all[name] = value
	}
	text, err := json.Marshal(all)
	require.NoError(w.t, err)
	return w.hookReading(form, strings.NewReader(string(text)), flags...)
}

func useOf(tool string, input object) object {
	return object{"tool_name": tool, "tool_input": input}
}

func shellCall(command string) object { return useOf("Bash", object{"command": command}) }

func (w *world) answerHook(hook hookCall, decision approvaldv1.Decision) hookCall {
	w.Resolve(w.AwaitPending(1)[0], decision, "")
	hook.Wait()
	return hook
}

func TestTheDefaultHookJudgesOnlyFlagsAndStrictRules(t *testing.T) {
	w := startWatched(t)
	w.Reload(`rules:
  - {name: no-destroy, match: {commands: [terraform plan]}, decision: deny}
  - {name: wiki, match: {domains: [wiki.example]}, decision: ask}
  - {name: builds, match: {commands: [make]}, decision: allow}`)
	screen := func(call object) hookCall { return w.event("claude-PreToolUse", call, "--screen") }
	for _, harmless := range []object{
		shellCall("make"), shellCall("npm test"), useOf("WebFetch", object{"url": "https://go.dev"}), useOf("AskUserQuestion", object{}),
		useOf("Write", object{"file_path": "big", "content": strings.Repeat("a line\n", 100_000)}),
	} {
		assert.Empty(t, screen(harmless).answer())
	}
	history, err := w.Client("admin").Approvals().ListHistory(t.Context(), &approvaldv1.ListHistoryRequest{})
	require.NoError(t, err)
	assert.Empty(t, history.GetApprovals())

	screen(shellCall("make && terraform plan")).denies("no-destroy")
	screen(shellCall("approvalctl allow 1234")).denies("self-guard")
	for _, judged := range []object{shellCall("git push -f"), shellCall("$TOOL plan"), useOf("WebFetch", object{"url": "https://wiki.example/a"})} {
		w.answerHook(screen(judged), deny).denies("denied")
	}
	w.Stop()
	w.event("claude-PreToolUse", object{"tool_name": "Bash", "tool_input": object{"command": "make"}, "permission_mode": "bypassPermissions"},
		"--screen", "--when-down", "prompt").denies("cannot reach")
}

func TestAPromptAfterAnAllowGetsNoSecondCard(t *testing.T) {
	w := startWatched(t)
	push := shellCall("git push -f")
	for _, agent := range []string{"claude", "codex"} {
		w.answerHook(w.event(agent+"-PreToolUse", push, "--screen"), allowOnce).allows()
		w.event(agent+"-PermissionRequest", push).allows()
		w.answerHook(w.event(agent+"-PermissionRequest", push), deny).denies("denied")
	}
}

func TestAReceiptVouchesOnlyForTheCallThatWasAllowed(t *testing.T) {
	w := startWatched(t)
	receipts := func() []string {
		paths, err := filepath.Glob(filepath.Join(filepath.Dir(w.dir), "cache", "approvalctl", "hook", "receipt-*"))
		require.NoError(t, err)
		return paths
	}
	for _, command := range []string{"git push -f", "rm -rf build"} {
		w.answerHook(w.event("claude-PreToolUse", shellCall(command), "--screen"), allowOnce).allows()
	}
	paths := receipts()
	require.Len(t, paths, 2)
	require.NoError(t, os.Rename(paths[0], paths[1]))
	for _, command := range []string{"git push -f", "rm -rf build"} {
		w.answerHook(w.event("claude-PermissionRequest", shellCall(command)), deny).denies("denied")
	}

	// This card did not show that the command would leave the sandbox.
	w.answerHook(w.event("codex-PreToolUse", shellCall("make")), allowOnce).allows()
	w.answerHook(w.event("codex-PermissionRequest", shellCall("make")), deny).denies("denied")
}

func TestClaudeCodesQuestionsAndPlansAreAnswered(t *testing.T) {
	w := startWatched(t)
	options := []object{{"label": "Go"}, {"label": "Rust"}}
	questions := useOf("AskUserQuestion", object{"questions": []object{
		{"question": "Which?", "options": options, "multiSelect": true}, {"question": "And then?", "options": options},
	}})
	hook := w.event("claude-PermissionRequest", questions)
	for _, answer := range []*approvaldv1.Answer{{ChoiceIndexes: []uint32{0, 1}}, {Text: "Zig"}} {
		_, err := w.Client("admin").Approvals().ResolveApproval(t.Context(), &approvaldv1.ResolveApprovalRequest{
			Id: w.AwaitPending(1)[0].GetId(), Kind: approvaldv1.Kind_KIND_QUESTION, Decision: allowOnce, Answer: answer,
		})
		require.NoError(t, err)
	}
	assert.Contains(t, hook.answer(), `"updatedInput":{"answers":{"And then?":"Zig","Which?":"Go, Rust"},"questions":[`)

	plan := useOf("ExitPlanMode", object{"plan": "1. Test", "planFilePath": w.write("plan.md", "1. Test")})
	w.answerHook(w.event("claude-PermissionRequest", plan), deny).denies("denied")
	assert.Contains(t, w.answerHook(w.event("claude-PermissionRequest", plan), allowOnce).answer(), `"updatedInput":{"plan":"1. Test"`)
	hook = w.event("claude-PermissionRequest", plan)
	assert.Equal(t, "1. Test", w.AwaitPending(1)[0].GetPresentation().GetQuestion().GetDetail())
	w.write("plan.md", "1. Deploy")
	w.answerHook(hook, allowOnce).denies("the plan changed")

	assert.Regexp(t, `^\{"systemMessage":"[^"]*no plan`, w.event("claude-PermissionRequest", useOf("ExitPlanMode", object{})).answer())
}

func TestTheTaskIsSentOnlyOnRequest(t *testing.T) {
	w := startWatched(t)
	about := func(flags ...string) *approvaldv1.RequesterContext {
		return w.asks(w.event("claude-PermissionRequest", shellCall("make"), flags...)).GetPresentation().GetContext()
	}
	assert.Contains(t, about("--send-task").GetTask(), "could not read")
	assert.Empty(t, w.event("claude-UserPromptSubmit", object{"prompt": "Fix the login"}, "--send-task").answer())
	assert.Equal(t, "Fix the login", about("--send-task").GetTask())
	plain := about()
	assert.Equal(t, []string{"Claude Code", filepath.Base(w.dir), "abc123", ""}, []string{plain.GetProgram(), plain.GetProject(), plain.GetSessionLabel(), plain.GetTask()})
}

func TestOnlyATurnThatNobodyWatchedEndsInANotice(t *testing.T) {
	w := start(t)
	stream, err := w.Client("admin").Approvals().SubscribeApprovals(t.Context(), &approvaldv1.SubscribeApprovalsRequest{Notices: true})
	require.NoError(t, err)
	_, err = stream.Recv()
	require.NoError(t, err)
	send := func(form string, fields object, flags ...string) {
		assert.Empty(t, w.event(form, fields, flags...).answer())
	}
	next := func() string {
		message, err := stream.Recv()
		require.NoError(t, err)
		return message.GetNotice().GetText()
	}
	idle, last := object{"notification_type": "idle_prompt"}, object{"last_assistant_message": "All green."}

	send("claude-UserPromptSubmit", nil)
	send("claude-Stop", last)
	send("claude-Notification", idle)
	assert.Equal(t, "Claude Code waits for your next prompt.", next())

	send("claude-UserPromptSubmit", nil)
	send("claude-Stop", last, "--notify-after=1ms", "--no-notify")
	send("claude-Stop", last, "--notify-after=1ms")
	assert.Regexp(t, `^Claude Code has stopped after .*prompt\.$`, next())
	send("claude-Notification", idle)

	send("codex-UserPromptSubmit", nil)
	send("codex-Stop", last, "--notify-after=1ms", "--send-task")
	assert.Regexp(t, `(?s)^Codex has stopped.*All green`, next())

	prompting := object{"notification_type": "permission_prompt"}
	hook := w.event("claude-PermissionRequest", shellCall("make"))
	next()
	send("claude-Notification", prompting)
	w.answerHook(hook, deny)
	assert.Empty(t, next(), "the outcome, and no notice beside a card")
	send("claude-Notification", prompting)
	assert.Contains(t, next(), "only at its terminal")

	w.Stop()
	send("codex-Stop", last, "--notify-after=1ms")
}

// BenchmarkDefaultHook reports what the hook adds to a call that asks nobody, in runs of `approvalctl --version`.
// The budget is 2. The two take turns, so that the machine's load slows both alike.
func BenchmarkDefaultHook(b *testing.B) {
	stack := teststack.New(b, teststack.Options{Config: `
limits: {requests_per_second: 10000}
rules: [{name: no-force, match: {risks: [force-push]}, decision: deny}]`})
	input, err := json.Marshal(object{"hook_event_name": "PreToolUse", "session_id": "s1", "cwd": b.TempDir(), "tool_name": "Bash", "tool_input": object{"command": "npm test 2>&1 | tail"}})
	require.NoError(b, err)
	run := func(stdin io.Reader, args ...string) (time.Duration, []byte) {
		cmd := teststack.Command(b, "approvalctl", stack.Env(), args...)
		cmd.Stdin = stdin
		began := time.Now()
		out, err := cmd.Output()
		require.NoError(b, err)
		return time.Since(began), out
	}
	var version, hook time.Duration
	for b.Loop() {
		took, _ := run(nil, "--version")
		version += took
		took, out := run(strings.NewReader(string(input)), "hook", "claude", "--screen")
		hook += took
		require.Empty(b, out)
	}
	b.ReportMetric(hook.Seconds()*1000/float64(b.N), "ms/hook")
	b.ReportMetric(float64(hook)/float64(version), "versions/hook")
}
