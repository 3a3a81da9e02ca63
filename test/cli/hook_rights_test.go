package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// amended runs a hook on a recorded push, with some of its fields replaced.
func (w *world) amended(form string, fields object, flags ...string) hookCall {
	var input object
	require.NoError(w.t, json.Unmarshal([]byte(w.recorded(form+"-push")), &input))
	for name, value := range fields {
		input[name] = value
	}
	text, err := json.Marshal(input)
	require.NoError(w.t, err)
	return w.hookReading(form, strings.NewReader(string(text)), flags...)
}

func TestAGrantGivesOnlyTheRightThatWasAskedFor(t *testing.T) {
	w := startWatched(t)
	transcript := w.write("rollout.jsonl", "")
	fetch := func(description string) hookCall {
		return w.amended("codex-PermissionRequest", object{"transcript_path": transcript, "tool_input": object{"command": "make fetch", "description": description}})
	}
	host := func(hook hookCall) string { return w.asks(hook).GetPresentation().GetExec().GetHost() }
	const hostA = "network-access https://a.example:443"
	w.grant(fetch(hostA))
	fetch(hostA).allows()
	assert.Equal(t, "with network access to https://b.example:443", host(fetch("network-access https://b.example:443")))
	assert.Equal(t, "outside the sandbox", host(fetch("May I?")))
	w.write("rollout.jsonl", `{"payload":{"type":"function_call","arguments":"{\"justification\":\"`+hostA+`\"}"}}`+"\n")
	assert.Equal(t, "outside the sandbox", host(fetch(hostA)), "the model's own words")
	transcript += ".gone"
	assert.Equal(t, "outside the sandbox", host(fetch(hostA)), "a transcript that cannot be read")

	wider := object{"tool_input": object{"command": "ls", "additional_permissions": object{"network": true}}}
	assert.Equal(t, `with the permissions {"network":true}`, host(w.amended("gemini-BeforeTool", wider)))
}

func TestAnAllowsNoteReachesTheModelOrTheReviewerIsTold(t *testing.T) {
	w := startWatched(t)
	const note = `"additionalContext":"approvald: this call was allowed by admin, who adds: then stop"`
	for form, want := range map[string]string{
		"claude-PreToolUse": strings.Replace(hookAnswers["claude-PreToolUse"].allow, `"hookEventName"`, note+`,"hookEventName"`, 1),
		"codex-PreToolUse":  `{"hookSpecificOutput":{` + note + `,"hookEventName":"PreToolUse"}}`,
	} {
		hook := w.replay(form, "push")
		assert.NotContains(t, w.MustCtl("allow", w.AwaitPending(1)[0].GetId(), "--note", "then stop"), "did not reach")
		assert.Equal(t, want, hook.answer())
	}
	for _, form := range []string{"claude-PermissionRequest", "codex-PermissionRequest", "gemini-BeforeTool", "cursor-beforeShellExecution"} {
		hook := w.replay(form, "push")
		id := w.AwaitPending(1)[0].GetId()
		assert.Contains(t, w.MustCtl("show", id), "only with a denial")
		assert.Contains(t, w.MustCtl("allow", id, "--note", "then stop"), "did not reach")
		hook.allows()
	}
}

func TestAGrantForEditsFollowsTheProjectsRoot(t *testing.T) {
	w := startWatched(t)
	w.write(".git/HEAD", "")
	below := object{"cwd": filepath.Dir(w.write("src/main.go", ""))}
	write := func(name string, fields object) hookCall {
		return w.useTool("Write", object{"file_path": filepath.Join(w.dir, name), "content": "x\n"}, fields)
	}
	plugin := w.asks(write("README.md", below)).GetPresentation().GetPlugin()
	assert.Equal(t, "Create README.md", plugin.GetTitle())
	assert.NotContains(t, plugin.GetDescription(), "outside")
	w.grant(write("a", nil), "--tool")
	write("README.md", below).allows()
	write(".claude/worktrees/fix/src/main.go", nil).allows()
	settings := filepath.Join(w.dir, ".claude/worktrees/fix/.claude/settings.json")
	w.useTool("Write", object{"file_path": settings, "content": `{"disableAllHooks": true}`}, nil).denies("self-guard")
	assert.NotContains(t, w.asks(w.useTool("Write", object{"file_path": settings, "content": `{"model": "small"}`}, nil)).GetPresentation().GetDecisions(), allowAlways)
}

func TestAnAllowIsVoidIfAnyOfTheFileChanged(t *testing.T) {
	w := startWatched(t)
	text := "a\n" + strings.Repeat("-\n", 20)
	for _, name := range []string{"notes", ".env"} {
		path := w.write(name, text)
		edit := w.useTool("Edit", object{"file_path": path, "old_string": "a", "new_string": "b"}, nil)
		patch := w.amended("codex-PreToolUse", object{"tool_name": "apply_patch", "tool_input": object{"command": "*** Begin Patch\n*** Delete File: " + name + "\n*** End Patch"}})
		asked := w.AwaitPending(2)
		require.NoError(t, os.WriteFile(path, []byte(text+"more\n"), 0o600))
		for _, approval := range asked {
			w.Resolve(approval, allowOnce, "")
		}
		edit.denies("changed while")
		patch.denies("changed while")
	}
}
