package sdk

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// nodePatience is how long an unspent allow waits for a node that is reconnecting.
const nodePatience = 30 * time.Second

// MaxRunTimeout is the longest that a command may run on a node.
const MaxRunTimeout = 24 * time.Hour

// NodeRun is a command for RunOnNode.
type NodeRun struct {
	// Request's Action must be a Command, whose directory is on the node and may be empty.
	Request
	// Node is a node's name or id.
	Node string
	// RunTimeout is how long the command may run. It defaults to 10 minutes, and is at most MaxRunTimeout.
	RunTimeout time.Duration
	// OnAllowed is called before the allow is spent, on RunOnNode's goroutine.
	OnAllowed func(*approvaldv1.Approval)
}

// RunOnNode has a node prepare a command, asks as Ask does, and runs it there, at most once.
//
// After a *RefusedError nothing has run. If the node or approvald is lost once the command is on its way,
// the error says that it may have run, and RunOnNode does not ask again. If ctx ends, the node is told to stop.
func (c *Client) RunOnNode(ctx context.Context, run NodeRun) (*approvaldv1.RunApprovedResponse, error) {
	if len(run.Action.GetExec().GetArgv()) == 0 {
		return nil, errors.New("RunOnNode needs an action with an argv")
	}
	// approvald would refuse it only once a person has answered.
	if run.RunTimeout != 0 && (run.RunTimeout < time.Millisecond || run.RunTimeout > MaxRunTimeout) {
		return nil, fmt.Errorf("RunTimeout must be between a millisecond and 24 hours, not %s", run.RunTimeout)
	}
	restarted := false
	found, err := retry(ctx, time.Now().Add(firstContact), func(ctx context.Context) (*approvaldv1.GetNodeResponse, error) {
		found, err := c.Nodes().GetNode(ctx, &approvaldv1.GetNodeRequest{NodeId: run.Node, MatchName: true})
		restarted = restarted || transient(err)
		return found, err
	})
	if err != nil {
		return nil, err
	}
	run.Action = proto.CloneOf(run.Action)
	exec := run.Action.GetExec()
	exec.Host, exec.NodeId = "node", found.GetNode().GetId()
	prepared, err := c.prepareRun(ctx, restarted, &approvaldv1.PrepareRunRequest{
		NodeId: exec.NodeId, Argv: exec.Argv, Cwd: exec.Cwd, AgentId: run.Action.AgentId, SessionKey: run.Action.SessionKey,
	})
	if err != nil {
		return nil, fmt.Errorf("prepare the command: %w", err)
	}
	exec.SystemRunPlan = prepared.GetPlan()

	var result *approvaldv1.RunApprovedResponse
	_, err = c.ask(ctx, run.Request, func(ctx context.Context, _ *question, allowed *approvaldv1.Approval) (_ *approvaldv1.Approval, err error) {
		if run.OnAllowed != nil {
			run.OnAllowed(allowed)
		}
		result, err = c.runApproved(ctx, &approvaldv1.RunApprovedRequest{
			NodeId: exec.NodeId, ApprovalId: allowed.GetId(), Env: exec.Env, Timeout: durationpb.New(run.RunTimeout),
		})
		return allowed, err
	})
	return result, err
}

func nodeOffline(err error) bool {
	return Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_NODE_UNAVAILABLE && Detail(err, "node_code") == "NOT_CONNECTED"
}

// prepareRun gives the node time to reconnect if approvald has only just come back.
func (c *Client) prepareRun(ctx context.Context, restarted bool, req *approvaldv1.PrepareRunRequest) (*approvaldv1.PrepareRunResponse, error) {
	for giveUp := time.Now().Add(nodePatience); ; {
		prepared, err := c.Nodes().PrepareRun(ctx, req)
		if !restarted || !nodeOffline(err) || time.Now().After(giveUp) || !pause(ctx, 5*retryPause) {
			return prepared, err
		}
	}
}

// runApproved repeats the call only when approvald has said that nothing was sent.
func (c *Client) runApproved(ctx context.Context, req *approvaldv1.RunApprovedRequest) (*approvaldv1.RunApprovedResponse, error) {
	for giveUp := time.Now().Add(nodePatience); ; {
		result, err := c.Nodes().RunApproved(ctx, req)
		if transient(err) && errorInfo(err) == nil {
			return nil, fmt.Errorf("the command may or may not have run, so look on the node before you ask again: %w", err)
		}
		if !nodeOffline(err) || time.Now().After(giveUp) || !pause(ctx, 5*retryPause) {
			return result, err
		}
	}
}
