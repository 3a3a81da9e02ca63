//go:build linux

package deploy_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

// diagnosis is what doctor found: for each check, lines of "severity: message next step".
type diagnosis struct {
	status int
	of     map[string]string
}

func diagnose(t *testing.T, stack *teststack.Stack, flags ...string) diagnosis {
	t.Helper()
	// The hooks of whoever runs the tests are no part of the stack.
	noAgents := []string{"HOME=" + t.TempDir(), "CLAUDE_CONFIG_DIR=", "CODEX_HOME=", "GEMINI_CLI_HOME="}
	doctor := stack.StartProcess("approvalctl", noAgents, append([]string{"doctor", "--json"}, flags...)...)
	d := diagnosis{doctor.Wait(), map[string]string{}}
	var report struct {
		Findings []struct{ Check, Severity, Message, NextStep string }
	}
	require.NoError(t, json.Unmarshal([]byte(doctor.Stdout()), &report))
	for _, f := range report.Findings {
		assert.Equal(t, f.Severity == "ok", f.NextStep == "", "what to do about %q", f.Message)
		d.of[f.Check] += fmt.Sprintf("%s: %s %s\n", f.Severity, f.Message, f.NextStep)
	}
	return d
}

const telegramConfig = `
reviewers: {ana: {accounts: {telegram: 42}}}
channels: {telegram: {}}
routes: [{reviewers: [ana], channels: [telegram]}]
`

func TestDoctorFindsAStoppedWorkerAndAStoppedEdge(t *testing.T) {
	stack := teststack.New(t, teststack.Options{Config: telegramConfig})
	worker, edge := stack.StartProcess("approval-telegram", startChats(t).telegram.Env()), stack.StartEdge()
	worker.AwaitLog("attached")
	well := diagnose(t, stack, "--edge", edge.URL)
	assert.Zero(t, well.status)
	for _, check := range []string{"approvald", "config", "workers", "routes", "edge", "nodes", "files"} {
		assert.Regexp(t, `^ok: .*\n$`, well.of[check], check)
	}
	assert.Contains(t, well.of["public-url"], "warning: There is no public URL")
	assert.Equal(t, 1, diagnose(t, stack, "--edge", edge.URL, "--strict").status)

	worker.Stop()
	teststack.Await(t, "doctor to miss the worker", func() bool {
		return strings.Contains(diagnose(t, stack).of["workers"], "problem: telegram has no worker")
	})
	require.NoError(t, os.Remove(stack.State.TokenFile("edge")))
	ill := diagnose(t, stack, "--edge", edge.URL)
	assert.Regexp(t, "problem: Edge is not ready.*503", ill.of["edge"])
	assert.Equal(t, 1, ill.status)
	edge.Stop()
	assert.Contains(t, diagnose(t, stack, "--edge", edge.Addr).of["edge"], "problem: Edge is not ready")
}

func TestDoctorFindsMissingRoutes(t *testing.T) {
	stack := teststack.New(t, teststack.Options{})
	const known = "reviewers: {ana: {accounts: {telegram: 42}}}\nchannels: {telegram: {}, qq: {}}\n"
	for _, c := range []struct{ config, finds string }{
		{"", "problem: There is no route"},
		{known + "routes: [{match: {agents: billing}, reviewers: ana, channels: telegram}]", "warning: A request that matches no route goes to no chat"},
		{known + "routes: [{reviewers: ana}]", "problem: Route 1 reaches nobody"},
		{known + "routes: [{reviewers: ana, channels: qq}]", "problem: Nobody can answer route 1 in qq"},
		{known + "routes: [{reviewers: ana, channels: [telegram, qq]}]", "warning: Nobody can answer route 1 in qq"},
		{known + "routes: [{reviewers: [ana, anna], channels: telegram}]", "warning: Route 1 names anna"},
		{known + "routes: [{reviewers: ana, channels: telegram}]", "warning: No route names qq"},
		{known + "routes: [{reviewers: ana, channels: telegram}, {match: {kinds: exec}}]", "warning: Route 2 is never used"},
	} {
		stack.Reload(c.config)
		assert.Contains(t, diagnose(t, stack).of["routes"], c.finds)
	}
	stack.Reload("routes: []")
	stack.StartEdge().Reviewer()
	assert.Regexp(t, "^warning: .* only while a page or terminal stays open", diagnose(t, stack).of["routes"])
}

func TestDoctorFindsABadConfigurationWhetherOrNotApprovaldRuns(t *testing.T) {
	stack := teststack.New(t, teststack.Options{})
	stack.WriteConfig(telegramConfig)
	assert.Regexp(t, "warning: .*config.yaml has changed", diagnose(t, stack).of["config"])
	stack.WriteConfig("\nrotues: []\n")
	assert.Regexp(t, "problem: .*line 2.*rotues", diagnose(t, stack).of["config"])
	stack.Stop()
	down := diagnose(t, stack)
	assert.Regexp(t, "problem: .*line 2.*rotues", down.of["config"])
	assert.Contains(t, down.of["approvald"], "problem")
	assert.Equal(t, 69, down.status)
}

func TestDoctorFindsLooseFileModes(t *testing.T) {
	botToken := filepath.Join(t.TempDir(), "bot.token")
	write(t, botToken, "1:a", 0o600)
	stack := teststack.New(t, teststack.Options{Config: "channels: {telegram: {env: {APPROVALD_TELEGRAM_TOKEN_FILE: " + botToken + "}}}"})
	loose := map[string]os.FileMode{
		stack.State.Key(): 0o640, stack.State.Ledger(): 0o604, stack.State.TokenFile("admin"): 0o644,
		stack.State.Path("config.yaml"): 0o666, string(stack.State): 0o777, botToken: 0o644,
	}
	for path, mode := range loose {
		require.NoError(t, os.Chmod(path, mode))
	}
	found := diagnose(t, stack).of["files"]
	assert.Equal(t, len(loose), strings.Count(found, "problem: "))
	for path, mode := range loose {
		assert.Regexp(t, fmt.Sprintf("%s .*mode %04o.*`chmod \\S+ %[1]s`", path, mode), found)
	}
}

func TestDoctorTriesThePublicURLAsABrowserWould(t *testing.T) {
	edgeAddr := teststack.FreeAddr(t)
	proxy := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: edgeAddr}))
	defer proxy.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	write(t, ca, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})), 0o600)
	stack := teststack.New(t, teststack.Options{Env: []string{"APPROVALD_PUBLIC_URL=" + proxy.URL + "/approvals"}})
	behind := func(flags ...string) string {
		defer stack.StartEdge(append(flags, "--listen", edgeAddr)...).Stop()
		return diagnose(t, stack).of["public-url"]
	}

	assert.Regexp(t, "problem: .*certificate signed by unknown authority", behind())
	t.Setenv("SSL_CERT_FILE", ca)
	assert.Regexp(t, "problem: The page cannot connect.*TRUSTED_PROXIES", behind())
	assert.Contains(t, behind("--public-url", proxy.URL), "problem: The public URL does not lead to a ready edge")
	assert.Regexp(t, `^warning: Links to \S+ open only on this machine.*\n$`, behind("--trusted-proxies", "127.0.0.1"))
}

// In both cases edge is ready and WebSockets get through, yet no link works.
func TestDoctorFindsAnEdgeThatDisagreesAboutThePublicURL(t *testing.T) {
	edgeAddr := teststack.FreeAddr(t)
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: edgeAddr})
		r.SetXForwarded()
	}})
	defer proxy.Close()
	stack := teststack.New(t, teststack.Options{Env: []string{"APPROVALD_PUBLIC_URL=" + proxy.URL}})
	believing := func(link string) string {
		defer stack.StartEdge("--listen", edgeAddr, "--trusted-proxies", "127.0.0.1", "--public-url", link).Stop()
		return diagnose(t, stack).of["public-url"]
	}

	assert.Regexp(t, "problem: .*refuses browsers from this origin.*same APPROVALD_PUBLIC_URL", believing(""))
	assert.Regexp(t, "warning: Links to approvals do not open: .*404", believing(proxy.URL+"/approvals"))
	assert.Regexp(t, `^warning: Links to \S+ open only on this machine.*\n$`, believing(proxy.URL))
}

func TestDoctorFindsOtherBadPublicURLs(t *testing.T) {
	at := func(link string) *teststack.Stack {
		return teststack.New(t, teststack.Options{Env: []string{"APPROVALD_PUBLIC_URL=" + link}})
	}
	assert.Regexp(t, "problem: .* is not HTTPS", diagnose(t, at("http://approve.invalid")).of["public-url"])

	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Welcome") }))
	defer other.Close()
	assert.Regexp(t, "problem: .*200 OK.*Welcome", diagnose(t, at(other.URL)).of["public-url"])

	addr := teststack.FreeAddr(t)
	cert, key := teststack.Certificate(t)
	t.Setenv("SSL_CERT_FILE", cert)
	stack := at("https://" + addr)
	stack.LaunchEdge("--listen", addr, "--tls-cert", cert, "--tls-key", key)
	assert.Contains(t, diagnose(t, stack).of["public-url"], "warning: The certificate of")
}

func TestDoctorWarnsOfANodeThatRunsAnythingUnasked(t *testing.T) {
	stack := teststack.New(t, teststack.Options{})
	edge := stack.StartEdge()
	for name, ask := range map[string]string{"careless": "off", "careful": "always"} {
		node := gatewaytest.NewNode(name, "system.run", "system.execApprovals.get")
		node.Script = func(gatewaytest.Invocation) gatewaytest.Answer {
			file := gatewaytest.Params{"version": 1, "defaults": gatewaytest.Params{"security": "full", "ask": ask}}
			return gatewaytest.Success(gatewaytest.Params{"path": "policy.json", "exists": true, "hash": "h", "file": file})
		}
		edge.AddNode(node)
	}
	edge.AddNode(gatewaytest.NewNode("secretive"))
	found := diagnose(t, stack).of["nodes"]
	assert.Regexp(t, "warning: The node careless runs any command unasked.*--ask always", found)
	assert.Contains(t, found, "warning: The policy of the node secretive is unknown")
	assert.NotContains(t, found, "careful")
}
