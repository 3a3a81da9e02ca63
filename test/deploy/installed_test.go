//go:build linux && packaging

package deploy_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/test/internal/fakeqq"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestTheInstalledUnitsServeNotifyAndReload(t *testing.T) {
	m, platforms, edgeAddr := install(t), startChats(t), teststack.FreeAddr(t)
	m.appendTo("/etc/approvald/approvald.env", "APPROVALD_PUBLIC_URL=http://"+edgeAddr)
	m.appendTo("/etc/approvald/edge.env", "APPROVALD_EDGE_LISTEN="+edgeAddr)
	m.appendTo("/etc/approvald/telegram.env", platforms.addresses()...)
	m.appendTo("/etc/approvald/qq.env", append(platforms.addresses(), "APPROVALD_QQ_APP_ID="+fakeqq.AppID)...)
	write(t, m.path("/etc/approvald/secrets/telegram.token"), platforms.telegram.Token+"\n", 0o600)
	write(t, m.path("/etc/approvald/secrets/qq.secret"), fakeqq.Secret+"\n", 0o600)

	succeed(t, m.launch("approvald-init").Process)
	edge, approvald := m.start("approval-edge"), m.start("approvald")
	m.appendTo("/etc/approvald/config.yaml", chatConfig)
	for _, s := range []*service{approvald, edge} {
		require.Empty(t, s.reload())
		s.AwaitLog("reloaded")
	}
	teststack.Await(t, "edge", func() bool { return m.run("approval-edge", edge.env, "/usr/bin/approval-edge", "health").Wait() == 0 })
	assert.Contains(t, finish(m.ctl("root", "doctor")), "sudo systemctl enable --now approval-telegram")
	all := []*service{m.start("approval-telegram"), m.start("approval-qq"), edge, approvald}
	for _, worker := range all[:2] {
		worker.AwaitLog("attached")
	}
	for _, s := range all {
		s.Signal(syscall.SIGHUP)
		s.awaitNotices("WATCHDOG=1", s.heard("WATCHDOG=1")+2)
	}

	succeed(t, m.ctl("root", "token", "create", "builder", "--user", "bot"))
	asBot := func(args ...string) *teststack.Process { return m.ctl("bot", args...) }
	assert.Contains(t, platforms.approve(t, asBot, "/usr/bin/approvald", "--version"), "approvald version")
	assert.Contains(t, succeed(t, m.ctl("root", "show", "job-1")), "builder")
	assert.Contains(t, succeed(t, m.ctl("root", "doctor")), "Edge is ready at http://"+edgeAddr)

	m.appendTo("/etc/approvald/config.yaml", "rotues: []")
	assert.Contains(t, approvald.reload(), `there is no setting "rotues"`)
	for _, s := range all {
		assert.Zero(t, s.Stop())
	}
	assert.Equal(t, settings.ExitBadSettings, m.launch("approvald").Wait(), "so systemd does not start it over and over")
	assert.Contains(t, finish(m.ctl("root", "doctor")), `there is no setting "rotues"`)
}

func TestAReloadFailsForWhatTheRunningServiceWouldRefuse(t *testing.T) {
	m := install(t)
	renew := func(name string) {
		cert, _ := teststack.Certificate(t)
		write(t, m.path("/etc/approvald/tls/"+name+".crt"), read(t, cert), 0o644)
	}
	cert, key := teststack.Certificate(t)
	for name, prefix := range map[string]string{"approvald": "APPROVALD_", "edge": "APPROVALD_EDGE_"} {
		files := "/etc/approvald/tls/" + name
		write(t, m.path(files+".crt"), read(t, cert), 0o644)
		write(t, m.path(files+".key"), read(t, key), 0o644)
		m.appendTo("/etc/approvald/"+name+".env", prefix+"LISTEN=127.0.0.1:0", prefix+"TLS_CERT_FILE="+files+".crt", prefix+"TLS_KEY_FILE="+files+".key")
	}
	config := m.path("/etc/approvald/config.yaml")
	write(t, config, "routes: [{reviewers: ana}]", 0o644)
	approvald, edge := m.start("approvald"), m.start("approval-edge")

	write(t, config, "#routes: [{reviewers: ana}]", 0o644)
	assert.Contains(t, approvald.reload(), "write `routes: []`")
	write(t, config, "routes: []", 0o644)
	// A token is rotated by deleting its file, so the check has to do without it.
	adminToken := m.path("/var/lib/approvald/tokens/admin.token")
	require.NoError(t, os.Remove(adminToken))
	require.Empty(t, approvald.reload())
	approvald.AwaitLog("reloaded")
	assert.FileExists(t, adminToken)
	assert.Empty(t, edge.reload())

	renew("approvald")
	renew("edge")
	const mismatch = "private key does not match"
	assert.Contains(t, approvald.reload(), mismatch)
	assert.Contains(t, edge.reload(), mismatch)
	assert.Contains(t, finish(m.ctl("root", "doctor")), mismatch)
}

func TestAnAgentsUserCanAskButNotAnswer(t *testing.T) {
	m := install(t)
	m.start("approvald")
	assert.Contains(t, finish(m.ctl("bot", "run", "--", "/usr/bin/approvald")), "this user has no agent token")
	assert.Contains(t, finish(m.ctl("root", "token", "create", "boss", "--user", "bot", "--role", "admin")), "only for an agent token")
	assert.Contains(t, finish(m.ctl("root", "token", "create", "builder", "--user", "nobdy")), "no local user")
	succeed(t, m.ctl("root", "token", "create", "builder", "--user", "bot"))
	assert.Contains(t, finish(m.ctl("root", "token", "create", "second", "--user", "1500")), "has a token already")

	assert.Contains(t, finish(m.ctl("root", "setup", "--no-input")), "deployment.md", "rather than set up a second approvald")

	run := m.ctl("bot", "run", "--id", "job-1", "--", "/usr/bin/approvald", "--version")
	run.AwaitLog("job-1")
	assert.Contains(t, finish(m.ctl("bot", "allow", "job-1")), "only the person who runs")
	ownToken := []string{"APPROVALD_TOKEN_FILE=" + settings.UserTokenFile(1500)}
	assert.Contains(t, finish(m.run("bot", ownToken, "/usr/bin/approvalctl", "allow", "job-1")), "may not call")
	assert.Contains(t, finish(m.run("approval-edge", ownToken, "/usr/bin/approvalctl", "pending")), "permission denied")
	succeed(t, m.ctl("root", "deny", "job-1"))
	assert.Equal(t, 77, run.Wait())
}

// The tarball does not make the tokens' directory, and a hardened root has a strict umask.
func TestAUserCanReadATokenThatRootMadeUnderAStrictUmask(t *testing.T) {
	m := install(t)
	m.start("approvald")
	require.NoError(t, os.Remove(m.path("/etc/approvald/agents")))
	was := syscall.Umask(0o077)
	create := m.ctl("root", "token", "create", "builder", "--user", "bot")
	syscall.Umask(was)
	succeed(t, create)
	m.ctl("bot", "run", "--id", "job-1", "--", "/usr/bin/approvald").AwaitLog("job-1")
}

func TestRootRestoresABackupThatTheServiceCanOpen(t *testing.T) {
	m := install(t)
	approvald := m.start("approvald")
	succeed(t, m.ctl("root", "token", "create", "builder", "--user", "bot"))
	succeed(t, m.ctl("root", "backup", "/saved.tar.gz"))
	require.Zero(t, approvald.Stop())
	require.NoError(t, os.RemoveAll(m.path("/var/lib/approvald")))
	require.Zero(t, m.start("approvald").Stop())

	succeed(t, m.ctl("root", "restore", "--replace", "/saved.tar.gz"))
	m.start("approvald")
	assert.Contains(t, succeed(t, m.ctl("root", "token", "list")), "builder")
}

func TestAnUpgradeKeepsEditedSettingsAndAPurgeKeepsOnlyTheLedger(t *testing.T) {
	m := install(t)
	enabled := m.path("/etc/systemd/system/multi-user.target.wants/approvald.target")
	require.NoError(t, os.Remove(enabled), "the first install enables the target")
	require.Zero(t, m.start("approvald").Stop())
	edited := []string{"config.yaml", "approvald.env", "edge.env", "telegram.env", "qq.env"}
	for _, name := range edited {
		m.appendTo("/etc/approvald/"+name, "# mine")
	}

	next, deb := filepath.Join(t.TempDir(), "next"), filepath.Join(t.TempDir(), "next.deb")
	must(t, exec.Command("dpkg-deb", "--raw-extract", dist(t, "*.deb"), next))
	control := filepath.Join(next, "DEBIAN", "control")
	write(t, control, regexp.MustCompile(`(?m)^Version: .*`).ReplaceAllString(read(t, control), "Version: 999.0"), 0o644)
	write(t, filepath.Join(next, "usr/share/approvald/alerts.yaml"), "# next\n", 0o644)
	must(t, exec.Command("dpkg-deb", "-Znone", "--build", next, deb))
	m.dpkg("--install", deb)

	assert.Equal(t, "# next\n", read(t, m.path("/usr/share/approvald/alerts.yaml")))
	for _, name := range edited {
		assert.Contains(t, read(t, m.path("/etc/approvald/"+name)), "# mine", name)
	}
	assert.NoFileExists(t, enabled, "a target that was disabled stays so")
	require.Zero(t, m.start("approvald").Stop())

	for _, secret := range []string{"secrets/telegram.token", "agents/1500.token", "tls/edge.key"} {
		write(t, m.path("/etc/approvald/"+secret), "secret", 0o600)
	}
	assert.Contains(t, m.dpkg("--purge", "approvald"), "the admin token, which are secret")
	assert.NoDirExists(t, m.path("/etc/approvald"))
	assert.FileExists(t, m.path("/var/lib/approvald/ledger.db"))
}

// systemd gives a reload command the unit's settings, but not its credentials.
func TestAReloadsCheckDoesWithoutTheDatabasesURL(t *testing.T) {
	m := install(t)
	write(t, m.path("/run/credentials/database"), "postgres://approvald@127.0.0.1:1/approvald", 0o600)
	env := []string{"APPROVALD_STATE_DIR=/tmp/state", "APPROVALD_CONFIG=/etc/approvald/config.yaml", "APPROVALD_DATABASE_URL_FILE=/run/credentials/database"}
	assert.Contains(t, succeed(t, m.run("approvald", env, "/usr/bin/approvald", "check")), "ok:")
	m.appendTo("/etc/approvald/config.yaml", "rutes: []")
	assert.Contains(t, finish(m.run("approvald", env, "/usr/bin/approvald", "check")), "rutes")
}

func TestDoctorLetsAGroupReadOnlyTheSecretsThatApprovaldOpensItself(t *testing.T) {
	m := install(t)
	require.NoError(t, os.MkdirAll(m.path("/var/lib/approvald"), 0o700))
	m.appendTo("/etc/approvald/config.yaml",
		"groups: {sre: []}",
		"oidc: {issuer: 'https://127.0.0.1:1', client_id: approvald, client_secret_file: /etc/approvald/secrets/oidc}",
		"webhooks: [{name: siem, url: 'https://127.0.0.1:1', secret_file: /etc/approvald/secrets/siem}]")
	for mode, want := range map[os.FileMode][]string{0o640: {"telegram.token"}, 0o644: {"oidc", "siem", "telegram.token"}} {
		for _, name := range []string{"oidc", "siem", "telegram.token"} {
			write(t, m.path("/etc/approvald/secrets/"+name), "secret", mode)
			m.give("root", "/etc/approvald/secrets/"+name, mode)
		}
		var open []string
		for _, found := range regexp.MustCompile(`secrets/(\S+) is open`).FindAllStringSubmatch(finish(m.ctl("root", "doctor")), -1) {
			open = append(open, found[1])
		}
		assert.Equal(t, want, open, "mode %o", mode)
	}
}

func TestDoctorDoesNotRecommendSystemctlInAContainer(t *testing.T) {
	m := install(t)
	m.appendTo("/etc/approvald/config.yaml", telegramConfig)
	approvald := m.start("approvald")
	// The image has the package's paths, and compose mounts only config.yaml.
	for _, name := range []string{"approvald", "edge", "telegram", "qq"} {
		require.NoError(t, os.Remove(m.path("/etc/approvald/"+name+".env")))
	}
	m.appendTo("/etc/approvald/config.yaml", "limits: {pending: 40000}")
	noEdge := httptest.NewServer(http.NotFoundHandler())
	defer noEdge.Close()
	said := finish(m.run("approvald", approvald.env, "/usr/bin/approvalctl", "doctor", "--edge", noEdge.URL))
	assert.Regexp(t, "(?s)has changed.*telegram has no worker.*Edge is not ready", said)
	assert.NotContains(t, said, "systemctl")
}
