package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/faketelegram"
	"github.com/approvald/approvald/test/internal/teststack"
)

// installPrograms copies the programs into dir, beside a stand-in for systemd, and returns a way to run one command of that approvalctl.
func (w *world) installPrograms(dir string) func(command string, args ...string) *teststack.Process {
	if _, err := exec.LookPath("python3"); err != nil && os.Getenv("CI") == "" {
		w.t.Skip("python3 is not installed")
	}
	require.NoError(w.t, os.MkdirAll(dir, 0o700))
	require.NoError(w.t, exec.Command("cp", teststack.Binary(w.t, "approvalctl"), dir).Run())
	for _, name := range []string{"approvald", "approval-edge", "approval-telegram"} {
		require.NoError(w.t, os.Symlink(teststack.Binary(w.t, name), filepath.Join(dir, name)))
	}
	fake, err := filepath.Abs("testdata/systemctl.py")
	require.NoError(w.t, err)
	for _, name := range []string{"systemctl", "journalctl", "loginctl"} {
		// Another process writes it: a file that this one has open could be busy when it is run.
		write := exec.Command("sh", "-c", `printf '%s\n' "$1" > "$0" && chmod +x "$0"`, filepath.Join(dir, name), fmt.Sprintf("#!/bin/sh\nexec python3 -S '%s' %s \"$@\"", fake, name))
		require.NoError(w.t, write.Run())
	}
	return func(command string, args ...string) *teststack.Process {
		cmd := w.command([]string{"PATH=" + dir + ":" + os.Getenv("PATH")}, append([]string{command}, args...)...)
		cmd.Path = filepath.Join(dir, "approvalctl")
		return teststack.Launch(w.t, cmd)
	}
}

func TestTheServiceServesUntilItIsUninstalled(t *testing.T) {
	w := newUser(t, "approval-edge")
	ctl := w.installPrograms(filepath.Join(w.dir, `my "100%" $bin's`))
	service := func(args ...string) *teststack.Process { return ctl("service", args...) }
	t.Cleanup(func() { service("uninstall").Wait() })
	pid := func() string { return readFile(t, filepath.Join(w.dir, "pid")) }
	ends(t, service("status"), 69, "not installed")

	up, _ := w.up()
	ends(t, service("install"), 1, "outside the service")
	up.Stop()

	ends(t, service("install", "--base-path", "/ok"), 0, "Installed", "/ok/", "loginctl enable-linger")
	first := pid()
	ends(t, service("install"), 0, "installed already", "/ok/")
	assert.Equal(t, first, pid())
	ends(t, w.launchUp(), 1, "already runs")
	run := w.gate("--id", "first")
	run.AwaitLog("approve/first")
	w.MustCtl("allow", "first")
	ends(t, run, 0)
	logs := service("logs")
	ends(t, logs, 0, "approvald is up")
	assert.NotContains(t, logs.Stdout(), "Sign in")

	ends(t, service("install", "--tls-cert", "missing.pem", "--tls-key", "missing.pem"), 1, "missing.pem", "earlier settings")
	teststack.Await(t, "the earlier service", func() bool { return service("status").Wait() == 0 })

	require.NoError(t, exec.Command("sh", "-c", "kill -KILL "+pid()).Run())
	teststack.Await(t, "status to fail", func() bool { return service("status").Wait() == 69 })

	ends(t, service("uninstall"), 0, "stay in")
	assert.FileExists(t, w.State.Ledger())
	ends(t, service("uninstall"), 0, "not installed")
}

func TestTheServiceRefusesAProgramInATemporaryPlace(t *testing.T) {
	w := newUser(t, "approval-edge")
	ends(t, w.installPrograms(t.TempDir())("service", "install"), 1, "temporary place")
}

func TestSetupLeavesTheServiceRunningWithItsChat(t *testing.T) {
	w, telegram := newUser(t, "approval-telegram"), faketelegram.New(t)
	ctl := w.installPrograms(filepath.Join(w.dir, "bin"))
	t.Cleanup(func() { ctl("service", "uninstall").Wait() })
	setup := ctl("setup", "--service", "--no-test", "--channel", "telegram", "--api-url", telegram.URL, "--secret-file", w.write("token", telegram.Token))
	telegram.Newcomer(42, "Ana").Send(awaitCode(t, setup.Stdout))
	ends(t, setup, 0, "Installed the service", "All set.")
	teststack.Await(t, "the worker", w.workerAttached)
}

func TestDoctorChecksHooksWhileApprovaldIsDown(t *testing.T) {
	w := newUser(t, "approval-edge")
	w.MustCtl("hook", "install", "codex", "--when-down", "prompt")
	ends(t, w.ctl(nil, "doctor"), 69, "Codex skips the hook", "/hooks")
}
