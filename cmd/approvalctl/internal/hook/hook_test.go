package hook

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/sdk"
)

func TestAPanicIsADenial(t *testing.T) {
	broken := *gemini
	broken.tools = map[string]tool{"t": func(*call) (*sdk.Request, error) { panic("oops") }}
	answer := broken.answer(t.Context(), nil, strings.NewReader(`{"hook_event_name":"BeforeTool","tool_name":"t","tool_input":{}}`))
	assert.Equal(t, object{"decision": "deny", "reason": "approvald did not allow this call: the hook crashed: oops"}, answer)
}

// settingsFile is an agent's settings under test.
type settingsFile struct {
	t           *testing.T
	agent, path string
}

func newSettings(t *testing.T, agent, content string) settingsFile {
	f := settingsFile{t, agent, filepath.Join(t.TempDir(), "settings.json")}
	require.NoError(t, os.WriteFile(f.path, []byte(content), 0o600))
	return f
}

func (f settingsFile) text() string {
	text, err := os.ReadFile(f.path)
	require.NoError(f.t, err)
	return string(text)
}

func (f settingsFile) try(verb string, flags ...string) (said string, err error) {
	var out strings.Builder
	cmd := Command()
	cmd.SetOut(&out)
	cmd.SetErr(io.Discard)
	cmd.SetArgs(append([]string{verb, f.agent, "--file", f.path}, flags...))
	err = cmd.Execute()
	return out.String(), err
}

// after returns the file's text after a command.
func (f settingsFile) after(verb string, flags ...string) string {
	_, err := f.try(verb, flags...)
	require.NoError(f.t, err)
	return f.text()
}

func TestInstallWritesEachAgentsOwnForm(t *testing.T) {
	const observer = `[{"hooks":[{"type":"command","command":"CMD","timeout":30}]}]`
	const geminiObserver = `[{"hooks":[{"name":"approvald","type":"command","command":"CMD","timeout":30000}]}]`
	ifKilled := strings.ReplaceAll(gemini.settings.ifKilled, `"`, `\"`)
	for agent, want := range map[string]string{
		"claude": `{"hooks":{"PreToolUse":[{"matcher":".*","hooks":[{"type":"command","command":"CMD --screen","timeout":660,"onFailure":"block"}]}],
			"PermissionRequest":[{"matcher":".*","hooks":[{"type":"command","command":"CMD","timeout":660,"onFailure":"block"}]}],
			"UserPromptSubmit":` + observer + `,"Stop":` + observer + `,
			"Notification":[{"matcher":"idle_prompt|permission_prompt|elicitation_dialog","hooks":[{"type":"command","command":"CMD","timeout":30}]}]}}`,
		"codex": `{"hooks":{"PreToolUse":[{"matcher":".*",
			"hooks":[{"type":"command","command":"CMD --screen","timeout":660,"onFailure":"block","statusMessage":"Waiting for approval"}]}],
			"PermissionRequest":[{"matcher":".*",
			"hooks":[{"type":"command","command":"CMD","timeout":660,"onFailure":"block","statusMessage":"Waiting for approval"}]}],
			"UserPromptSubmit":` + observer + `,"Stop":` + observer + `}}`,
		"gemini": `{"hooks":{"BeforeTool":[{"matcher":".*",
			"hooks":[{"name":"approvald","type":"command","command":"CMD --screen || echo '` + ifKilled + `'","timeout":660000}]}],
			"BeforeAgent":` + geminiObserver + `,"AfterAgent":` + geminiObserver + `,"Notification":` + geminiObserver + `}}`,
		"cursor": `{"version":1,"hooks":{"beforeShellExecution":[{"command":"CMD","timeout":660,"failClosed":true}],
			"beforeMCPExecution":[{"command":"CMD","timeout":660,"failClosed":true}],
			"beforeSubmitPrompt":[{"command":"CMD","timeout":30}],"stop":[{"command":"CMD","timeout":30}],
			"preToolUse":[{"command":"CMD","matcher":"Write|Delete","timeout":660,"failClosed":true}]}}`,
	} {
		command, err := dialectNamed(agent).commandLine(DefaultOptions())
		require.NoError(t, err)
		f := newSettings(t, agent, "")
		installed := f.after("install")
		assert.JSONEq(t, strings.ReplaceAll(want, "CMD", strings.ReplaceAll(command, `"`, `\"`)), installed)
		assert.Equal(t, installed, f.after("install"))
		assert.NotContains(t, f.after("uninstall"), "hook")
	}
}

func TestUninstallGivesBackTheFileAsItWas(t *testing.T) {
	for _, original := range []string{
		"{}\n",
		"{\n    \"z\": 1e3,\n    \"a\": [\"<é>\", 12345678901234567890]\n}",
		"\ufeff{\r\n\t\"z\": 1\r\n}\r\n",
		"// top\n{\n  /* why */\n  \"z\": 1 // note\n}\n",
		"{\n  \"hooks\": {\n    \"BeforeTool\": [\n      {\"matcher\": \"x\", \"hooks\": [{\"command\": \"lint\"}]} // mine\n    ],\n    \"Stop\": []\n  },\n  \"a\": 1\n}\n",
	} {
		f := newSettings(t, "gemini", original)
		installed := f.after("install")
		assert.Contains(t, installed, "hook gemini")
		assert.Equal(t, strings.Contains(original, "\r"), !strings.Contains(strings.ReplaceAll(installed, "\r\n", ""), "\n"), "line endings")
		assert.Equal(t, installed, f.after("install"))
		assert.Equal(t, original, f.after("uninstall"))
	}
}

func TestInstallReplacesAnEarlierHookAndKeepsItsNeighbours(t *testing.T) {
	f := newSettings(t, "claude", `{"hooks":{"PreToolUse":[{"hooks":[{"command":"/old/approvalctl hook claude"},{"command":"lint"}]}]}}`)
	f.after("install")
	text := f.after("install", "--every-call", "--timeout", "1h", "--no-pass")
	assert.Equal(t, len(claude.events), strings.Count(text, "hook claude"))
	assert.NotContains(t, text, "--screen")
	for _, part := range []string{`{"command":"lint"}`, "--timeout 1h0m0s --no-pass", `"timeout": 3660`} {
		assert.Contains(t, text, part)
	}
	assert.Equal(t, 2, strings.Count(f.after("install", "--no-notify"), "hook claude"))
}

func TestInstallLeavesAloneAFileThatItCannotSafelyChange(t *testing.T) {
	for content, says := range map[string]string{
		"{\n\"a\": }": "line 2", "[]": "left as it is", "null": "not a JSON object", "{} // note\n": "comments",
		`{"hooks":{},"hooks":{}}`: "duplicate", `{"hooks":[]}`: `"hooks" is not`, `{"hooks":{"PermissionRequest":{}}}`: "PermissionRequest",
	} {
		f := newSettings(t, "claude", content)
		_, err := f.try("install")
		assert.ErrorContains(t, err, says)
		assert.Equal(t, content, f.text())
	}
	said, err := newSettings(t, "claude", `{"disableAllHooks": true}`).try("install")
	require.NoError(t, err)
	assert.Contains(t, said, "will not run")
}

func TestInstallWritesThroughALinkAndKeepsTheMode(t *testing.T) {
	f := newSettings(t, "codex", "{}")
	require.NoError(t, os.Chmod(f.path, 0o664))
	home := t.TempDir()
	t.Setenv("CODEX_HOME", home)
	require.NoError(t, os.Symlink(f.path, filepath.Join(home, "hooks.json")))
	assert.False(t, Installed("codex"))
	require.NoError(t, Install(cli.NewPrinter(io.Discard), "codex", InstallOptions{Options: DefaultOptions()}))
	assert.True(t, Installed("codex"))
	assert.Contains(t, f.text(), "hook codex")
	info, err := os.Stat(f.path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o664), info.Mode())

	require.NoError(t, os.Remove(f.path))
	require.NoError(t, Install(cli.NewPrinter(io.Discard), "codex", InstallOptions{Options: DefaultOptions()}))
	assert.Contains(t, f.text(), "hook codex", "through a link to a missing file")
}

func TestInstallRefusesATimeoutThatWouldOverflowTheAgentsTimer(t *testing.T) {
	f := newSettings(t, "gemini", "{}")
	_, err := f.try("install", "--timeout", "25d")
	assert.ErrorContains(t, err, "24d")
	assert.Equal(t, "{}", f.text())
	assert.Contains(t, f.after("install", "--timeout", "24d"), `"timeout": 2073660000`)
}
