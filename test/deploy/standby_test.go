//go:build linux

package deploy_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/testdb"
	"github.com/approvald/approvald/test/internal/teststack"
)

const withStandby = "COMPOSE_FILE=compose.standby.yaml"

func TestOnlyTheApprovaldsOfTheStandbyProjectReachItsDatabase(t *testing.T) {
	all := containers(t, withStandby, everyProfile)
	for name, c := range all {
		mounts := slices.ContainsFunc(c.Volumes, func(v struct{ Type, Source, Target string }) bool { return v.Source == "postgres-socket" })
		assert.Equal(t, slices.Contains([]string{"postgres", "init", "approvald", "approvald-2"}, name), mounts, name)
		if name != "postgres" {
			assert.Equal(t, 2, strings.Count(c.Environment["APPROVALD_ADDR"], "unix:"), name)
		}
	}
	assert.Equal(t, "none", all["postgres"].NetworkMode)
}

func TestTheStandbyProjectFailsOverAsPlainProcesses(t *testing.T) {
	database, platforms := testdb.New(t), startChats(t)
	p := &project{t: t, dir: shortDir(t), ports: map[string]string{}, extra: platforms.addresses(), containers: containers(t, withStandby, "COMPOSE_PROFILES=telegram")}
	for _, name := range []string{"init", "approvald", "approvald-2"} {
		p.containers[name].Environment[settings.DatabaseVariable] = database
	}
	config := filepath.Join(p.dir, "config", "config.yaml")
	write(t, config, chatConfig, 0o644)
	write(t, filepath.Join(p.dir, "telegram.token"), platforms.telegram.Token, 0o644)
	succeed(t, p.start("init"))
	first := p.up("approvald")
	second := p.up("approvald-2")
	p.up("edge")
	p.up("edge-2")
	p.up("telegram")
	requireExported(t, true, p.address("0.0.0.0:18781"), p.address("0.0.0.0:18781-2"))
	assert.Contains(t, metrics(t, p.address("0.0.0.0:18781")), "\napprovald_standbys 1\n")
	doctor := func() string {
		process := p.exec("approvald-2", "approvalctl", "doctor")
		process.Wait()
		return process.Stdout()
	}
	report := doctor()
	for _, want := range []string{"The ledger is in the PostgreSQL database", "approvald.sock is active.", "approvald-2.sock stands by."} {
		assert.Contains(t, report, want)
	}
	assert.Contains(t, succeed(t, p.exec("approvald-2", "approvald", "check")), "ok:")

	write(t, config, chatConfig+"\nlimits: {storage_mib_per_day: 7}\n", 0o644)
	second.AwaitLog("out of step")
	assert.Contains(t, doctor(), "approvald-2.sock stands by, but is out of step")
	assert.Contains(t, metrics(t, p.address("0.0.0.0:18781-2")), "\napprovald_standby_in_step 0\n")

	first.Kill()
	second.AwaitLog("approvald is ready")
	for _, name := range []string{"edge", "edge-2", "telegram"} {
		teststack.Await(t, name+" to find the active approvald", func() bool { return p.healthy(name) })
	}
	report = doctor()
	for _, want := range []string{"approvald.sock does not answer", "approvald-2.sock is active.", "No approvald stands by."} {
		assert.Contains(t, report, want)
	}
	require.Zero(t, p.start("init").Wait(), "init runs again with each `up`")
}
