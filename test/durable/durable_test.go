// Package durable_test takes durable requests through restarts of a real approvald.
package durable_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/surface"
	"github.com/approvald/approvald/test/internal/teststack"
)

const (
	allowOnce    = pb.Decision_DECISION_ALLOW_ONCE
	durableRoute = "routes: [{reviewers: [], durable: true}]"
)

func deploy() *pb.Action { return sdk.Command("/srv", "deploy", "shop") }

type world struct {
	*teststack.Stack
	t *testing.T
	// end stops approvald, in one way or the other.
	end func()
}

func eitherWay(t *testing.T, config string, test func(*testing.T, world)) {
	t.Parallel()
	for name, end := range map[string]func(*teststack.Stack){"crash": (*teststack.Stack).Kill, "shutdown": (*teststack.Stack).Stop} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stack := teststack.New(t, teststack.Options{Config: config})
			test(t, world{stack, t, func() { end(stack) }})
		})
	}
}

func (w world) restart() {
	w.end()
	w.Start()
}

func request(id string, timeout time.Duration) *pb.RequestApprovalRequest {
	return &pb.RequestApprovalRequest{
		Id: id, Action: deploy(), Durable: true, AskAgain: true, UseGrants: true, Timeout: durationpb.New(timeout), Delivery: &pb.DeliveryOptions{WaiveRoute: true},
	}
}

func (w world) ask(id string, timeout time.Duration) *pb.Approval {
	resp, err := w.Client("agent").Approvals().RequestApproval(w.t.Context(), request(id, timeout))
	require.NoError(w.t, err)
	return resp.GetApproval()
}

func (w world) consume(id string, action *pb.Action) error {
	_, err := w.Client("agent").Approvals().ConsumeApproval(w.t.Context(), &pb.ConsumeApprovalRequest{Id: id, Action: action})
	return err
}

func TestARequestAndItsAllowOutlastRestartsAndAreSpentOnce(t *testing.T) {
	eitherWay(t, "", func(t *testing.T, w world) {
		asked := w.ask("job", time.Hour)
		w.restart()
		assert.True(t, proto.Equal(asked, w.ask("job", time.Hour)), "the same id, link and deadline")
		w.Resolve(w.AwaitPending(1)[0], allowOnce, "")
		w.restart()
		assert.Equal(t, "job", w.ask("job", time.Hour).GetId())
		assert.Equal(t, pb.ErrorReason_ERROR_REASON_BINDING_MISMATCH, sdk.Reason(w.consume("job", sdk.Command("/srv", "deploy", "blog"))))
		require.NoError(t, w.consume("job", deploy()))
		w.restart()
		assert.Equal(t, pb.ErrorReason_ERROR_REASON_ALREADY_CONSUMED, sdk.Reason(w.consume("job", deploy())))
	})
}

func TestAllowAlwaysAfterARestartMakesItsGrant(t *testing.T) {
	eitherWay(t, "", func(t *testing.T, w world) {
		asked := w.ask("first", time.Hour)
		w.restart()
		w.Resolve(asked, pb.Decision_DECISION_ALLOW_ALWAYS, "")
		assert.Equal(t, pb.Reason_REASON_GRANT, w.ask("second", time.Hour).GetOutcome().GetReason())
	})
}

func TestTheDeadlinePassesWhileApprovaldIsDown(t *testing.T) {
	eitherWay(t, "", func(t *testing.T, w world) {
		asked := w.ask("job", time.Second)
		w.end()
		time.Sleep(time.Until(asked.GetExpireTime().AsTime()))
		w.Start()
		assert.Equal(t, pb.Status_STATUS_EXPIRED, w.Get("job").GetStatus())
	})
}

func TestATokenReplacedWhileDownEndsItsRequests(t *testing.T) {
	eitherWay(t, "", func(t *testing.T, w world) {
		w.Resolve(w.ask("allowed", time.Hour), allowOnce, "")
		w.ask("waiting", time.Hour)
		w.end()
		require.NoError(t, os.Remove(w.State.TokenFile("agent")))
		w.Start()
		assert.Equal(t, pb.Status_STATUS_CANCELLED, w.Get("waiting").GetStatus())
		require.Error(t, w.consume("allowed", deploy()))
	})
}

func TestARouteChangedWhileDownTakesItsReviewersAway(t *testing.T) {
	people := "reviewers: {ana: {devices: [" + gw.NewDevice().ID + "]}, ben: {devices: [" + gw.NewDevice().ID + "]}}\n"
	eitherWay(t, people+"routes: [{reviewers: [ana]}]", func(t *testing.T, w world) {
		w.ask("job", time.Hour)
		w.restart()
		require.Equal(t, pb.Status_STATUS_PENDING, w.Get("job").GetStatus())
		w.end()
		w.WriteConfig(people + "routes: [{reviewers: [ben]}]")
		w.Start()
		assert.Equal(t, pb.Reason_REASON_NO_ROUTE, w.Get("job").GetOutcome().GetReason())
	})
}

func TestARestoreBringsBackNeitherASpentAllowNorAnAnsweredRequest(t *testing.T) {
	eitherWay(t, "", func(t *testing.T, w world) {
		w.Resolve(w.ask("spent", time.Hour), allowOnce, "")
		denied, backup := w.ask("denied", time.Hour), filepath.Join(t.TempDir(), "backup")
		w.MustCtl("backup", backup)
		require.NoError(t, w.consume("spent", deploy()))
		w.Resolve(denied, pb.Decision_DECISION_DENY, "")
		w.end()
		w.MustCtl("restore", backup, "--replace")
		w.Start()
		for range 2 {
			assert.Equal(t, pb.ErrorReason_ERROR_REASON_EPOCH_ENDED, sdk.Reason(w.consume("spent", deploy())))
			assert.Equal(t, pb.Status_STATUS_CANCELLED, w.Get("denied").GetStatus())
			w.restart()
		}
	})
}

func TestRunWaitsOnTheSameRequestAcrossARestart(t *testing.T) {
	for name, c := range map[string]struct{ config, flag string }{"flag": {"", "--durable"}, "route": {durableRoute, "--durable=false"}} {
		t.Run(name, func(t *testing.T) {
			eitherWay(t, c.config, func(t *testing.T, w world) {
				run := w.Ctl("run", c.flag, "--", "echo", "deployed")
				run.AwaitLog("Approval needed")
				asked := w.AwaitPending(1)[0]
				w.end()
				run.AwaitLog("gone away")
				w.Start()
				run.AwaitLog("approvald is back")
				assert.Contains(t, w.MustCtl("show", asked.GetId()), "kept when approvald restarts")
				w.Resolve(asked, allowOnce, "")
				require.Zero(t, run.Wait())
				assert.Equal(t, "deployed\n", run.Stdout())
				assert.Equal(t, 1, strings.Count(run.Stderr(), "/approve/"), run.Stderr())
			})
		})
	}
}

func TestGatewayRequestsAndNodeRunsAreNeverDurable(t *testing.T) {
	t.Parallel()
	stack := teststack.New(t, teststack.Options{Config: durableRoute})
	edge := stack.StartEdge()
	socket := surface.NewSocket(func() (string, error) { return edge.Addr, nil }, surface.Admin(stack.Token("gateway")))
	defer socket.Close()
	onNode := request("node", time.Hour)
	exec, node := onNode.GetAction().GetExec(), gw.NewNode("runner")
	edge.AddNode(node)
	plan, err := structpb.NewStruct(map[string]any{"argv": []any{"deploy", "shop"}, "cwd": "/srv", "commandText": "deploy shop", "agentId": nil, "sessionKey": nil})
	require.NoError(t, err)
	exec.Host, exec.NodeId, exec.SystemRunPlan = "node", node.ID, plan

	for req, via := range map[*pb.RequestApprovalRequest]surface.Surface{request("socket", time.Hour): socket, onNode: surface.GRPC(stack.Client("agent"))} {
		var resp pb.RequestApprovalResponse
		require.ErrorContains(t, via.Call(t.Context(), pb.ApprovalService_RequestApproval_FullMethodName, req, &resp), "cannot be durable")
		req.Durable = false
		require.NoError(t, via.Call(t.Context(), pb.ApprovalService_RequestApproval_FullMethodName, req, &resp))
		assert.False(t, resp.GetApproval().GetDurable())
	}
	assert.Equal(t, 64, stack.Ctl("run", "--durable", "--node", "runner", "--", "ls").Wait())
	stack.Kill()
	stack.Start()
	for _, id := range []string{"socket", "node"} {
		assert.Equal(t, pb.Reason_REASON_GATEWAY_RESTART, stack.Get(id).GetOutcome().GetReason())
	}
}
