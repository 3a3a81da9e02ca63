//go:build openclaw

package browser_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/teststack"
)

// openClaw returns a way to start OpenClaw's command line against the site.
func (s *site) openClaw(program string) func(args ...string) *teststack.Process {
	home := s.t.TempDir()
	config := filepath.Join(home, "config.json")
	_, port, err := net.SplitHostPort(s.network.addr)
	require.NoError(s.t, err)
	gateway := fmt.Sprintf(`{"gateway": {"mode": "local", "port": %s, "auth": {"mode": "token", "token": %q}}, `, port, s.Token("gateway"))
	require.NoError(s.t, os.WriteFile(config, []byte(gateway+offlineOpenClaw[1:]), 0o600))
	return func(args ...string) *teststack.Process {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = home, []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + home, "OPENCLAW_STATE_DIR=" + filepath.Join(home, "state"), "OPENCLAW_CONFIG_PATH=" + config,
			"OPENCLAW_DISABLE_BONJOUR=1", "OPENCLAW_NO_AUTO_UPDATE=1", "OPENCLAW_NO_RESPAWN=1", "OPENCLAW_SKIP_CHANNELS=1", "OPENCLAW_SKIP_CRON=1",
		}
		return teststack.Launch(s.t, cmd)
	}
}

func TestOpenClawSchedulesACommandThatRunsOnceAfterAllowAndNotAfterDeny(t *testing.T) {
	program, err := exec.LookPath("openclaw")
	require.NoError(t, err, "the build tag openclaw needs that program and Node.js on PATH")
	s := newSite(t, siteOptions{})
	s.MustCtl("nodes", "approve", s.startNodeHost(program))
	s.MustCtl("nodes", "policy", "builder", "--ask", "always")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	start := s.openClaw(program)
	output := func(args ...string) string {
		process := start(args...)
		require.Zero(t, process.Wait(), process.Logs())
		return process.Stdout()
	}

	var job struct{ ID string }
	added := output("cron", "add", "--name", "nightly", "--cron", "0 3 * * *", "--tz", "Europe/Berlin", "--command", "mktemp run.$$.XXXXXX", "--command-cwd", dir)
	require.NoError(t, json.Unmarshal([]byte(added), &job))
	assert.Contains(t, output("cron", "list"), "nightly")
	for files, decision := range []pb.Decision{pb.Decision_DECISION_DENY, pb.Decision_DECISION_ALLOW_ONCE} {
		run := start("cron", "run", job.ID, "--wait")
		s.Resolve(s.AwaitPending(1)[0], decision, "")
		assert.Equal(t, 1-files, run.Wait(), run.Logs())
		made, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Len(t, made, files)
	}

	// A pipe is refused at once, and runs from a script.
	piped := start("cron", "add", "--name", "piped", "--cron", "0 3 * * *", "--command", "echo $WORD | tr a-z A-Z")
	assert.NotZero(t, piped.Wait())
	assert.Contains(t, piped.Logs()+piped.Stdout(), "the node refuses this command")
	assert.Contains(t, piped.Logs()+piped.Stdout(), "into a script on the node")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "nightly.sh"), []byte("#!/bin/sh\necho $WORD | tr a-z A-Z\n"), 0o700))
	s.MustCtl("jobs", "add", "--name", "script", "--cron", "0 3 * * *", "--cwd", dir, "-e", "WORD=piped", "--", "sh", "-lc", "./nightly.sh")
	run := s.Ctl("jobs", "run", "script", "--wait")
	s.Resolve(s.AwaitPending(1)[0], pb.Decision_DECISION_ALLOW_ONCE, "")
	require.Zero(t, run.Wait(), run.Logs())
	assert.Equal(t, "PIPED\n", run.Stdout())

	output("system", "event", "--mode", "now", "--text", "the deploy is done")
	assert.Contains(t, s.MustCtl("inbox"), "the deploy is done")
	assert.Contains(t, output("skills", "list", "--json"), "approvald://skills")
}
