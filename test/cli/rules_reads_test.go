package cli_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/test/internal/teststack"
)

func TestAPlainReadMeetsTheRulesThatNameIt(t *testing.T) {
	w := prepare(t, teststack.Options{})
	w.WriteConfig(fmt.Sprintf(`rules:
  - {name: private, match: {under: %s/private}, decision: deny, reason: Not for agents.}
  - {name: counts, match: {commands: wc}, decision: ask}
  - {name: no-force, match: {risks: force-push}, decision: deny}
`, w.dir))
	w.Start()
	w.watch()
	private, public := w.write("private/pay.csv", "a\n"), w.write("src/a.txt", "a\n")

	assert.Empty(t, w.bash("cd src && awk '{print $1}' a*.txt | head -1", nil).answer())
	assert.Empty(t, w.useTool("Read", object{"file_path": public}, nil).answer())
	w.bash("cat private/pay.csv | head -1", nil).denies("Not for agents.")
	w.useTool("Read", object{"file_path": private}, nil).denies("Not for agents.")
	for _, text := range []string{"wc -l src/a.txt", "cat pri*/pay.csv", "grep -r a ."} {
		assert.NotContains(t, w.asks(w.bash(text, nil)).GetPresentation().GetDecisions(), allowAlways, text)
	}
}
