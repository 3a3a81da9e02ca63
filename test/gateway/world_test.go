// Package gateway_test drives approval-edge and approvald, as separate processes, over WebSockets and REST.
package gateway_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

type (
	params = gw.Params
	fields = map[string]string
)

// world is one test's approvald and edge.
type world struct {
	*teststack.Edge
	stack *teststack.Stack
	t     *testing.T
}

func newWorld(t *testing.T, options teststack.Options, edgeFlags ...string) *world {
	t.Parallel()
	stack := teststack.New(t, options)
	return &world{Edge: stack.StartEdge(edgeFlags...), stack: stack, t: t}
}

func start(t *testing.T) *world { return newWorld(t, teststack.Options{}) }

// localCLI connects as the OpenClaw CLI does: with the shared token and no device.
func (w *world) localCLI(scopes ...string) *gw.Client {
	return w.Connect(gw.Options{Scopes: gw.Scopes(scopes...)})
}

func (w *world) runtime() *gw.Client {
	return w.Connect(gw.Options{
		Scopes: gw.Scopes("approvals"), Client: fields{"id": "gateway-client", "mode": "backend"},
		Auth: fields{"token": w.stack.Token("gateway"), "approvalRuntimeToken": w.stack.Token("runtime")},
	})
}

// withOrigin turns silent pairing off for a client that is not a browser.
func (w *world) withOrigin(options gw.Options) gw.Options {
	options.Header = http.Header{"Origin": {w.URL}}
	return options
}

// byOwnToken returns the options with which a paired client comes back without the shared token.
func byOwnToken(paired *gw.Client, scopes ...string) gw.Options {
	return gw.Options{Device: paired.Device(), Scopes: gw.Scopes(scopes...), Auth: fields{"deviceToken": paired.Hello.Str("auth.deviceToken")}}
}

// askExec registers a command that stays pending with or without a route.
func askExec(requester *gw.Client, request params) (string, *gw.Reply) {
	if request["command"] == nil {
		request["command"] = "make deploy"
	}
	request["requireDeliveryRoute"] = false
	return requester.Ask("exec.approval.request", request)
}

func verdict(id, decision string) params {
	return params{"id": id, "kind": "exec", "decision": decision}
}

func statusOf(reviewer *gw.Client, id string) string {
	return reviewer.Must("approval.get", params{"id": id}).Str("approval.status")
}

func assertDetail(t *testing.T, fault *gw.Error, key, want string) {
	t.Helper()
	assert.Equal(t, want, fault.Details.Str(key), "%v", fault)
}

// assertHidden checks that a record is missing from every way of seeing or answering it.
func assertHidden(t *testing.T, stranger *gw.Client, id string) {
	t.Helper()
	assertDetail(t, stranger.Fails("approval.get", params{"id": id}), "reason", "APPROVAL_NOT_FOUND")
	assertDetail(t, stranger.Fails("approval.resolve", verdict(id, "allow-once")), "reason", "APPROVAL_NOT_FOUND")
	assertDetail(t, stranger.Fails("exec.approval.get", params{"id": id}), "reason", "APPROVAL_NOT_FOUND")
	assertDetail(t, stranger.Fails("exec.approval.resolve", params{"id": id, "decision": "allow-once"}), "reason", "APPROVAL_NOT_FOUND")
	assert.NotContains(t, stranger.Must("exec.approval.list", nil).Each("", "id"), id)
}
