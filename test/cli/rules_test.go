package cli_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/teststack"
)

const shopRules = `rules:
  - {name: tests, match: {commands: [go test]}, decision: allow}
  - {name: no-destroy, match: {commands: [terraform destroy]}, decision: deny, reason: Use the pipeline.}
`

func startWithRules(t *testing.T) *world {
	w := prepare(t, teststack.Options{})
	w.WriteConfig(shopRules)
	w.Start()
	w.watch()
	return w
}

// says runs approvalctl in the project, and returns its standard output.
func (w *world) says(args ...string) string {
	w.t.Helper()
	p := w.ctl(nil, args...)
	require.Zero(w.t, p.Wait(), p.Stderr())
	return p.Stdout()
}

func TestADenyRuleSeesThroughQuotingPathsWrappersAndScripts(t *testing.T) {
	w := startWithRules(t)
	w.bash("go test ./... 2>&1 | tail -5", nil).allows()
	for _, text := range []string{
		`terraform destroy`, `'terra'form "des"troy`, `t\erraform $'destroy'`, `/usr/local/bin/terraform destroy`, `./terraform -chdir=prod destroy`,
		`sudo env A=1 timeout 5 terraform destroy`, `go test && nohup terraform destroy &`, `echo x | xargs terraform destroy`, `go test $(terraform destroy)`,
		`bash -c "sh -c 'terraform destroy'"`, "sh <<EOF\nterraform destroy\nEOF", `eval terraform destroy`, `for d in a b; do (cd $d; terraform destroy); done`,
		`find . -exec terraform destroy \;`,
	} {
		w.bash(text, nil).denies("Use the pipeline.")
	}
	assert.NotContains(t, w.asks(w.bash(`T=terraform; $T destroy`, nil)).GetPresentation().GetDecisions(), allowAlways)
	w.asks(w.bash(`git commit -m "terraform destroy"`, nil))
}

func TestABadRuleLeavesTheOldOnesInForce(t *testing.T) {
	w := startWithRules(t)
	w.Reload("rules:\n  - {name: all, match: {agents: '*'}, decision: permit}\n")
	w.Approvald.AwaitLog("line 2: a rule's decision is allow, ask or deny")
	w.Reload("")
	w.Approvald.AwaitLog("no longer has deny or ask rules")
	w.bash("terraform destroy", nil).denies("no-destroy")
}

func TestRulesTestNamesWhatCoversEachPart(t *testing.T) {
	w := startWithRules(t)
	assert.Contains(t, w.says("grants", "add", "--", "npm", "run", "lint"), "“npm run lint” with any further arguments in "+w.dir+" and below")
	w.says("grants", "add", "npm run lint")
	assert.Equal(t, fmt.Sprintf(`ask: no rule or grant covers all of it
  go test
    rule tests
  tail
    plain read
  npm run lint
    grant %s
  make docs
    asks; suggested grant: make docs
`, w.onlyGrant().GetId()), w.says("rules", "test", "--", "go test | tail; npm run lint && make docs"))
	assert.Equal(t, "deny: the rule no-destroy denies it: Use the pipeline.\n", w.says("rules", "test", "--", "terraform", "destroy"))
	w.bash("npm run lint", nil).allows()

	w.says("grants", "add", "--edits")
	w.says("grants", "add", "--domain", "go.dev")
	w.useTool("Write", object{"file_path": "a.txt", "content": "x"}, nil).allows()
	w.useTool("WebFetch", object{"url": "https://go.dev/doc"}, nil).allows()
	assert.Contains(t, w.says("rules", "test", "--tool", "WebFetch", "https://example.com"), "suggested grant: fetches from example.com")
	ends(t, w.ctl(nil, "grants", "add", "terraform destroy"), 1, "the rule no-destroy denies it")
	ends(t, w.ctl(nil, "grants", "add", "--agent", "nobody", "make"), 1, "no agent token named")
}

func TestProposedRulesLoadAndWouldHaveSparedTheAsks(t *testing.T) {
	w := startWithRules(t)
	for _, text := range []string{"npm run build", "npm run build | tail", "npm run build -- --fast", "make clean", "make clean", "make clean"} {
		hook := w.bash(text, nil)
		w.decide(allowOnce, "")
		hook.allows()
	}
	w.asks(w.bash("make clean", nil))
	w.bash("go test", nil).allows()

	proposed := w.says("rules", "suggest")
	assert.Contains(t, proposed, `commands: ["npm run build"]`)
	assert.NotContains(t, proposed, "make clean")
	report := w.says("rules", "test", "--config", w.write("new.yaml", proposed+"  - {name: make, match: {commands: make}, decision: allow}\n"), "--history", "7d")
	for _, line := range []string{"Asked 7 → 1, allowed 1 → 7, denied 0 → 0.", "3 × ask → allow: covered by the rule npm-run-build", "people denied 1 of these", "1 × allow → ask"} {
		assert.Contains(t, report, line)
	}
}

// BenchmarkHookAmongManyRulesAndGrants alternates a covered hook call with `approvalctl --version`, which only starts.
func BenchmarkHookAmongManyRulesAndGrants(b *testing.B) {
	var rules strings.Builder
	rules.WriteString("rules:\n")
	for i := range 1000 {
		fmt.Fprintf(&rules, "  - {name: r%d, match: {commands: [make task%[1]d], under: /}, decision: %s}\n", i, []string{"deny", "ask", "allow", "allow"}[i%4])
	}
	stack, dir := teststack.Prepare(b, teststack.Options{}), b.TempDir()
	stack.WriteConfig(rules.String())
	stack.Start()
	grants := stack.Client("admin").Grants()
	for i := range 10_000 {
		_, err := grants.CreateGrant(b.Context(), &approvaldv1.CreateGrantRequest{Project: dir, Prefix: []string{"npm", "run", fmt.Sprint("job", i)}})
		require.NoError(b, err)
	}
	input := fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s1","cwd":%q,"tool_name":"Bash","tool_input":{"command":"make task999 && npm run job5000 2>&1 | tail -5"}}`, dir)
	timed := func(cmd *exec.Cmd, says string) time.Duration {
		cmd.Stdin = strings.NewReader(input)
		started := time.Now()
		out, err := cmd.Output()
		took := time.Since(started)
		require.NoError(b, err)
		require.Contains(b, string(out), says)
		return took
	}
	teststack.Binary(b, "approvalctl")
	var hook, version time.Duration
	for b.Loop() {
		hook += timed(teststack.Command(b, "approvalctl", stack.Env(), "hook", "claude"), `"allow"`)
		version += timed(teststack.Command(b, "approvalctl", stack.Env(), "--version"), "version")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(hook.Seconds()*1000/float64(b.N), "hook-ms")
	b.ReportMetric(version.Seconds()*1000/float64(b.N), "version-ms")
	b.ReportMetric(hook.Seconds()/version.Seconds(), "hook/version")
}
