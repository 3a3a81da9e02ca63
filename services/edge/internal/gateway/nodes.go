package gateway

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

var nodeMethods = map[string]method{
	"node.pair.list":       {role: roleOperator, scope: scopePairing, repeatable: true, handle: withParams(listSurfaces)},
	"node.pair.approve":    {role: roleOperator, scope: scopePairing, handle: withParams(approveSurface)},
	"node.pair.reject":     {role: roleOperator, scope: scopePairing, handle: withParams(rejectSurface)},
	"node.pair.remove":     {role: roleOperator, scope: scopePairing, handle: withParams(removeNode)},
	"node.rename":          {role: roleOperator, scope: scopePairing, repeatable: true, handle: withParams(renameNode)},
	"node.list":            {role: roleOperator, scope: scopeRead, repeatable: true, handle: withParams(listNodes)},
	"node.describe":        {role: roleOperator, scope: scopeRead, repeatable: true, handle: withParams(describeNode)},
	"node.invoke":          {role: roleOperator, scope: scopeWrite, handle: withParams(invokeNode)},
	"node.pending.enqueue": {role: roleOperator, scope: scopeWrite, repeatable: true, handle: withParams(enqueueWork)},
}

type nodeParams struct {
	NodeID wire.Text `json:"nodeId" rule:"required max=256"`
}

func (p nodeParams) id() string { return strings.TrimSpace(string(p.NodeID)) }

func listSurfaces(c *call, _ *struct{}) (any, error) {
	response, err := c.nodes.ListNodes(c.ctx, &approvaldv1.ListNodesRequest{Manageable: true})
	if err != nil {
		return nil, err
	}
	var pending, paired []any
	for _, node := range response.GetNodes() {
		if node.GetPending() != nil {
			pending = append(pending, surfaceRequestOf(node.GetPending()))
		}
		if node.GetApproved() != nil {
			paired = append(paired, pairedNodeOf(node))
		}
	}
	return wire.Object{"pending": pending, "paired": paired}, nil
}

func approveSurface(c *call, p *pairingParams) (any, error) {
	response, err := c.nodes.ApproveSurface(c.ctx, &approvaldv1.ApproveSurfaceRequest{RequestId: string(p.RequestID)})
	if err != nil {
		return nil, err
	}
	return wire.Object{"requestId": p.RequestID, "node": pairedNodeOf(response.GetNode())}, nil
}

func rejectSurface(c *call, p *pairingParams) (any, error) {
	response, err := c.nodes.RejectSurface(c.ctx, &approvaldv1.RejectSurfaceRequest{RequestId: string(p.RequestID)})
	if err != nil {
		return nil, err
	}
	return wire.Object{"requestId": p.RequestID, "nodeId": response.GetNodeId()}, nil
}

func removeNode(c *call, p *nodeParams) (any, error) {
	if _, err := c.nodes.RemoveNode(c.ctx, &approvaldv1.RemoveNodeRequest{NodeId: p.id()}); err != nil {
		return nil, err
	}
	return p, nil
}

func renameNode(c *call, p *struct {
	nodeParams
	DisplayName wire.Text `json:"displayName" rule:"required"`
}) (any, error) {
	response, err := c.nodes.RenameNode(c.ctx, &approvaldv1.RenameNodeRequest{NodeId: p.id(), Name: string(p.DisplayName)})
	if err != nil {
		return nil, err
	}
	return wire.Object{"nodeId": p.id(), "displayName": response.GetNode().GetName()}, nil
}

func listNodes(c *call, _ *struct{}) (any, error) {
	response, err := c.nodes.ListNodes(c.ctx, &approvaldv1.ListNodesRequest{})
	if err != nil {
		return nil, err
	}
	return wire.Object{"ts": time.Now().UnixMilli(), "nodes": convertAll(response.GetNodes(), nodeOf)}, nil
}

func describeNode(c *call, p *nodeParams) (any, error) {
	response, err := c.nodes.GetNode(c.ctx, &approvaldv1.GetNodeRequest{NodeId: p.id()})
	if err != nil {
		return nil, err
	}
	view := nodeOf(response.GetNode())
	view.Ts = time.Now().UnixMilli()
	return view, nil
}

type invokeParams struct {
	nodeParams
	Command        wire.Text      `json:"command" rule:"required max=256"`
	Params         jsontext.Value `json:"params"`
	TimeoutMs      int64          `json:"timeoutMs" rule:"max=86400000"`
	IdempotencyKey wire.Text      `json:"idempotencyKey" rule:"required"`
	SessionKey     wire.Text      `json:"sessionKey"`
	// These say where an agent's turn began, which a node is not told.
	TurnSourceChannel   string     `json:"turnSourceChannel"`
	TurnSourceTo        string     `json:"turnSourceTo"`
	TurnSourceAccountID string     `json:"turnSourceAccountId"`
	TurnSourceThreadID  wire.Label `json:"turnSourceThreadId"`
}

func invokeNode(c *call, p *invokeParams) (any, error) {
	request := &approvaldv1.InvokeNodeRequest{
		NodeId: p.id(), Command: strings.TrimSpace(string(p.Command)), ParamsJson: jsonText(p.Params),
		Timeout: optionalMillis(p.TimeoutMs), IdempotencyKey: string(p.IdempotencyKey), SessionKey: string(p.SessionKey),
	}
	response, err := c.nodes.InvokeNode(c.ctx, request)
	if err != nil {
		return nil, brokenOff(err)
	}
	result := wire.Object{"ok": true, "nodeId": p.id(), "command": request.GetCommand(), "payload": jsonValue(response.GetPayloadJson()), "payloadJSON": nil}
	if !response.GetInline() {
		result["payloadJSON"] = wire.OrNull(response.GetPayloadJson())
	}
	return result, nil
}

// brokenOff keeps the loss of approvald in mid-call from reading as if nothing had happened.
func brokenOff(err error) error {
	if sdk.Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_UNSPECIFIED && status.Code(err) != codes.ResourceExhausted {
		return unavailable("approvald went away during the call, so the command may or may not have run", false)
	}
	return err
}

func enqueueWork(c *call, p *struct {
	nodeParams
	Type        wire.Text     `json:"type" rule:"required"`
	Priority    wire.Text     `json:"priority"`
	ExpiresInMs wire.Positive `json:"expiresInMs" rule:"max=86400000"`
	// Nothing here can wake a node.
	Wake bool `json:"wake"`
}) (any, error) {
	response, err := c.nodes.EnqueueWork(c.ctx, &approvaldv1.EnqueueWorkRequest{
		NodeId: p.id(), Type: string(p.Type), Priority: string(p.Priority), Lifetime: optionalMillis(int64(p.ExpiresInMs)),
	})
	if err != nil {
		return nil, err
	}
	return wire.Object{"nodeId": p.id(), "revision": response.GetRevision(), "queued": workItemOf(response.GetItem()), "wakeTriggered": false}, nil
}

func optionalMillis(ms int64) *durationpb.Duration {
	if ms == 0 {
		return nil
	}
	return durationpb.New(time.Duration(max(ms, -1)) * time.Millisecond)
}

// jsonText returns a value as text that a proto can carry, and "" for an absent one.
func jsonText(value jsontext.Value) string {
	if isAbsent(value) {
		return ""
	}
	return strings.ToValidUTF8(string(value), "\uFFFD")
}

// jsonValue returns null for text that is not JSON, which would otherwise break the frame around it.
func jsonValue(text string) jsontext.Value {
	if value := jsontext.Value(text); value.IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) {
		return value
	}
	return jsontext.Value("null")
}
