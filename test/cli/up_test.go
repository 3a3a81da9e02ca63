package cli_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/teststack"
)

func (w *world) launchUp(flags ...string) *teststack.Process {
	teststack.Binary(w.t, "approvald")
	teststack.Binary(w.t, "approval-edge")
	return w.ctl(nil, append([]string{"up", "--listen", "127.0.0.1:0"}, flags...)...)
}

// up starts the whole stack, and returns the address of its page.
func (w *world) up(flags ...string) (up *teststack.Process, page string) {
	up = w.launchUp(flags...)
	w.t.Cleanup(func() { up.Stop() })
	up.AwaitLog("Ctrl-C stops")
	return up, regexp.MustCompile(`Page +(\S+)`).FindStringSubmatch(up.Stdout())[1]
}

func statusOf(url string) int {
	resp, err := http.Get(url)
	if err != nil {
		return 0
	}
	resp.Body.Close()
	return resp.StatusCode
}

// worker configures a channel whose worker notes its process id, and then runs body.
func (w *world) worker(channel, body string) string {
	return fmt.Sprintf("  %s:\n    command: [sh, -c, 'echo $$ >> %s; %s']\n", channel, filepath.Join(w.dir, channel), body)
}

// awaitStarts returns the process id of a worker's nth start.
func (w *world) awaitStarts(channel string, n int) int {
	var pids []string
	teststack.Await(w.t, channel+" to start", func() bool {
		noted, _ := os.ReadFile(filepath.Join(w.dir, channel))
		pids = strings.Fields(string(noted))
		return len(pids) >= n
	})
	require.Len(w.t, pids, n)
	pid, err := strconv.Atoi(pids[n-1])
	require.NoError(w.t, err)
	return pid
}

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

func TestUpLeadsToAFirstApproval(t *testing.T) {
	w := prepare(t, teststack.Options{})
	up, page := w.up()
	assert.Equal(t, http.StatusOK, statusOf(page+"readyz"))
	assert.Contains(t, up.Stdout(), "no security boundary")
	assert.Regexp(t, `Sign in +\w{4}-\w{4}-\w+`, up.Stdout())
	invites, err := w.Client("admin").Admin().ListInvites(t.Context(), &approvaldv1.ListInvitesRequest{})
	require.NoError(t, err)
	assert.True(t, invites.GetInvites()[0].GetAdmin())

	run := w.gate("--id", "first")
	run.AwaitLog(page + "approve/first")
	assert.Equal(t, http.StatusOK, statusOf(page+"approve/first"))
	w.MustCtl("allow", "first")
	ends(t, run, 0)

	up.Signal(syscall.SIGINT)
	ends(t, up, 0)
	assert.Zero(t, statusOf(page))
	assert.NoFileExists(t, w.State.Path("edge.url"))
	ends(t, w.gate(), 69)
	assert.Equal(t, 1, w.runs())
}

func TestUpPassesThePublicURLOnAndInvitesNobodyOnceABrowserIsEnrolled(t *testing.T) {
	w := prepare(t, teststack.Options{Config: "reviewers:\n  ana:\n    devices: " + strings.Repeat("a", 64) + "\n"})
	addr := teststack.FreeAddr(t)
	up, page := w.up("--listen", addr, "--public-url", "https://example.com/ok")
	assert.Equal(t, "https://example.com/ok/", page)
	assert.NotContains(t, up.Stdout(), "Sign in")
	w.gate("--id", "first").AwaitLog(page + "approve/first")
	assert.Equal(t, http.StatusOK, statusOf("http://"+addr+"/ok/approve/first"))
}

func TestUpRefusesToStartAndSaysWhy(t *testing.T) {
	w := prepare(t, teststack.Options{Config: "routes:\n  - reviewrs: ana\n"})
	ends(t, w.launchUp(), 78, "line 2")
	w.WriteConfig("")

	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	ends(t, w.launchUp("--listen", taken.Addr().String()), 78, "--listen")
	ends(t, w.launchUp("--trusted-proxies", "127.0.0.1,nginx"), 78, `"nginx"`)
	ends(t, w.launchUp("--tls-cert", "missing.pem", "--tls-key", "missing.pem"), 78, "missing.pem")

	w.Start()
	ends(t, w.launchUp(), 1, "already runs")
}

func TestUpRestartsACrashedWorkerButNotAMisconfiguredOne(t *testing.T) {
	w := prepare(t, teststack.Options{})
	w.WriteConfig("channels:\n" + w.worker("flaky", "exec sleep 600") + w.worker("wrong", "echo the key is void; exit 78"))
	up, page := w.up()
	up.AwaitLog("the wrong worker cannot run with its settings: the key is void")
	require.NoError(t, syscall.Kill(w.awaitStarts("flaky", 1), syscall.SIGKILL))
	require.NoError(t, syscall.Kill(w.awaitStarts("flaky", 2), syscall.SIGKILL))
	last := w.awaitStarts("flaky", 3)
	assert.Contains(t, up.Stderr(), "again in 500ms")
	w.awaitStarts("wrong", 1)
	assert.Equal(t, http.StatusOK, statusOf(page+"readyz"))

	assert.Zero(t, up.Stop())
	assert.False(t, alive(last))
}

func TestAHangUpMatchesWorkersToTheConfiguration(t *testing.T) {
	w := prepare(t, teststack.Options{})
	const stay = `test -s "$APPROVALD_TOKEN_FILE" && exec sleep 600`
	w.WriteConfig("channels:\n" + w.worker("kept", stay) + w.worker("dropped", stay))
	up, _ := w.up()
	kept, dropped := w.awaitStarts("kept", 1), w.awaitStarts("dropped", 1)

	w.WriteConfig("channels: [")
	up.Signal(syscall.SIGHUP)
	up.AwaitLog("The workers stay as they are")
	assert.True(t, alive(dropped))

	w.WriteConfig("channels:\n" + w.worker("kept", stay) + w.worker("added", stay))
	up.Signal(syscall.SIGHUP)
	w.awaitStarts("added", 1)
	assert.False(t, alive(dropped))
	assert.True(t, alive(kept))
	assert.NotContains(t, up.Stderr(), "starting it again")
}
