package hook

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/sdk"
)

// project is a directory with a source file and a credential, in which an agent makes calls.
type project struct {
	t   *testing.T
	dir string
}

func newProject(t *testing.T) project {
	t.Setenv("CLAUDE_PROJECT_DIR", "")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(filepath.Join(dir, "src"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "src", "main.py"), []byte("check()\r\nrun()\r\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".env"), []byte("hunter2\n"), 0o600))
	return project{t, dir}
}

func (p project) try(d *dialect, tool string, fields object) (*sdk.Request, error) {
	text, err := json.Marshal(fields)
	require.NoError(p.t, err)
	c, err := d.examine(input{Cwd: p.dir, ToolName: tool, ToolInput: text}, true, false)
	if err != nil {
		return nil, err
	}
	return c.question, nil
}

func (p project) ask(d *dialect, tool string, fields object) *sdk.Request {
	req, err := p.try(d, tool, fields)
	require.NoError(p.t, err)
	require.NotNil(p.t, req, "%v passed", fields)
	return req
}

func shownDiff(req *sdk.Request) string { return sanitize.Prose(req.Action.GetPlugin().GetDetail()) }

func TestOnlyAFieldThatTheAgentReadsMovesACommand(t *testing.T) {
	p := newProject(t)
	for _, ignored := range []string{"cwd", "workdir", "working_directory"} {
		req := p.ask(gemini, "run_shell_command", object{"command": "grep -r x .", ignored: "src"})
		assert.Equal(t, p.dir, req.Action.GetExec().GetCwd())
	}
	assert.Equal(t, p.dir, p.ask(claude, "Bash", object{"command": "make", "dir_path": "src"}).Action.GetExec().GetCwd())
	assert.Equal(t, p.dir+"/src", p.ask(gemini, "run_shell_command", object{"command": "make", "dir_path": "src"}).Action.GetExec().GetCwd())
	assert.Equal(t, p.dir+"/src", p.ask(cursor, "Shell", object{"command": "make", "working_directory": "src"}).Action.GetExec().GetCwd())

	require.NoError(t, os.Symlink(t.TempDir(), filepath.Join(p.dir, "out")))
	_, err := p.try(gemini, "run_shell_command", object{"command": "grep -r x .", "dir_path": "out/.."})
	assert.ErrorContains(t, err, "more than one way")
}

func TestAnOverwriteIsNeverShownAsANewFile(t *testing.T) {
	p := newProject(t)
	assert.Contains(t, shownDiff(p.ask(gemini, "write_file", object{"file_path": "new/../src/main.py", "content": ""})), "\n-check()\n")
	for _, path := range []string{"src/m%61in.py", "@src/main.py", "~/.bashrc"} {
		req := p.ask(gemini, "write_file", object{"file_path": path, "content": ""})
		assert.Equal(t, "Overwrite "+path, req.Action.GetPlugin().GetTitle())
		assert.Contains(t, req.Action.GetPlugin().GetDescription(), "another file")
		assert.True(t, req.OnceOnly)
	}
}

func TestALinkOutOfTheProjectIsShownWithItsTarget(t *testing.T) {
	p, other := newProject(t), newProject(t)
	require.NoError(t, os.Symlink(other.dir+"/src/main.py", p.dir+"/notes"))
	assert.Contains(t, shownDiff(p.ask(claude, "Write", object{"file_path": "notes", "content": ""})), "notes leads to "+other.dir+"/src/main.py\n")
}

func TestWrittenTextCannotPassForARemovedLine(t *testing.T) {
	p := newProject(t)
	for _, lineBreak := range []string{"\r", "\u2028", "\u2029"} {
		text := "a = 1" + lineBreak + "-run()"
		for _, req := range []*sdk.Request{
			p.ask(claude, "Write", object{"file_path": "new.py", "content": text}),
			p.ask(claude, "Edit", object{"file_path": "new.py", "old_string": "a", "new_string": text}),
			p.ask(codex, "apply_patch", object{"command": "*** Add File: new.py\n+" + text}),
		} {
			assert.Contains(t, shownDiff(req), "\n+a = 1"+oddBreakNames[lineBreak]+"\n+-run()")
		}
	}
	assert.NotContains(t, shownDiff(p.ask(claude, "Write", object{"file_path": "a\n-run()", "content": "x"})), "\n-run()")
	assert.NotContains(t, shownDiff(p.ask(claude, "Write", object{"file_path": "new.py", "content": "a\r\nb\r\n"})), `\u`)
}

func TestEveryFileOfAPatchCountsHoweverItsLineIsIndented(t *testing.T) {
	p := newProject(t)
	for _, blank := range []string{"", "\t", "\v", "\u0085", "\u00a0", "\u3000"} {
		req := p.ask(codex, "apply_patch", object{"command": "*** Begin Patch\n*** Add File: a\n+a\n" + blank + "*** Add File: ../b\n+b\n*** End Patch"})
		assert.Equal(t, "Patch a, ../b", req.Action.GetPlugin().GetTitle())
		assert.True(t, req.OnceOnly)
	}
}

func TestAnEditThatGeminiWouldGuessAtIsRefused(t *testing.T) {
	p := newProject(t)
	replace := func(path, old string) object { return object{"file_path": path, "old_string": old, "new_string": "x"} }
	_, err := p.try(gemini, "replace", replace("main.py", "check()"))
	assert.ErrorContains(t, err, "no such file")
	_, err = p.try(gemini, "replace", replace("src/main.py", "check( )"))
	assert.ErrorContains(t, err, "exactly")

	assert.NotContains(t, shownDiff(p.ask(gemini, "replace", replace("src/main.py", "check()\nrun()"))), "resembles")
	p.ask(gemini, "replace", replace("new.py", ""))
	assert.Contains(t, shownDiff(p.ask(gemini, "replace", replace(".env", "a guess"))), "resembles", "a refusal would tell what a credential holds")
}
