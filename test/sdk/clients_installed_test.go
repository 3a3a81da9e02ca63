//go:build packaging

// `make test-packaging` sets this build tag, for the tests that pack and install the clients.

package sdk_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/fakeslack"
	"github.com/approvald/approvald/test/internal/teststack"
)

const slackConfig = `
reviewers: {ana: {accounts: {slack: [U0ANA]}}}
channels: {slack: {}}
routes: [{reviewers: [ana], channels: [slack]}]
`

func needBuilder(t *testing.T) string { return needPython(t, "python", "build", "hatchling") }

func needLangGraph(t *testing.T) string { return needPython(t, "python", "pip", "langgraph") }

func needOpenAIAgents(t *testing.T) string { return needPython(t, "openai-agents", "pip", "agents") }

func TestPackagingToolsAreInstalled(t *testing.T) {
	for name, need := range map[string]func(*testing.T) string{
		"build": needBuilder, "langgraph": needLangGraph, "openai-agents": needOpenAIAgents,
		"typescript": func(t *testing.T) string { return needNodeTool(t, "tsc") },
	} {
		t.Run(name, func(t *testing.T) { need(t) })
	}
}

func in(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	return cmd
}

func onlyFile(t *testing.T, dir, pattern string) string {
	matches, err := filepath.Glob(filepath.Join(dir, pattern))
	require.NoError(t, err)
	require.Len(t, matches, 1)
	return matches[0]
}

func copyInto(t *testing.T, dir, source string) {
	content, err := os.ReadFile(source)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, filepath.Base(source)), content, 0o600))
}

// installWheel returns a new directory with these files of clients/python, and the Python of a virtual environment
// in it that has the wheel beside the packages of base.
func installWheel(t *testing.T, base string, files ...string) (dir, python string) {
	dir = t.TempDir()
	must(t, in(dir, needBuilder(t), "-m", "build", "--no-isolation", "--outdir", dir, inRepo(t, "clients", "python")))
	must(t, in(dir, base, "-m", "venv", "--system-site-packages", "--without-pip", "venv"))
	python = filepath.Join(dir, "venv", "bin", "python")
	must(t, in(dir, python, "-m", "pip", "install", "--no-index", onlyFile(t, dir, "approvald-*.whl")))
	onlyFile(t, dir, "venv/lib/python*/site-packages/approvald/py.typed")
	for _, file := range files {
		copyInto(t, dir, inRepo(t, "clients", "python", file))
	}
	return dir, python
}

func packTarball(t *testing.T) string {
	needNodeTool(t, "tsc")
	dir := t.TempDir()
	must(t, in(inRepo(t, "clients", "typescript"), "npm", "pack", "--pack-destination", dir))
	return onlyFile(t, dir, "approvald-*.tgz")
}

// installTarball returns a new project with the tarball, and with links to these packages at their locked versions.
func installTarball(t *testing.T, packages ...string) (dir string) {
	dir = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"type": "module"}`), 0o600))
	must(t, in(dir, "npm", "install", "--offline", "--no-audit", packTarball(t)))
	for _, name := range packages {
		require.NoError(t, os.Symlink(inRepo(t, "clients", "typescript", "node_modules", name), filepath.Join(dir, "node_modules", name)))
	}
	return dir
}

// refundThroughSlack runs an example, whose model tries 300 euros and after a refusal 30.
func refundThroughSlack(t *testing.T, example *exec.Cmd, durable bool) {
	slack := fakeslack.New(t)
	ana := slack.User("U0ANA")
	stack := teststack.New(t, teststack.Options{Config: slackConfig})
	stack.StartProcess("approval-slack", slack.Env())
	slack.WaitForSocket()
	agent := teststack.Launch(t, pointAt(example, stack, stack.StartEdge().URL))

	agent.AwaitLog("waiting for")
	ana.DenyWithNote(ana.DM.WaitForCard(stack.AwaitPending(1)[0].GetId()), "At most 30.")
	agent.AwaitLog("the model reads: The tool did not run: denied by ana: At most 30.")
	second := stack.AwaitPending(1)[0]
	ana.DM.WaitForCard(second.GetId())

	stack.Kill()
	stack.Start()
	current := stack.AwaitPending(1)[0]
	assert.Equal(t, durable, current.GetId() == second.GetId(), "only a durable request keeps its id")
	card := ana.DM.WaitForCard(current.GetId())
	assert.NotContains(t, agent.Stdout(), "refunded")
	ana.Press(card, "Allow once")
	require.Zero(t, agent.Wait())
	assert.Equal(t, 1, strings.Count(agent.Stdout(), "refunded"))
	assert.Contains(t, agent.Stdout(), "refunded 30 euros")
	assert.NotNil(t, stack.Get(current.GetId()).GetOutcome().GetConsumeTime())
}

func TestInstalledWheelGatesLangGraph(t *testing.T) {
	dir, python := installWheel(t, needLangGraph(t), "examples/langgraph_refund.py", "tests/test_langgraph.py")
	t.Run("adapter", func(t *testing.T) {
		stack := teststack.New(t, teststack.Options{})
		assert.Regexp(t, `Ran [1-9]`, must(t, pointAt(in(dir, python, "-m", "unittest", "test_langgraph"), stack, stack.StartEdge().URL)))
	})
	t.Run("slack", func(t *testing.T) { refundThroughSlack(t, in(dir, python, "langgraph_refund.py"), true) })
}

func TestInstalledWheelGatesOpenAIAgents(t *testing.T) {
	dir, python := installWheel(t, needOpenAIAgents(t), "examples/openai_agents_refund.py")
	refundThroughSlack(t, in(dir, python, "openai_agents_refund.py"), false)
}

func TestInstalledTarballGatesOpenAIAgents(t *testing.T) {
	dir := installTarball(t, "@openai", "zod")
	copyInto(t, dir, inRepo(t, "clients", "typescript", "examples", "openai-agents-refund.mjs"))
	refundThroughSlack(t, in(dir, "node", "openai-agents-refund.mjs"), false)
}

func TestInstalledTypesAndThoseOfOpenAPI3Compile(t *testing.T) {
	dir := installTarball(t, "@types")
	copyInto(t, dir, filepath.Join("testdata", "consumer.ts"))
	document := teststack.New(t, teststack.Options{}).StartEdge().URL + "/v1/openapi3.json"
	must(t, in(dir, needNodeTool(t, "openapi-typescript"), document, "-o", "api.ts"))
	must(t, in(dir, needNodeTool(t, "tsc"), "--strict", "--noEmit", "--module", "nodenext", "--types", "node", "consumer.ts"))
}
