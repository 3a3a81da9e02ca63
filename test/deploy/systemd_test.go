//go:build linux

package deploy_test

import (
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-systemd/v22/unit"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/test/internal/fakeqq"
	"github.com/approvald/approvald/test/internal/teststack"
)

var services = withWorkers("approvald", "approval-edge")

// directives reads a unit file.
func directives(t *testing.T, path string) map[string][]string {
	options, err := unit.DeserializeOptions(strings.NewReader(read(t, path)))
	require.NoError(t, err)
	values := map[string][]string{}
	for _, option := range options {
		values[option.Name] = append(values[option.Name], option.Value)
	}
	return values
}

func TestSystemdVerifiesEveryUnit(t *testing.T) {
	analyze, dir := need(t, "systemd-analyze"), t.TempDir()
	units, err := filepath.Glob(inRepo(t, "deploy", "systemd", "approval*"))
	require.NoError(t, err)
	require.Len(t, units, len(services)+2)
	// verify wants the programs to exist.
	var bin string
	for _, name := range services {
		bin = filepath.Dir(teststack.Binary(t, name))
	}
	for i, source := range units {
		units[i] = filepath.Join(dir, filepath.Base(source))
		write(t, units[i], strings.ReplaceAll(read(t, source), "=/usr/bin/", "="+bin+"/"), 0o644)
	}
	assert.NotContains(t, must(t, exec.Command(analyze, append([]string{"verify"}, units...)...)), "approval", "not even a warning")
}

func TestEveryServiceIsSandboxedUnderAUserOfItsOwn(t *testing.T) {
	for _, name := range append([]string{"approvald-init"}, services...) {
		// The threshold is in tenths.
		must(t, exec.Command(need(t, "systemd-analyze"), "security", "--offline=true", "--threshold=20", inRepo(t, "deploy", "systemd", name+".service")))
	}
	for _, name := range services {
		unit := directives(t, inRepo(t, "deploy", "systemd", name+".service"))
		assert.Equal(t, []string{name}, unit["User"])
		assert.Equal(t, []string{"notify"}, unit["Type"])
		assert.NotEmpty(t, unit["WatchdogSec"])
		assert.Equal(t, []string{strconv.Itoa(settings.ExitBadSettings)}, unit["RestartPreventExitStatus"])
	}
}

func TestTheTargetFailsWithApprovaldAndStopsItFirst(t *testing.T) {
	target := directives(t, inRepo(t, "deploy", "systemd", "approvald.target"))
	assert.Equal(t, []string{"approvald.service"}, target["Requires"])
	assert.Equal(t, []string{"approvald.service"}, target["After"])
	assert.Empty(t, target["PropagatesReloadTo"], "a target's reload succeeds whatever becomes of the services'")
	for _, name := range services[1:] {
		unit := directives(t, inRepo(t, "deploy", "systemd", name+".service"))
		assert.Equal(t, []string{"approvald.service"}, unit["Before"], name)
		assert.Contains(t, unit["After"][0], "approvald-init.service", name)
	}
}

// systemd starts approvald only once these are ready.
func TestEdgeAndTheWorkersAreReadyBeforeApprovaldOrAnyPlatformAnswers(t *testing.T) {
	stack, nobody := teststack.Prepare(t, teststack.Options{Config: "channels: {" + strings.Join(builtIn, ": {}, ") + ": {}}"}), "http://"+teststack.FreeAddr(t)
	succeed(t, stack.StartProcess("approvald", nil, "init"))
	for _, name := range services[1:] {
		socket := stack.State.Path(name + ".notify")
		notices, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: socket})
		require.NoError(t, err)
		stack.StartProcess(name, []string{
			"NOTIFY_SOCKET=" + socket, "APPROVALD_EDGE_LISTEN=127.0.0.1:0",
			"APPROVALD_TELEGRAM_API_URL=" + nobody, "APPROVALD_TELEGRAM_TOKEN=123456:" + strings.Repeat("a", 35),
			"APPROVALD_SLACK_API_URL=" + nobody, "APPROVALD_SLACK_BOT_TOKEN=xoxb-1-a", "APPROVALD_SLACK_APP_TOKEN=xapp-1-a",
			"APPROVALD_QQ_API_URL=" + nobody, "APPROVALD_QQ_TOKEN_URL=" + nobody, "APPROVALD_QQ_APP_ID=" + fakeqq.AppID, "APPROVALD_QQ_SECRET=" + fakeqq.Secret,
		})
		notice := make([]byte, 256)
		require.NoError(t, notices.SetReadDeadline(time.Now().Add(teststack.Patience)))
		n, err := notices.Read(notice)
		require.NoError(t, err, name)
		assert.Contains(t, string(notice[:n]), "READY=1", name)
		require.NoError(t, notices.Close())
	}
	token := stack.Token("edge")
	stack.Start()
	succeed(t, stack.StartProcess("approvald", nil, "init"))
	assert.Equal(t, token, stack.Token("edge"), "beside a running approvald, init does nothing")
}
