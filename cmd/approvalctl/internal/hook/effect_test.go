package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (p project) write(name, content string) string {
	path := filepath.Join(p.dir, name)
	require.NoError(p.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (p project) detail(d *dialect, tool string, fields object) string {
	return p.ask(d, tool, fields).Action.GetPlugin().GetDetail()
}

func numbered(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "line %d\n", i+1)
	}
	return text.String()
}

func patch(body string) object {
	return object{"command": "*** Begin Patch\n" + body + "\n*** End Patch\n"}
}

func TestAnEditIsShownWhereItHappens(t *testing.T) {
	p := newProject(t)
	p.write("a", numbered(80))
	const want = "--- a\n+++ a\n@@ -54,7 +54,7 @@\n line 54\n line 55\n line 56\n-line 57\n+line x\n line 58\n line 59\n line 60\n"
	edit := object{"file_path": "a", "old_string": "57", "new_string": "x"}
	assert.Equal(t, want, p.detail(claude, "Edit", edit))
	assert.Equal(t, want, p.detail(gemini, "replace", edit))
	assert.Equal(t, want, p.detail(codex, "apply_patch", patch("*** Update File: a\n@@\n-line 57\n+line x")))

	edit["file_path"] = newProject(t).write("elsewhere", numbered(80))
	assert.True(t, strings.HasSuffix(p.detail(claude, "Edit", edit), "\n@@ -57,1 +57,1 @@\n-57\n+x\n"), "with nothing else of the file")
	edit["file_path"] = "missing"
	assert.Contains(t, p.detail(claude, "Edit", edit), "@@ position unknown @@\n-57\n+x\n")
}

func TestEveryPlaceOfAReplacementIsShown(t *testing.T) {
	p := newProject(t)
	p.write("a", strings.Repeat("check()\n"+numbered(20), 400))
	for d, fields := range map[*dialect][2]string{claude: {"Edit", "replace_all"}, gemini: {"replace", "allow_multiple"}} {
		detail := p.detail(d, fields[0], object{"file_path": "a", "old_string": "check", "new_string": "skip", fields[1]: true})
		assert.Contains(t, detail, "in 400 places")
		assert.Equal(t, 400, strings.Count(detail, "\n-check()\n+skip()\n"))
		assert.NotContains(t, detail, "-line")
	}
}

func TestAChangeOfLineEndingsIsNamed(t *testing.T) {
	p := newProject(t)
	unix := object{"file_path": "src/main.py", "content": "check()\nrun()\n"}
	detail := p.detail(claude, "Write", unix)
	for _, part := range []string{"Line endings change from CRLF to LF.\n", "\n-check() <CRLF>\n", "\n+check() <LF>\n"} {
		assert.Contains(t, detail, part)
	}
	assert.NotContains(t, p.detail(gemini, "write_file", unix), "check", "Gemini CLI keeps CRLF")
	assert.True(t, strings.HasSuffix(p.detail(claude, "Edit", object{"file_path": "src/main.py", "old_string": "check()\nrun", "new_string": "check()\ngo"}),
		"\n check()\r\n-run()\r\n+go()\r\n"))
}

func TestAPatchIsShownAsItsEffect(t *testing.T) {
	p := newProject(t)
	p.write("a", "one\n  two\none\n")
	p.write("b", "keep\n")
	for body, parts := range map[string][]string{
		"*** Add File: b\n+new":                                   {"overwrites all that b holds", "\n-keep\n+new\n"},
		"*** Add File: c\n+new":                                   {"--- /dev/null\n+++ c\n"},
		"*** Delete File: b":                                      {"+++ /dev/null\n", "\n-keep\n"},
		"*** Update File: a\n@@ two\n-one\n+1":                    {"\n one\n   two\n-one\n+1\n"},
		"*** Update File: a\n@@ one\n+last":                       {"\n   two\n one\n+last\n"},
		"*** Update File: a\n*** Move to: b\n-two\n+2":            {"\n-keep\n", "--- a\n+++ b\n", "\n-  two\n+2\n"},
		"*** Update File: a\n-absent\n+x":                         {"as written", "-absent"},
		"*** Add File: .env\n+A=1":                                {"overwrites all that .env holds", "as written"},
		"*** Add File: c\n+1\n*** Update File: ./c\n@@\n-1\n+2\n": {"\n+1\n", "\n-1\n+2\n"},
	} {
		detail := p.detail(codex, "apply_patch", patch(body))
		for _, part := range parts {
			assert.Contains(t, detail, part, body)
		}
		assert.NotContains(t, detail, "hunter2")
	}
}

func TestArgumentsAreSentAsTheirValues(t *testing.T) {
	c, err := claude.examine(input{ToolName: "mcp__db__run", ToolInput: []byte(`{"z": "a \u0026\u0026 \u62a5 \\u0026", "id": 9007199254740993}`)}, true, false)
	require.NoError(t, err)
	assert.Equal(t, `{"z":"a && 报 \\u0026","id":9007199254740993}`, c.question.Action.GetPlugin().GetArgumentsJson())
}

func TestGeminiInAnEditorMustGiveAWholePath(t *testing.T) {
	p := newProject(t)
	t.Setenv("GEMINI_CLI_IDE_SERVER_PORT", "1")
	_, err := p.try(gemini, "write_file", object{"file_path": "a", "content": ""})
	assert.ErrorContains(t, err, "absolute path")
	p.ask(gemini, "write_file", object{"file_path": p.dir + "/a", "content": ""})
}
