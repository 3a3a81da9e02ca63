package gateway_test

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestThePublicURLSetsTheBasePathAndAnOrigin(t *testing.T) {
	w := newWorld(t, teststack.Options{Env: []string{"APPROVALD_PUBLIC_URL=https://example.com/approvals/"}})
	for path, status := range map[string]int{
		"/approvals/approve/x.js": 200, "/approve/x.js": 404, "/approvals/v1/whoami": 200, "/v1/whoami": 404, "/approvals/readyz": 200, "/readyz": 200,
	} {
		assert.Equal(t, status, w.request("GET", path, "admin", "").status, path)
	}
	admin := w.Connect(gw.Page(gw.NewDevice(), "https://example.com", w.invite("root", "--admin")))
	askExec(admin, params{"id": "a:1"})
	assert.Equal(t, "/approvals/approve/a%3A1", admin.Must("approval.get", params{"id": "a:1"}).Str("approval.urlPath"))
}

func TestThePageCanBeSwitchedOff(t *testing.T) {
	w := newWorld(t, teststack.Options{Env: []string{"APPROVALD_EDGE_PAGE=false"}})
	assert.Equal(t, 404, w.request("GET", "/approve/x", "", "").status)
	assert.Equal(t, 200, w.request("GET", "/v1/whoami", "admin", "").status)
}

func trusting(t *testing.T, certFile string) *http.Client {
	pem, err := os.ReadFile(certFile)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(pem))
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

func TestTLSIsServedAndSIGHUPReloadsTheCertificate(t *testing.T) {
	t.Parallel()
	stack := teststack.New(t, teststack.Options{})
	cert, key := teststack.Certificate(t)
	edge := stack.LaunchEdge("--tls-cert", cert, "--tls-key", key)
	connect := func(client *http.Client) *gw.Client {
		return gw.Open(t, "wss://"+edge.Addr, gw.Options{HTTPClient: client, Auth: fields{"token": stack.Token("gateway")}}).Admitted()
	}
	first := trusting(t, cert)
	early := connect(first)
	assert.Zero(t, stack.StartProcess("approval-edge", nil, "health", "--listen", edge.Addr, "--tls-cert", cert).Wait())

	newCert, newKey := teststack.Certificate(t)
	require.NoError(t, os.Rename(newCert, cert))
	edge.Signal(syscall.SIGHUP)
	edge.AwaitLog("reload failed")
	connect(first)

	require.NoError(t, os.Rename(newKey, key))
	edge.Signal(syscall.SIGHUP)
	edge.AwaitLog("reloaded")
	connect(trusting(t, cert))
	early.Must("health", nil)
}

func TestABadSettingExitsWith78AndNamesItself(t *testing.T) {
	t.Parallel()
	stack := teststack.Prepare(t, teststack.Options{Env: []string{"APPROVALD_EDGE_LISTEN=127.0.0.1:0"}})
	for setting, cause := range map[string]string{
		"APPROVALD_EDGE_LISTEN=18789":                "HOST:PORT",
		"APPROVALD_EDGE_PAGE=maybe":                  "APPROVALD_EDGE_PAGE",
		"APPROVALD_EDGE_TRUSTED_PROXIES=::1, nginx":  `"nginx"`,
		"APPROVALD_EDGE_ALLOWED_ORIGINS=example.com": "https://host",
		"APPROVALD_EDGE_TLS_CERT_FILE=missing.pem":   "missing.pem",
		"APPROVALD_PUBLIC_URL=example.com":           "public URL",
		"APPROVALD_TOKEN_FILE=missing.token":         "missing.token",
	} {
		edge := stack.StartProcess("approval-edge", []string{setting})
		assert.Equal(t, 78, edge.Wait(), setting)
		assert.Contains(t, edge.Stderr(), cause)
	}
}

func TestSystemdHearsOfReadinessAndIsFed(t *testing.T) {
	t.Parallel()
	stack := teststack.Prepare(t, teststack.Options{})
	path := stack.State.Path("notify")
	systemd, err := net.ListenPacket("unixgram", path)
	require.NoError(t, err)
	defer systemd.Close()
	require.NoError(t, systemd.SetReadDeadline(time.Now().Add(5*teststack.Patience)))
	stack.StartProcess("approval-edge", []string{"NOTIFY_SOCKET=" + path, "WATCHDOG_USEC=100000"}, "--listen", "127.0.0.1:0")
	for _, want := range []string{"READY=1", "WATCHDOG=1"} {
		message := make([]byte, 64)
		n, _, err := systemd.ReadFrom(message)
		require.NoError(t, err)
		assert.Equal(t, want, string(message[:n]))
	}
}
