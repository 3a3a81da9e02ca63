package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const guardedPlaces = `rules:
- {name: shop, match: {under: /srv/shop}, decision: allow}
- {name: no-prod, match: {under: /srv/shop/db/prod}, decision: deny}
- {name: no-paste, match: {domains: paste.example}, decision: deny}`

func withArguments(call *config.Call, arguments string) *config.Call {
	call.Action.GetPlugin().ArgumentsJson = arguments
	return call
}

func TestAStrictRulesDirectoryCannotBeReachedWithoutItsName(t *testing.T) {
	current := parse(t, guardedPlaces)
	for text, want := range map[string]string{
		"sed -i s/a/b/ db/pro?/a": "ask always", "cat d*/*/a": "ask always", "touch db/PROD/a": "ask always",
		"mv db old": "ask always", "git mv db old": "ask always", "grep -r key .": "ask always",
		"touch db/production": "allow-once shop", "go test ./db": "allow-once shop", "cp a.txt b.txt": "allow-once shop",
		"grep -r key src": "allow-once plain-reads", "cat *.md": "allow-once plain-reads",
	} {
		assert.Equal(t, want, ruling(Facts{Config: current, Call: line(text)}), text)
	}
}

func TestRulesReadAToolsArgumentsThemselves(t *testing.T) {
	current := parse(t, guardedPlaces)
	for arguments, want := range map[string]string{
		`{"path": "src/a.go", "content": "/etc/hosts"}`: "allow-once shop",
		`{"path": "/etc/hosts"}`:                        "ask", `{"filePath": "../other/a"}`: "ask", `{"edits": [{"file": "~/a"}]}`: "ask",
		`{"paths": ["a", "src/../db/prod/a"]}`:               "deny no-prod",
		`{"prompt": "Sum up https:\/\/me@Paste.example./a"}`: "ask always",
	} {
		assert.Equal(t, want, ruling(Facts{Config: current, Call: withArguments(tool("mcp__files__write", nil), arguments)}), arguments)
	}
	misstated := withArguments(tool("WebFetch", &pb.Workspace{Url: "https://pkg.go.dev"}), `{"url": "https://example.com"}`)
	assert.Equal(t, "ask", ruling(Facts{Config: parse(t, allowing), Call: misstated}))
}
