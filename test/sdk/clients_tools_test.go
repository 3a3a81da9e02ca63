package sdk_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

// clientRules are what the clients' own tests expect.
const clientRules = `
rules:
  - {name: search, match: {tools: [search]}, decision: allow}
  - {name: tests, match: {commands: ["make test"]}, decision: allow}
  - {name: no-drop, match: {tools: [drop]}, decision: deny, reason: Archive it.}
routes:
  - {match: {tools: [wire]}, reviewers: [ana], escalate: [{after: 1h, reviewers: [ben]}]}
`

func inRepo(t testing.TB, path ...string) string {
	return filepath.Join(teststack.Root(t), filepath.Join(path...))
}

// lack skips a test. CI is meant to have everything, so there the test fails.
func lack(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal("this needs", what)
	}
	if strings.Contains(t.Name(), "ToolsAreInstalled") {
		fmt.Println("SKIPPED: the client tests that need", what)
	}
	t.Skip("this needs", what)
}

// needPython returns a Python that has these modules: that of an environment under .tools, or the one on the PATH.
func needPython(t testing.TB, environment string, modules ...string) string {
	t.Helper()
	const check = "import sys, importlib.util as u; sys.exit(sys.version_info < (3, 11) or not all(map(u.find_spec, sys.argv[1:])))"
	for _, python := range []string{inRepo(t, ".tools", environment, "bin", "python"), "python3"} {
		if exec.Command(python, append([]string{"-c", check}, modules...)...).Run() == nil {
			return python
		}
	}
	lack(t, "Python 3.11 with "+strings.Join(modules, ", ")+", which `make client-tools` installs")
	return ""
}

// needNodeTool returns one of the TypeScript client's development tools.
func needNodeTool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(inRepo(t, "clients", "typescript", "node_modules", ".bin", name))
	if err != nil {
		lack(t, "Node.js and `npm ci` in clients/typescript")
	}
	return path
}

// `make test` shows what this prints, since `go test` says nothing of what a passing package skipped.
func TestToolsAreInstalled(t *testing.T) {
	t.Run("python", func(t *testing.T) { needPython(t, "python", "httpx") })
	t.Run("typescript", func(t *testing.T) { needNodeTool(t, "esbuild") })
}

// python prepares Python on the client's source.
func python(t testing.TB, args ...string) *exec.Cmd {
	cmd := exec.Command(needPython(t, "python", "httpx"), args...)
	cmd.Dir, cmd.Env = inRepo(t, "clients", "python", "tests"), []string{"PYTHONPATH=../src"}
	return cmd
}

// typeScript prepares Node.js on one of the client's test programs.
func typeScript(t testing.TB, program string) *exec.Cmd {
	bundle := filepath.Join(t.TempDir(), "main.mjs")
	must(t, exec.Command(needNodeTool(t, "esbuild"), inRepo(t, "clients", "typescript", "test", program),
		"--bundle", "--platform=node", "--format=esm", "--keep-names", "--outfile="+bundle))
	return exec.Command("node", bundle)
}

// pointAt gives a program the stack's settings in place of any that the test has.
func pointAt(cmd *exec.Cmd, stack *teststack.Stack, url string) *exec.Cmd {
	inherited := slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "APPROVALD_") })
	cmd.Env = slices.Concat(inherited, cmd.Env, stack.Env("APPROVALD_URL="+url, "APPROVALD_TOKEN_FILE="+stack.State.TokenFile("agent"),
		"LANGSMITH_TRACING=false", "LANGCHAIN_TRACING_V2=false"))
	return cmd
}

// must runs a program and returns all of its output.
func must(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", cmd, out)
	return string(out)
}

func TestEachClientPassesItsOwnTests(t *testing.T) {
	t.Parallel()
	stack := teststack.New(t, teststack.Options{Config: clientRules})
	url := stack.StartEdge().URL
	t.Run("python", func(t *testing.T) {
		require.Regexp(t, `Ran [1-9]`, must(t, pointAt(python(t, "-m", "unittest", "test_client"), stack, url)))
	})
	t.Run("typescript", func(t *testing.T) {
		require.Regexp(t, `pass [1-9]`, must(t, pointAt(typeScript(t, "client.test.ts"), stack, url)))
	})
}
