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

func TestAPrefixCoversThePathOrAddressThatItSpellsOut(t *testing.T) {
	w := prepare(t, teststack.Options{})
	w.WriteConfig("rules: [{name: status, match: {commands: [curl https://status.example.com/x, wget]}, decision: allow}]")
	w.Start()
	w.watch()
	w.says("grants", "add", "python3 /opt/tools/report.py")
	w.says("grants", "add", "timeout 5 touch")
	for _, text := range []string{"python3 /opt/tools/report.py", "timeout 9 python3 /opt/tools/report.py May | tail", "curl https://status.example.com/x -s"} {
		w.bash(text, nil).allows()
	}
	for _, text := range []string{
		"python3 /opt/tools/report.py /etc/hosts", "python3 /opt/tools/report.py > /opt/out", "python3 /opt/tools/report.py .git/config",
		"curl https://status.example.com/x https://example.com", "wget https://example.com", "timeout 5 touch /opt/a.js",
	} {
		w.asks(w.bash(text, nil))
	}
}

func TestNoAllowRuleAnswersARunThatWantsAPerson(t *testing.T) {
	w := prepare(t, teststack.Options{})
	w.WriteConfig("rules: [{name: marks, match: {commands: touch}, decision: allow}]")
	w.Start()
	w.watch()
	w.says("run", "--", "touch", "a")
	w.ctl(nil, "run", "--once", "--", "touch", "a")
	w.AwaitPending(1)
}
