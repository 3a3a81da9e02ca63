package shell

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestScriptsFindsTheFilesThatALineExecutes(t *testing.T) {
	for line, want := range map[string][]string{
		"./deploy.sh prod":                   {"./deploy.sh"},
		"bash -o pipefail deploy.sh notes":   {"deploy.sh"},
		"sudo -u app python3.12 -W all x.py": {"x.py"},
		"venv/bin/python x.py":               {"venv/bin/python", "x.py"},
		"timeout 5 node -r setup.js app.js":  {"app.js"},
		"deno run --allow-net main.ts":       {"main.ts"},
		"sh -c './a.sh && . b.sh'":           {"./a.sh", "b.sh"},
		"python -m http.server notes":        nil,
		"cat deploy.sh":                      nil,
	} {
		var got []string
		for _, script := range Scripts(line) {
			got = append(got, script.Path)
		}
		assert.Equal(t, want, got, line)
	}
}
