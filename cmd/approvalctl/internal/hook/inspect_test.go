package hook

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// emptyHome moves into a new home directory, with a project in it.
func emptyHome(t *testing.T) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"} {
		t.Setenv(name, "")
	}
	require.NoError(t, os.Mkdir(home+"/project", 0o700))
	t.Chdir(home + "/project")
	return home
}

func install(t *testing.T, args ...string) {
	cmd := installCommand()
	cmd.SetOut(io.Discard)
	cmd.SetArgs(args)
	require.NoError(t, cmd.Execute())
}

func save(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func replaceIn(t *testing.T, path, from, to string) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Contains(t, string(text), from)
	save(t, path, strings.ReplaceAll(string(text), from, to))
}

func inspected(d *dialect) string { return fmt.Sprint(d.inspect()) }

func TestWhatInstallWritesIsCurrentUntilItDiffers(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	for _, d := range dialects {
		home := emptyHome(t)
		assert.Empty(t, d.inspect())
		path := filepath.Join(home, d.settings.dir, d.settings.userFile)
		save(t, path, "{}")
		assert.Contains(t, inspected(d), "has no hook")
		for _, flags := range [][]string{{}, {"--every-call"}, {"--no-notify"}, {"--send-task", "--notify-after=5m"}, {"--timeout=1h", "--no-pass", "--when-down=prompt"}} {
			t.Setenv("APPROVALD_TOKEN_FILE", "/my token")
			install(t, append(flags, d.name)...)
			t.Setenv("APPROVALD_TOKEN_FILE", "")
			assert.NotRegexp(t, "outdated|gone|another|no hook", inspected(d), "%s %v", d.name, flags)
		}
		replaceIn(t, path, `"timeout": 3660`, `"timeout": 1`)
		assert.Regexp(t, "outdated.*APPROVALD_TOKEN_FILE=/my token' approvalctl hook install "+d.name+" --no-pass '?--timeout=1h.*--when-down=prompt", inspected(d))
		replaceIn(t, path, self, "/gone/approvalctl")
		assert.Contains(t, inspected(d), "true The "+d.title+" hook in "+path+" runs /gone/approvalctl")
		save(t, path, "{")
		assert.Contains(t, inspected(d), "cannot be checked")
	}
}

func TestSettingsThatSilenceAHookAreFound(t *testing.T) {
	home := emptyHome(t)
	install(t, "claude", "gemini", "--project")
	assert.Contains(t, inspected(claude), "settings.local.json is current")
	save(t, home+"/.claude/settings.json", "\ufeff{\"disableAllHooks\": true}\r\n")
	assert.Contains(t, inspected(claude), "never runs: disableAllHooks")
	save(t, ".claude/settings.json", `{"disableAllHooks": false, "permissions": {"defaultMode": "bypassPermissions"}}`)
	save(t, ".claude/settings.local.json", `{"hooks":{"PermissionRequest":[{"hooks":[{"command":"approvalctl hook claude"}]}]}}`)
	assert.Regexp(t, "bypassPermissions mode.*install claude --project`", inspected(claude))
	install(t, "claude", "--project")
	assert.Contains(t, inspected(claude), "is current")

	for _, off := range []string{`{"enabled": false}`, `{"disabled": ["approvald"]}`} {
		save(t, home+"/.gemini/settings.json", `{"hooksConfig": `+off+`} // mine`)
		assert.Contains(t, inspected(gemini), "never runs")
	}
}

func TestCodexRunsOnlyTheHookThatWasTrusted(t *testing.T) {
	// Codex 0.177.3 gives this digest for this handler.
	assert.Equal(t, "sha256:0f0e52ceed2e726d43e46a309070ecf1f2071a1c906d8db771cc76b9f61f8a7c", codexHash(placedHandler{event: "PermissionRequest", handler: handler{
		Type: "command", Command: "/bin/approvalctl hook codex", Matcher: ".*", Timeout: 660, OnFailure: "block", StatusMessage: "Waiting for approval",
	}}))

	dir := emptyHome(t) + "/.codex"
	install(t, "codex")
	assert.Contains(t, inspected(codex), "open /hooks")
	file, trust := agentFile{path: dir + "/hooks.json"}, ""
	require.NoError(t, codex.load(&file))
	for _, h := range file.handlers {
		trust += fmt.Sprintf("[hooks.state.'%s:%s:0:0']\r\ntrusted_hash = %q\r\n", file.path, snakeCase(h.event), codexHash(h))
	}
	for config, says := range map[string]string{
		"\ufeff" + trust: "is current", trust + "enabled = false": "open /hooks", trust + "[features]\nhooks = false": "never runs", "[": "cannot be checked",
	} {
		save(t, dir+"/config.toml", config)
		assert.Contains(t, inspected(codex), says)
	}
	save(t, dir+"/config.toml", trust)
	install(t, "codex", "--timeout=1h")
	assert.Contains(t, inspected(codex), "open /hooks")
}

func TestWhenDownOnlyASurePromptReplacesTheDenial(t *testing.T) {
	home := emptyHome(t)
	t.Setenv("APPROVALD_ADDR", "unix:absent.sock")
	answer := func(d *dialect, event, mode string) string {
		tool := map[*dialect]string{gemini: "run_shell_command"}[d]
		if tool == "" {
			tool = "Bash"
		}
		in := fmt.Sprintf(`{"hook_event_name":%q,"permission_mode":%q,"cwd":%q,"transcript_path":"log","tool_name":%q,"command":"git push -f","tool_input":{"command":"git push -f"}}`, event, mode, home, tool)
		return fmt.Sprint(d.answer(t.Context(), []string{"--when-down", "prompt"}, strings.NewReader(in)))
	}
	save(t, "log", "")
	const nothing, denial = "map[]", "deny.*cannot reach approvald|cannot reach approvald.*deny"
	for _, mode := range []string{"default", "acceptEdits", "plan", "auto"} {
		assert.Contains(t, answer(claude, "PreToolUse", mode), "permissionDecision:ask")
		assert.Equal(t, nothing, answer(claude, "PermissionRequest", mode))
	}
	assert.Equal(t, nothing, answer(codex, "PermissionRequest", "default"))
	for _, mode := range []string{"bypassPermissions", "dontAsk", "", "new"} {
		assert.Regexp(t, denial, answer(claude, "PreToolUse", mode))
		assert.Regexp(t, denial, answer(claude, "PermissionRequest", mode))
		assert.Regexp(t, denial, answer(codex, "PermissionRequest", mode))
	}
	assert.Regexp(t, denial, answer(codex, "PreToolUse", "default"))
	assert.Regexp(t, denial, answer(gemini, "BeforeTool", "default"))
	assert.Regexp(t, denial, answer(cursor, cursorShell, "default"))
	assert.Regexp(t, denial, answer(claude, cursorShell, "default"))

	save(t, "log", `{"payload":{"approvals_reviewer":"auto_review"}}`+"\n")
	assert.Regexp(t, denial, answer(codex, "PermissionRequest", "default"))
	require.NoError(t, os.Remove("log"))
	assert.Regexp(t, denial, answer(codex, "PermissionRequest", "default"), "a transcript that cannot be read")
	save(t, "log", "")
	save(t, home+"/.codex/config.toml", `approvals_reviewer = "auto_review"`)
	assert.Regexp(t, denial, answer(codex, "PermissionRequest", "default"))
}
