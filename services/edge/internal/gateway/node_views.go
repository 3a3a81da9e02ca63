package gateway

import (
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

var nodeEventNames = []string{"node.pair.requested", "node.pair.resolved", "node.hostStats", "node.invoke.request", "node.invoke.cancel"}

func (s *socket) sendNodeEvent(event *approvaldv1.NodeEvent) {
	switch event := event.GetEvent().(type) {
	case *approvaldv1.NodeEvent_Requested:
		s.broadcast("node.pair.requested", surfaceRequestOf(event.Requested))
	case *approvaldv1.NodeEvent_Resolved:
		s.broadcast("node.pair.resolved", wire.Object{
			"requestId": event.Resolved.GetRequestId(), "nodeId": event.Resolved.GetNodeId(),
			"decision": words.Of(event.Resolved.GetDecision()), "ts": millis(event.Resolved.GetTime()),
		})
	case *approvaldv1.NodeEvent_Stats:
		s.broadcast("node.hostStats", wire.Object{"nodeId": event.Stats.GetNodeId(), "hostStats": hostStatsOf(event.Stats.GetHostStats())})
	case *approvaldv1.NodeEvent_Invoked:
		s.notify("node.invoke.request", invocationOf(event.Invoked))
	case *approvaldv1.NodeEvent_Cancelled:
		s.notify("node.invoke.cancel", wire.Object{"invokeId": event.Cancelled.GetId(), "nodeId": event.Cancelled.GetNodeId()})
	}
}

func invocationOf(inv *approvaldv1.NodeInvocation) wire.Object {
	view := wire.Object{
		"id": inv.GetId(), "nodeId": inv.GetNodeId(), "command": inv.GetCommand(), "paramsJSON": wire.OrNull(inv.GetParamsJson()),
		"timeoutMs": max(inv.GetTimeout().AsDuration().Milliseconds(), 1), "idempotencyKey": inv.GetIdempotencyKey(),
	}
	if inv.GetSessionKey() != "" {
		view["sessionKey"] = inv.GetSessionKey()
	}
	return view
}

// nodeIdentity is what every view of a node has.
type nodeIdentity struct {
	NodeID       string          `json:"nodeId"`
	DisplayName  string          `json:"displayName,omitzero"`
	Platform     string          `json:"platform"`
	DeviceFamily string          `json:"deviceFamily,omitzero"`
	Version      string          `json:"version"`
	ClientID     string          `json:"clientId"`
	ClientMode   string          `json:"clientMode"`
	RemoteIP     string          `json:"remoteIp,omitzero"`
	Caps         []string        `json:"caps"`
	Commands     []string        `json:"commands"`
	Permissions  map[string]bool `json:"permissions,omitempty"`
}

type describedNode interface {
	GetDescription() *approvaldv1.DeviceDescription
	GetVersion() string
	GetRemoteIp() string
}

func nodeIdentityOf(id, name string, node describedNode, surface *approvaldv1.Surface) nodeIdentity {
	described := node.GetDescription()
	return nodeIdentity{
		NodeID: id, DisplayName: name, Platform: described.GetPlatform(), DeviceFamily: described.GetDeviceFamily(),
		Version: node.GetVersion(), ClientID: described.GetClientId(), ClientMode: described.GetClientMode(), RemoteIP: node.GetRemoteIp(),
		Caps: surface.GetCaps(), Commands: surface.GetCommands(), Permissions: surface.GetPermissions(),
	}
}

type surfaceRequest struct {
	RequestID string `json:"requestId"`
	nodeIdentity
	RequiredApproveScopes []string `json:"requiredApproveScopes"`
	Ts                    int64    `json:"ts"`
}

func surfaceRequestOf(request *approvaldv1.SurfaceRequest) *surfaceRequest {
	return &surfaceRequest{
		RequestID:             request.GetId(),
		nodeIdentity:          nodeIdentityOf(request.GetNodeId(), request.GetDescription().GetDisplayName(), request, request.GetSurface()),
		RequiredApproveScopes: request.GetRequiredScopes(), Ts: millis(request.GetCreateTime()),
	}
}

type pairedNode struct {
	nodeIdentity
	CreatedAtMs  int64 `json:"createdAtMs"`
	ApprovedAtMs int64 `json:"approvedAtMs"`
	LastSeenAtMs int64 `json:"lastSeenAtMs,omitzero"`
}

func pairedNodeOf(node *approvaldv1.Node) *pairedNode {
	return &pairedNode{
		nodeIdentity: nodeIdentityOf(node.GetId(), node.GetName(), node, node.GetApproved()),
		CreatedAtMs:  millis(node.GetCreateTime()), ApprovedAtMs: millis(node.GetApproveTime()), LastSeenAtMs: millis(node.GetLastSeenTime()),
	}
}

type nodeView struct {
	Ts int64 `json:"ts,omitzero"`
	nodeIdentity
	Paired                  bool       `json:"paired"`
	Connected               bool       `json:"connected"`
	ConnectedAtMs           int64      `json:"connectedAtMs,omitzero"`
	LastSeenAtMs            int64      `json:"lastSeenAtMs,omitzero"`
	ApprovedAtMs            int64      `json:"approvedAtMs"`
	PathEnv                 string     `json:"pathEnv,omitzero"`
	NodePluginTools         []nodeTool `json:"nodePluginTools"`
	HostStats               *hostStats `json:"hostStats,omitzero"`
	ApprovalState           string     `json:"approvalState"`
	PendingRequestID        string     `json:"pendingRequestId,omitzero"`
	PendingDeclaredCaps     []string   `json:"pendingDeclaredCaps,omitzero"`
	PendingDeclaredCommands []string   `json:"pendingDeclaredCommands,omitzero"`
}

func nodeOf(node *approvaldv1.Node) *nodeView {
	view := &nodeView{
		nodeIdentity: nodeIdentityOf(node.GetId(), node.GetName(), node, node.GetSurface()),
		Paired:       true, Connected: node.GetConnected(), ConnectedAtMs: millis(node.GetConnectTime()),
		LastSeenAtMs: millis(node.GetLastSeenTime()), ApprovedAtMs: max(millis(node.GetApproveTime()), millis(node.GetCreateTime())),
		PathEnv: node.GetPathEnv(), NodePluginTools: convertAll(node.GetTools(), nodeToolOf), HostStats: hostStatsOf(node.GetHostStats()),
		ApprovalState: words.Of(node.GetState()),
	}
	if pending := node.GetPending(); pending != nil {
		view.PendingRequestID = pending.GetId()
		view.PendingDeclaredCaps = append([]string{}, pending.GetSurface().GetCaps()...)
		view.PendingDeclaredCommands = append([]string{}, pending.GetSurface().GetCommands()...)
	}
	return view
}

// nodeTool is also what a node publishes.
type nodeTool struct {
	PluginID    wire.Text   `json:"pluginId" rule:"required"`
	Name        wire.Text   `json:"name" rule:"required"`
	Description wire.Text   `json:"description" rule:"required"`
	Command     wire.Text   `json:"command,omitzero"`
	Parameters  wire.Object `json:"parameters,omitzero"`
	MCP         mcpTool     `json:"mcp,omitzero"`
}

type mcpTool struct {
	Server wire.Text `json:"server"`
	Tool   wire.Text `json:"tool"`
}

func nodeToolOf(tool *approvaldv1.NodeTool) nodeTool {
	view := nodeTool{
		PluginID: wire.Text(tool.GetPluginId()), Name: wire.Text(tool.GetName()), Description: wire.Text(tool.GetDescription()),
		Command: wire.Text(tool.GetCommand()), MCP: mcpTool{wire.Text(tool.GetMcpServer()), wire.Text(tool.GetMcpTool())},
	}
	if tool.GetParameters() != nil {
		view.Parameters = tool.GetParameters().AsMap()
	}
	return view
}

type hostStats struct {
	CPUCount           int32     `json:"cpuCount"`
	MemoryTotalBytes   int64     `json:"memoryTotalBytes"`
	MemoryFreeBytes    int64     `json:"memoryFreeBytes"`
	LoadAverage        []float64 `json:"loadAverage,omitempty"`
	DiskTotalBytes     *int64    `json:"diskTotalBytes,omitzero"`
	DiskAvailableBytes *int64    `json:"diskAvailableBytes,omitzero"`
	UpdatedAtMs        int64     `json:"updatedAtMs"`
}

func hostStatsOf(stats *approvaldv1.HostStats) *hostStats {
	if stats == nil {
		return nil
	}
	return &hostStats{
		CPUCount: stats.CpuCount, MemoryTotalBytes: stats.MemoryTotalBytes, MemoryFreeBytes: stats.MemoryFreeBytes, LoadAverage: stats.LoadAverage,
		DiskTotalBytes: stats.DiskTotalBytes, DiskAvailableBytes: stats.DiskAvailableBytes, UpdatedAtMs: millis(stats.UpdateTime),
	}
}

func workItemOf(item *approvaldv1.WorkItem) wire.Object {
	view := wire.Object{"id": item.GetId(), "type": item.GetType(), "priority": item.GetPriority(), "createdAtMs": millis(item.GetCreateTime()), "expiresAtMs": nil}
	if item.GetExpireTime() != nil {
		view["expiresAtMs"] = millis(item.GetExpireTime())
	}
	return view
}
