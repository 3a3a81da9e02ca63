// Package nodes_test drives scripted nodes through the real approvald, edge and approvalctl.
package nodes_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

type (
	params     = gatewaytest.Params
	invocation = gatewaytest.Invocation
	answer     = gatewaytest.Answer
)

const (
	allowOnce   = pb.Decision_DECISION_ALLOW_ONCE
	allowAlways = pb.Decision_DECISION_ALLOW_ALWAYS
	deny        = pb.Decision_DECISION_DENY
)

var iPhone = map[string]string{"id": "openclaw-ios", "platform": "iOS 18.4.0", "deviceFamily": "iPhone"}

type world struct {
	*teststack.Stack
	t    *testing.T
	edge *teststack.Edge
	// admin is also a route for approvals.
	admin *gatewaytest.Client
}

func start(t *testing.T) *world { return startWith(t, "") }

func startWith(t *testing.T, config string) *world {
	t.Parallel()
	w := &world{Stack: teststack.New(t, teststack.Options{Config: config}), t: t}
	w.edge = w.StartEdge()
	w.admin = w.edge.Reviewer()
	return w
}

// comeBack starts approvald again, and reconnects the admin.
func (w *world) comeBack() {
	w.Start()
	w.edge.AwaitReady()
	w.admin = w.edge.Reviewer()
}

// node is an approved node and its socket.
type node struct {
	*gatewaytest.Node
	socket *gatewaytest.Client
}

func (w *world) add(n *gatewaytest.Node) node { return node{n, w.edge.AddNode(n)} }

func (w *world) node(commands ...string) node {
	return w.add(gatewaytest.NewNode("builder", commands...))
}

func (w *world) scripted(script func(invocation) answer, commands ...string) node {
	n := gatewaytest.NewNode("builder", commands...)
	n.Script = script
	return w.add(n)
}

// stallsOnRun prepares a command but never answers its run.
func stallsOnRun(in invocation) answer {
	if in.Command == "system.run" {
		return nil
	}
	return gatewaytest.Echo(in)
}

func silent(invocation) answer { return nil }

func (n node) runs() []invocation { return n.Invocations("system.run") }

func (w *world) awaitInvocation(n node, command string) invocation {
	w.t.Helper()
	teststack.Await(w.t, "the node to be sent "+command, func() bool { return len(n.Invocations(command)) > 0 })
	return n.Invocations(command)[0]
}

func (w *world) describe(id string) gatewaytest.Value {
	return w.admin.Must("node.describe", params{"nodeId": id})
}

func (w *world) disconnect(n node) {
	n.socket.Close()
	teststack.Await(w.t, "the node to be offline", func() bool { return w.describe(n.ID).Get("connected") == false })
}

func invoke(nodeID, command string, with any) params {
	return params{"nodeId": nodeID, "command": command, "params": with, "idempotencyKey": sdk.NewID()}
}

// approval is a request to run `echo approved` on a node.
type approval struct {
	id        string
	nodeID    string
	requester *gatewaytest.Client
}

// ask leaves the request pending for an unspecified decision.
func (w *world) ask(n node, decision pb.Decision, more params) approval {
	w.t.Helper()
	a := approval{nodeID: n.ID, requester: w.edge.Operator("write", "approvals")}
	a.id, _ = a.requester.Ask("exec.approval.request", with(params{
		"host": "node", "nodeId": n.ID, "command": "echo approved", "systemRunPlan": gatewaytest.Plan("echo", "approved"),
	}, more))
	if decision != pb.Decision_DECISION_UNSPECIFIED {
		w.Resolve(w.Get(a.id), decision, "")
	}
	return a
}

// claim returns the node.invoke that presents the approval.
func (a approval) claim(more params) params {
	return invoke(a.nodeID, "system.run", with(params{"command": []string{"echo", "approved"}, "runId": a.id, "approved": true}, more))
}

// again connects the requester's device once more.
func (a approval) again(edge *teststack.Edge) *gatewaytest.Client {
	return edge.Connect(gatewaytest.Options{Device: a.requester.Device(), Scopes: gatewaytest.Scopes("write")})
}

func with(base, more params) params {
	for name, value := range more {
		base[name] = value
		if value == nil {
			delete(base, name)
		}
	}
	return base
}

func assertRefused(t *testing.T, got *gatewaytest.Error, code, path, detail string) {
	t.Helper()
	assert.Equal(t, []string{code, detail}, []string{got.Code, got.Details.Str(path)}, "%v", got)
}

func assertClaimRefused(t *testing.T, got *gatewaytest.Error, code string) {
	t.Helper()
	assertRefused(t, got, "INVALID_REQUEST", "code", code)
}

// assertNotKept looks for a text in the ledger and in the logs.
func (w *world) assertNotKept(text string) {
	w.t.Helper()
	assert.False(w.t, strings.Contains(w.Stored(), text), "the ledger holds %s", text)
	assert.NotContains(w.t, w.Approvald.Logs()+w.edge.Logs(), text)
}
