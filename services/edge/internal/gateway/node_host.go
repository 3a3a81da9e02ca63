package gateway

import (
	"cmp"
	"context"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

// reportTimeout bounds how long a report holds up the socket's reader.
const reportTimeout = 15 * time.Second

// Reports hold up the reader, unlike other ordered methods: a result must not overtake the progress that forbids
// a retry, a second result the first, or the socket's close either of them. approvald answers them from memory.
var nodeHostMethods = map[string]method{
	"node.invoke.result":      {role: roleNode, ordered: true, handle: withParams(reportResult)},
	"node.invoke.progress":    {role: roleNode, ordered: true, handle: withParams(reportProgress)},
	"node.pluginTools.update": {role: roleNode, ordered: true, repeatable: true, handle: withParams(publishTools)},
	"node.event":              {role: roleNode, repeatable: true, handle: withParams(reportEvent)},
	"node.pending.drain":      {role: roleNode, handle: withParams(drainWork)},
	"node.pending.pull":       {role: roleNode, repeatable: true, handle: withParams(pullActions)},
	"node.pending.ack":        {role: roleNode, repeatable: true, handle: withParams(ackActions)},

	// This feeds an agent runtime. A node host asks again until it has an answer.
	"node.runnerInventory.update": {role: roleNode, handle: func(c *call) (any, error) {
		return wire.Object{"nodeId": c.hello.GetDeviceId()}, nil
	}},
	// A node may run the programs of this list unasked.
	"skills.bins": {role: roleNode, handle: withParams(func(*call, *struct{}) (any, error) {
		return wire.Object{"bins": []string{}}, nil
	})},
}

// payloadParams is a value that comes as JSON text or as itself. The text wins.
type payloadParams struct {
	Payload     jsontext.Value `json:"payload"`
	PayloadJSON string         `json:"payloadJSON"`
}

func (p payloadParams) text() string { return cmp.Or(p.PayloadJSON, jsonText(p.Payload)) }

type resultParams struct {
	nodeParams
	payloadParams
	ID    wire.Text `json:"id" rule:"required max=256"`
	OK    *bool     `json:"ok" rule:"required"`
	Error struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

func reportResult(c *call, p *resultParams) (any, error) {
	ctx, cancel := context.WithTimeout(c.ctx, reportTimeout)
	defer cancel()
	response, err := c.nodeHost.ReportResult(ctx, &approvaldv1.ReportResultRequest{
		InvocationId: string(p.ID), NodeId: p.id(), Ok: *p.OK, PayloadJson: p.text(), Inline: p.PayloadJSON == "",
		ErrorCode: p.Error.Code, ErrorMessage: p.Error.Message, Obstacle: obstacles[p.Error.Code],
	})
	if status.Code(err) == codes.ResourceExhausted {
		// The caller would otherwise wait out its deadline.
		_, _ = c.nodeHost.ReportResult(ctx, &approvaldv1.ReportResultRequest{
			InvocationId: string(p.ID), NodeId: p.id(), ErrorCode: "RESULT_TOO_LARGE", ErrorMessage: "the node's answer is larger than approvald accepts",
		})
	}
	switch {
	case err != nil:
		return nil, err
	case response.GetIgnored():
		return wire.Object{"ok": true, "ignored": true}, nil
	}
	return wire.Object{"ok": true}, nil
}

func reportProgress(c *call, p *struct {
	nodeParams
	InvokeID wire.Text `json:"invokeId" rule:"required max=256"`
	Seq      *uint64   `json:"seq" rule:"required"`
	Chunk    *string   `json:"chunk" rule:"required max=16384"`
}) (any, error) {
	ctx, cancel := context.WithTimeout(c.ctx, reportTimeout)
	defer cancel()
	response, err := c.nodeHost.ReportProgress(ctx, &approvaldv1.ReportProgressRequest{InvocationId: string(p.InvokeID), NodeId: p.id()})
	if err != nil {
		if sdk.Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_UNSPECIFIED {
			// approvald may not know that the command has started, so no later answer must lead it to retry.
			c.close(websocket.StatusTryAgainLater, unreachable, 0)
		}
		return nil, err
	}
	return wire.Object{"ok": true, "ignored": response.GetIgnored()}, nil
}

func publishTools(c *call, p *struct {
	Tools []nodeTool `json:"tools" rule:"required"`
}) (any, error) {
	request := &approvaldv1.PublishToolsRequest{}
	for _, tool := range p.Tools {
		published := &approvaldv1.NodeTool{
			PluginId: string(tool.PluginID), Name: string(tool.Name), Description: string(tool.Description),
			Command: string(tool.Command), McpServer: string(tool.MCP.Server), McpTool: string(tool.MCP.Tool),
		}
		if tool.Parameters != nil {
			var err error
			if published.Parameters, err = structpb.NewStruct(tool.Parameters); err != nil {
				return nil, c.invalidParams(err)
			}
		}
		request.Tools = append(request.Tools, published)
	}
	ctx, cancel := context.WithTimeout(c.ctx, reportTimeout)
	defer cancel()
	response, err := c.nodeHost.PublishTools(ctx, request)
	if err != nil {
		return nil, err
	}
	return wire.Object{"nodeId": c.hello.GetDeviceId(), "tools": convertAll(response.GetTools(), nodeToolOf)}, nil
}

func reportEvent(c *call, p *struct {
	payloadParams
	Event wire.Text `json:"event" rule:"required max=256"`
}) (any, error) {
	response, err := c.nodeHost.ReportEvent(c.ctx, &approvaldv1.ReportEventRequest{Event: string(p.Event), PayloadJson: p.text()})
	if err != nil {
		return nil, err
	}
	return wire.Object{"ok": true, "event": p.Event, "handled": response.GetHandled(), "reason": response.GetReason()}, nil
}

func drainWork(c *call, p *struct {
	MaxItems wire.Positive `json:"maxItems" rule:"max=10"`
}) (any, error) {
	response, err := c.nodeHost.DrainWork(c.ctx, &approvaldv1.DrainWorkRequest{MaxItems: int32(p.MaxItems)})
	if err != nil {
		return nil, err
	}
	return wire.Object{
		"nodeId": c.hello.GetDeviceId(), "revision": response.GetRevision(),
		"items": convertAll(response.GetItems(), workItemOf), "hasMore": response.GetHasMore(),
	}, nil
}

func pullActions(c *call, _ *struct{}) (any, error) {
	response, err := c.nodeHost.PullActions(c.ctx, &approvaldv1.PullActionsRequest{})
	if err != nil {
		return nil, err
	}
	return wire.Object{"nodeId": c.hello.GetDeviceId(), "actions": convertAll(response.GetActions(), func(action *approvaldv1.QueuedAction) wire.Object {
		return wire.Object{
			"id": action.GetId(), "command": action.GetCommand(),
			"paramsJSON": wire.OrNull(action.GetParamsJson()), "enqueuedAtMs": millis(action.GetCreateTime()),
		}
	})}, nil
}

func ackActions(c *call, p *struct {
	IDs []wire.Text `json:"ids" rule:"required filled max=1024"`
}) (any, error) {
	response, err := c.nodeHost.AckActions(c.ctx, &approvaldv1.AckActionsRequest{Ids: wire.Strings(p.IDs)})
	if err != nil {
		return nil, err
	}
	return wire.Object{"nodeId": c.hello.GetDeviceId(), "ackedIds": p.IDs, "remainingCount": response.GetRemaining()}, nil
}
