//go:build linux

// Package deploy_test tries what is released: the packages, the units, the compose file and the alert rules.
package deploy_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/testdb"
	"github.com/approvald/approvald/test/internal/fakeqq"
	"github.com/approvald/approvald/test/internal/faketelegram"
	"github.com/approvald/approvald/test/internal/teststack"
)

// find returns the path of a program, on the PATH or where .ci/run puts it, or nothing.
func find(t *testing.T, program string) string {
	for _, candidate := range []string{program, inRepo(t, ".tools", program)} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return ""
}

// lack skips a test. CI is meant to have everything, so there the test fails.
func lack(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(what, "is not installed")
	}
	t.Skip(what, "is not installed")
}

func need(t *testing.T, program string) string {
	t.Helper()
	path := find(t, program)
	if path == "" {
		lack(t, program)
	}
	return path
}

// `make test` shows these lines, since `go test` says nothing of what a passing package skipped.
func TestToolsAreInstalled(t *testing.T) {
	for _, program := range []string{"dpkg", "docker-compose", "git", "promtool", "systemd-analyze"} {
		t.Run(program, func(t *testing.T) {
			if find(t, program) == "" {
				fmt.Printf("SKIPPED: the deployment tests that need %s, which is not installed\n", program)
			}
			need(t, program)
		})
	}
	t.Run("PostgreSQL", func(t *testing.T) {
		if os.Getenv(testdb.Variable) == "" {
			fmt.Printf("SKIPPED: the PostgreSQL tests, which need the URL of a server in %s\n", testdb.Variable)
		}
		if testdb.Programs() == "" {
			fmt.Println("SKIPPED: the failover tests, which need PostgreSQL's server programs")
		}
		testdb.Need(t)
		testdb.NeedPrograms(t)
	})
}

func inRepo(t *testing.T, path ...string) string {
	return filepath.Join(teststack.Root(t), filepath.Join(path...))
}

// must runs a tool and returns all of its output.
func must(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", cmd, out)
	return string(out)
}

// succeed waits for a program and returns its standard output.
func succeed(t *testing.T, p *teststack.Process) string {
	t.Helper()
	require.Zero(t, p.Wait(), "exit status of %s", p)
	return p.Stdout()
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func write(t *testing.T, path, text string, mode os.FileMode) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), mode))
}

// shortDir is not t.TempDir, whose path can be too long for a socket.
func shortDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "deploy")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

const chatConfig = `
reviewers: {ana: {accounts: {telegram: 42, qq: OPENID_A}}}
channels: {telegram: {}, qq: {}}
routes: [{reviewers: [ana], channels: [telegram, qq]}]
`

// chats are the platforms of chatConfig.
type chats struct {
	telegram *faketelegram.Server
	qq       *fakeqq.Server
}

func startChats(t *testing.T) chats { return chats{faketelegram.New(t), fakeqq.Start(t)} }

// addresses leads the workers to the fakes, and leaves their secrets to the deployment.
func (c chats) addresses() []string {
	return []string{
		"APPROVALD_TELEGRAM_API_URL=" + c.telegram.URL, "APPROVALD_QQ_API_URL=" + c.qq.URL, "APPROVALD_QQ_TOKEN_URL=" + c.qq.TokenURL,
	}
}

// approve sees a request arrive in both chats, and allows it in Telegram.
func (c chats) approve(t *testing.T, ask func(args ...string) *teststack.Process, command ...string) string {
	t.Helper()
	ana := c.telegram.User(42, "Ana")
	run := ask(append([]string{"run", "--id", "job-1", "--require-route", "--"}, command...)...)
	c.qq.WaitMessage(fakeqq.Private("OPENID_A"), "job-1")
	card := ana.Chat.WaitFor("job-1")
	assert.Empty(t, strings.TrimSpace(run.Stdout()), "nothing runs before the answer")
	ana.Press(card, "Allow once")
	return succeed(t, run)
}

// finish returns all that a program says, whatever its exit status.
func finish(p *teststack.Process) string {
	p.Wait()
	return p.Logs()
}
