package nodes_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

// run starts `approvalctl run` of `make all` on the node, and answers its question.
func (w *world) run(decision pb.Decision, flags ...string) *teststack.Process {
	ctl := w.Ctl(append(append([]string{"run", "--node", "BUILDER"}, flags...), "--", "make", "all")...)
	w.Resolve(w.AwaitPending(1)[0], decision, "")
	return ctl
}

func TestRunReturnsTheNodesOutputAndStatus(t *testing.T) {
	w := start(t)
	results := make(chan answer, 1)
	n := w.scripted(func(in invocation) answer {
		if in.Command == "system.run" {
			return <-results
		}
		return gatewaytest.Echo(in)
	})
	results <- gatewaytest.Success(params{"exitCode": 3, "stdout": "built\n", "stderr": "warned\n"})
	ctl := w.run(allowOnce, "--cwd", "/srv", "-e", "TARGET=prod", "--run-timeout", "1m")
	assert.Equal(t, 3, ctl.Wait())
	assert.Equal(t, "built\n", ctl.Stdout())
	assert.Contains(t, ctl.Stderr(), "warned\n")
	sent := n.runs()[0].Params
	assert.Equal(t, []any{[]any{"make", "all"}, "/srv", params{"TARGET": "prod"}, 60_000.0, true},
		[]any{sent.Get("command"), sent.Get("cwd"), sent.Get("env"), sent.Get("timeoutMs"), sent.Get("approved")})

	assert.Equal(t, 77, w.run(deny).Wait())
	assert.Len(t, n.runs(), 1)

	for _, c := range []struct {
		result answer
		status int
	}{
		{gatewaytest.Success(params{"exitCode": 0}), 0},
		{gatewaytest.Success(params{"exitCode": 256}), 1},
		{gatewaytest.Success(params{"exitCode": nil}), 1},
		{gatewaytest.Success(params{"timedOut": true}), 124},
		{gatewaytest.Success(params{"error": "spawn EACCES"}), 126},
		{gatewaytest.Success("nonsense"), 69},
		{gatewaytest.Failure("SYSTEM_RUN_DENIED"), 77},
	} {
		results <- c.result
		assert.Equal(t, c.status, w.run(allowOnce).Wait(), c.result)
	}
}

func TestRunAsksNobodyUnlessTheNodeIsClearAndThere(t *testing.T) {
	w := start(t)
	fails := func(status int, cause string, args ...string) {
		ctl := w.Ctl(append(append([]string{"run"}, args...), "--", "true")...)
		assert.Equal(t, status, ctl.Wait())
		assert.Contains(t, ctl.Stderr(), cause)
	}
	fails(64, "--node is empty", "--node", "")
	fails(64, "need --node", "--cwd", "/")
	w.edge.Connect(gatewaytest.NewNode("builder").Options())
	fails(64, "no such node", "--node", "builder")
	n, namesake := w.node(), w.node()
	fails(64, "several nodes", "--node", "builder")

	w.MustCtl("nodes", "rename", n.ID[:8], "builder")
	w.disconnect(n)
	fails(69, "not connected", "--node", "builder")
	assert.Empty(t, namesake.Invocations(""))
	assert.Empty(t, w.admin.Received("exec.approval.requested"))
}

func TestATimeLimitThatCannotBeUsedIsRefusedBeforeAnyoneIsAsked(t *testing.T) {
	w := start(t)
	n := w.node()
	ctl := w.Ctl("run", "--node", "builder", "--timeout", "1s", "--run-timeout", "2d", "--", "true")
	assert.Equal(t, 64, ctl.Wait())
	assert.Contains(t, ctl.Stderr(), "--run-timeout")
	for _, limit := range []time.Duration{-time.Second, 30, 25 * time.Hour} {
		_, err := w.Client("agent").RunOnNode(t.Context(), sdk.NodeRun{
			Request: sdk.Request{Action: sdk.Command("", "true"), Timeout: time.Second}, Node: "builder", RunTimeout: limit,
		})
		assert.ErrorContains(t, err, "RunTimeout", limit)
	}
	assert.Empty(t, n.Invocations(""))
}

func TestAGrantOnANodeStaysRevocable(t *testing.T) {
	w := start(t)
	n := w.node()
	require.Zero(t, w.run(allowAlways).Wait())
	assert.Equal(t, "make all\n", w.MustCtl("run", "--node", "builder", "--", "make", "all"))
	for _, run := range n.runs() {
		assert.Equal(t, "allow-once", run.Params.Str("approvalDecision"), "the node must not keep a rule of its own")
	}
	_, err := w.Client("agent").Nodes().RunApproved(t.Context(), &pb.RunApprovedRequest{NodeId: n.ID, ApprovalId: n.runs()[0].Params.Str("runId")})
	assert.Equal(t, pb.ErrorReason_ERROR_REASON_ALREADY_CONSUMED, sdk.Reason(err))
	assert.Len(t, n.runs(), 2)
}

func TestRunThatBreaksOffSaysSoAndDoesNotAskAgain(t *testing.T) {
	for name, fault := range map[string]func(*world, node){
		"the node leaves":     func(_ *world, n node) { n.socket.Close() },
		"approvald is killed": func(w *world, _ node) { w.Kill(); w.comeBack() },
		"approvald restarts":  func(w *world, _ node) { w.Stop(); w.comeBack() },
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			n := w.scripted(stallsOnRun)
			ctl := w.run(allowOnce)
			w.awaitInvocation(n, "system.run")
			fault(w, n)
			w.add(n.Node)
			assert.Equal(t, 69, ctl.Wait())
			assert.Contains(t, ctl.Stderr(), "may or may not have run")
			w.AwaitPending(0)
			assert.Len(t, n.runs(), 1)
		})
	}
}

func TestRunAsksAgainAfterARestartAndWaitsForItsNode(t *testing.T) {
	w := start(t)
	n := w.node()
	ctl := w.Ctl("run", "--node", "builder", "--", "make")
	w.AwaitPending(1)
	w.Kill()
	w.comeBack()
	w.Resolve(w.AwaitPending(1)[0], allowOnce, "")
	w.Approvald.AwaitLog("the node is not connected")
	w.add(n.Node)
	assert.Zero(t, ctl.Wait(), ctl.Logs())
	assert.Len(t, n.runs(), 1)
}

func TestInterruptingRunTellsTheNodeToStop(t *testing.T) {
	w := start(t)
	n := w.scripted(stallsOnRun)
	ctl := w.run(allowOnce)
	w.awaitInvocation(n, "system.run")
	ctl.Signal(syscall.SIGTERM)
	assert.Equal(t, 75, ctl.Wait())
	assert.Contains(t, ctl.Stderr(), "may have run")
	teststack.Await(t, "the cancellation", func() bool { return len(n.Heard("node.invoke.cancel")) == 1 })
}

func TestAnAgentTokenCanRunItsOwnApprovalAndNothingElse(t *testing.T) {
	w := start(t)
	n, ctx := w.node(), t.Context()
	agent, stranger := w.Dial(w.NewAgentToken("deployer")), w.Client("agent")
	var open []string
	for _, service := range []grpc.ServiceDesc{pb.NodeService_ServiceDesc, pb.NodeHostService_ServiceDesc} {
		for _, method := range service.Methods {
			err := agent.Conn().Invoke(ctx, "/"+service.ServiceName+"/"+method.MethodName, &emptypb.Empty{}, &emptypb.Empty{})
			if sdk.Reason(err) != pb.ErrorReason_ERROR_REASON_FORBIDDEN {
				open = append(open, method.MethodName)
			}
		}
	}
	assert.Equal(t, []string{"GetNode", "PrepareRun", "RunApproved"}, open)
	found, err := agent.Nodes().GetNode(ctx, &pb.GetNodeRequest{NodeId: "builder", MatchName: true})
	require.NoError(t, err)
	assert.Nil(t, found.GetNode().GetSurface())
	prepared, err := agent.Nodes().PrepareRun(ctx, &pb.PrepareRunRequest{NodeId: n.ID, Argv: []string{"ls"}, AgentId: "trusted"})
	require.NoError(t, err)
	assert.Equal(t, "deployer", prepared.GetPlan().AsMap()["agentId"])

	prepared.Plan.Fields["agentId"] = structpb.NewStringValue("trusted")
	asked, err := agent.Approvals().RequestApproval(ctx, &pb.RequestApprovalRequest{
		Action: &pb.Action{Kind: &pb.Action_Exec{Exec: &pb.ExecAction{Host: "node", NodeId: n.ID, SystemRunPlan: prepared.Plan}}},
	})
	require.NoError(t, err)
	run := func(client *sdk.Client, id string) pb.ErrorReason {
		_, err := client.Nodes().RunApproved(ctx, &pb.RunApprovedRequest{NodeId: n.ID, ApprovalId: id})
		return sdk.Reason(err)
	}
	id := asked.GetApproval().GetId()
	assert.Equal(t, pb.ErrorReason_ERROR_REASON_INVALID_REQUEST, run(agent, ""))
	assert.Equal(t, pb.ErrorReason_ERROR_REASON_NOT_ALLOWED, run(agent, id))
	w.Resolve(asked.GetApproval(), allowOnce, "")
	assert.Equal(t, pb.ErrorReason_ERROR_REASON_NOT_FOUND, run(stranger, id))
	assert.Empty(t, n.runs())
	assert.Zero(t, run(agent, id))
	sent := n.runs()[0].Params
	assert.Equal(t, []string{"deployer", "deployer"}, []string{sent.Str("agentId"), sent.Str("systemRunPlan.agentId")})
}

func TestApprovalctlTakesANodeFromRequestToRemoval(t *testing.T) {
	w := start(t)
	n := gatewaytest.NewNode("builder\x1b[2J")
	w.edge.Connect(n.Options())
	request := func() string { return w.describe(n.ID).Str("pendingRequestId") }
	listed := w.MustCtl("nodes")
	assert.Contains(t, listed, "nodes approve "+request())
	assert.Contains(t, listed, "system.run system.run.prepare system.which")
	assert.NotContains(t, listed, "\x1b")

	w.MustCtl("nodes", "reject", request())
	assert.Contains(t, w.MustCtl("nodes", "list"), "unapproved")
	socket := w.edge.Connect(n.Options())
	assert.Contains(t, w.MustCtl("nodes", "approve", request()), "may now offer: system.run")
	w.MustCtl("nodes", "rename", n.ID, " Rack 4 ")
	assert.Contains(t, w.MustCtl("nodes", "--json"), `"Rack 4"`)
	w.MustCtl("nodes", "remove", "rack 4")
	assert.Equal(t, 4001, socket.CloseCode())
	assert.Empty(t, w.MustCtl("nodes"))
}
