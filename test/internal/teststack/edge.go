package teststack

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/approvald/approvald/test/internal/gatewaytest"
)

// Edge is an approval-edge in front of a Stack's approvald.
type Edge struct {
	*Process
	// Addr is the HOST:PORT that it listens on. It serves again there after StartEdge("--listen", Addr).
	Addr string
	// URL is "http://" and Addr, which is also the page's origin.
	URL string

	stack *Stack
}

var listeningAddr = regexp.MustCompile(`listening.*"addr": ?"([^"]+)"`)

// StartEdge starts an edge with these flags on a free port, and waits until it is ready.
func (s *Stack) StartEdge(args ...string) *Edge {
	s.t.Helper()
	edge := s.LaunchEdge(args...)
	edge.AwaitReady()
	return edge
}

// LaunchEdge is StartEdge that waits only until edge listens.
func (s *Stack) LaunchEdge(args ...string) *Edge {
	s.t.Helper()
	process := s.StartProcess("approval-edge", []string{"APPROVALD_EDGE_LISTEN=127.0.0.1:0", "APPROVALD_LOG_LEVEL=info"}, args...)
	process.AwaitLog("listening")
	addr := listeningAddr.FindStringSubmatch(process.Logs())[1]
	return &Edge{Process: process, Addr: addr, URL: "http://" + addr, stack: s}
}

// AwaitReady waits until edge reaches approvald, as it must again after a restart of that.
func (e *Edge) AwaitReady() {
	e.t.Helper()
	Await(e.t, "edge to be ready", func() bool {
		response, err := http.Get(e.URL + "/readyz")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
}

// SocketURL returns the address for gateway clients.
func (e *Edge) SocketURL() string { return "ws" + strings.TrimPrefix(e.URL, "http") }

// Open opens a socket that has its challenge and has sent nothing. With no Auth it will use the shared token,
// unless it is the approval page.
func (e *Edge) Open(options gatewaytest.Options) *gatewaytest.Client {
	e.t.Helper()
	if options.Auth == nil && options.Client["platform"] != "web" {
		options.Auth = map[string]string{"token": e.stack.Token("gateway")}
	}
	return gatewaytest.Open(e.t, e.SocketURL(), options)
}

// Connect is Open and a handshake that must succeed.
func (e *Edge) Connect(options gatewaytest.Options) *gatewaytest.Client {
	e.t.Helper()
	return e.Open(options).Admitted()
}

// Operator connects a new, silently paired device with these scopes, given by their short names.
func (e *Edge) Operator(scopes ...string) *gatewaytest.Client {
	e.t.Helper()
	return e.Connect(gatewaytest.Options{Device: gatewaytest.NewDevice(), Scopes: gatewaytest.Scopes(scopes...)})
}

// Reviewer connects a new admin device that takes the legacy approval events, and so is a route.
func (e *Edge) Reviewer() *gatewaytest.Client {
	e.t.Helper()
	return e.Connect(gatewaytest.Options{Device: gatewaytest.NewDevice(), Scopes: gatewaytest.Scopes("admin"), Caps: []string{"approvals"}})
}
