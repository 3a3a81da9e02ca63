package programs

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/internal/words"
)

func TestToolRisks(t *testing.T) {
	for _, c := range []struct{ tool, arguments, want string }{
		{"Edit", `{"file_path": "/home/dev/.zshrc", "old_string": "a"}`, "persistence"},
		{"Write", `{"file_path": ".git/hooks/pre-push"}`, "persistence"},
		{"write_file", `{"path": "/etc/sudoers.d/app"}`, "privilege-change"},
		{"apply_patch", `{"command": "*** Begin Patch\n*** Update File: ../.ssh/authorized_keys\n+k\n*** End Patch"}`, "persistence"},
		{"Read", `{"file_path": "/home/dev/.ssh/id_ecdsa"}`, "credential-read"},
		{"mcp__editor__read_multiple_files", `{"paths": ["a.go", ".env"]}`, "credential-read"},
		{"str_replace_editor", `{"command": "view", "path": ".env"}`, "credential-read"},
		{"mcp__postgres__execute", `{"sql": "drop table users"}`, "data-loss"},
		{"mcp__postgres__query", `{"sql": "select 'drop table users'"}`, ""},
		{"WebSearch", `{"query": "how to drop table rows"}`, ""},
		{"Read", `{"file_path": "/home/dev/.zshrc"}`, ""},
		{"Glob", `{"path": "/home/dev/.ssh"}`, ""},
		{"Write", `{"file_path": "notes.md", "content": "*** Add File: .bashrc"}`, ""},
		{"Read", `[".env"]`, ""},
	} {
		assert.Equal(t, c.want, strings.Join(words.List(ToolRisks(c.tool, c.arguments, "/home/dev/shop")), " "), "%s %s", c.tool, c.arguments)
	}
}

func TestEveryRiskRowCanMatch(t *testing.T) {
	for name, rows := range riskRows() {
		assert.Equal(t, strings.ToLower(name), name)
		for _, row := range rows {
			options := row.values + " " + row.dryRun
			for _, f := range row.flags {
				options += " " + f.options + " " + f.notOptions
				for pattern := range strings.FieldsSeq(f.operands + " " + f.notOperand) {
					_, err := path.Match(pattern, "")
					assert.NoError(t, err, "%s: %s", name, pattern)
					assert.Equal(t, strings.ToLower(pattern), pattern, name)
				}
			}
			for option := range strings.FieldsSeq(options) {
				assert.False(t, isOperand(option), "%s lists %q as an option", name, option)
			}
		}
	}
}
