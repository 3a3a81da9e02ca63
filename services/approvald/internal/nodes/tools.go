package nodes

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const (
	maxTools             = 128
	maxDescriptionLength = 1024
)

var toolName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`)

// PublishTools replaces the tools that a connection offers.
func (s *Service) PublishTools(caller *access.Caller, req *pb.PublishToolsRequest) (*pb.PublishToolsResponse, error) {
	var tools []*pb.NodeTool
	seen := map[string]bool{}
	for _, tool := range req.Tools {
		// These are sent back to the node as they are, so they cannot be cleaned.
		target := tool.McpServer + tool.McpTool
		if !toolName.MatchString(tool.Name) || len(target) > maxKeyBytes || sanitize.Escape(target) != target {
			return nil, fault.Invalid("a tool's name must match %s, and its MCP names must be short and printable", toolName)
		}
		if !seen[tool.Name] {
			seen[tool.Name], tools = true, append(tools, tool)
		}
	}
	response := &pb.PublishToolsResponse{}
	if err := s.withOwnLink(caller, func(l *link) error {
		tools = s.usableTools(l, tools)
		return nil
	}); err != nil {
		return nil, err
	}
	for _, tool := range tools[:min(len(tools), maxTools)] {
		tool.PluginId, tool.Description = shown(tool.PluginId, maxLabelLength), shown(tool.Description, maxDescriptionLength)
		response.Tools = append(response.Tools, tool)
	}
	defer s.publishChange(caller.DeviceID)
	return response, s.withOwnLink(caller, func(l *link) error {
		l.tools = response.Tools
		return nil
	})
}

// usableTools returns those of tools whose command the link can be sent. The caller holds s.mu.
func (s *Service) usableTools(l *link, tools []*pb.NodeTool) []*pb.NodeTool {
	commands := s.effective(l).Commands
	return slices.DeleteFunc(slices.Clone(tools), func(tool *pb.NodeTool) bool { return !slices.Contains(commands, tool.Command) })
}

// callableTools leaves out system.run, whose parameters could claim an approval that nobody has checked.
func (s *Service) callableTools() (tools []*pb.CallableTool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	publishers := map[string]int{}
	for id := range s.links {
		l := s.newest(id)
		if l == nil {
			continue
		}
		for _, tool := range s.usableTools(l, l.tools) {
			if tool.Command != commandRun && !reserved(tool.Command) {
				publishers[tool.Name]++
				tools = append(tools, &pb.CallableTool{Name: tool.Name, NodeId: id, Tool: tool})
			}
		}
	}
	for _, tool := range tools {
		if publishers[tool.Name] > 1 {
			// No published name has a dot, so no node can take this one.
			tool.Name += "." + tool.NodeId[:2*shortID]
		}
	}
	slices.SortFunc(tools, func(a, b *pb.CallableTool) int { return cmp.Compare(a.Name, b.Name) })
	return tools
}

// ListTools returns the tools of all connected nodes.
func (s *Service) ListTools() *pb.ListToolsResponse {
	tools, names := s.callableTools(), map[string]string{}
	for _, tool := range tools {
		if _, known := names[tool.NodeId]; !known {
			names[tool.NodeId] = Name(s.Ledger, tool.NodeId)
		}
		tool.NodeName = names[tool.NodeId]
	}
	return &pb.ListToolsResponse{Tools: tools}
}

// InvokeTool asks a reviewer, and calls the tool if that is allowed.
func (s *Service) InvokeTool(ctx context.Context, caller *access.Caller, req *pb.InvokeToolRequest) (*pb.InvokeToolResponse, error) {
	tools := s.callableTools()
	found := slices.IndexFunc(tools, func(tool *pb.CallableTool) bool { return tool.Name == req.Name })
	if found < 0 {
		return nil, fault.New(fault.NotFound, "no connected node publishes that tool", "List the tools, and use a name from there.")
	}
	nodeID, tool := tools[found].NodeId, tools[found].Tool
	if err := mayInvoke(caller, tool.Command); err != nil {
		return nil, err
	}
	// Formatting refuses repeated names and undoes needless escapes, so the reviewer reads what the node will.
	arguments := jsontext.Value(cmp.Or(req.ArgumentsJson, "{}"))
	if arguments.Format() != nil || arguments.Kind() != '{' {
		return nil, fault.Invalid("the arguments must be a JSON object that repeats no name")
	}
	inv := invocation{nodeID: nodeID, command: tool.Command, params: string(arguments)}
	detail := fmt.Sprintf("Node: %s\nCommand: %s", nodeID, tool.Command)
	if tool.Command == commandMCP && tool.McpServer != "" {
		detail += fmt.Sprintf("\nMCP server: %s\nMCP tool: %s", tool.McpServer, tool.McpTool)
		if err := inv.encode(object{"server": tool.McpServer, "tool": tool.McpTool, "arguments": arguments}); err != nil {
			return nil, err
		}
	}
	action := &pb.Action{AgentId: req.AgentId, SessionKey: req.SessionKey, Kind: &pb.Action_Plugin{Plugin: &pb.PluginAction{
		Title: "Call " + tool.Name, Description: fmt.Sprintf("On the node %.100s: %.300s", cmp.Or(Name(s.Ledger, nodeID), nodeID[:shortID]), tool.Description),
		Detail: detail, PluginId: fmt.Sprintf("%.128s", tool.PluginId), ToolName: tool.Name, ArgumentsJson: string(arguments),
	}}}
	approval, err := s.ask(ctx, caller, action, req.IdempotencyKey)
	if err != nil || approval.Status != pb.Status_STATUS_ALLOWED {
		return &pb.InvokeToolResponse{Approval: approval}, err
	}

	inv.prepare = func(ctx context.Context, _ *invocation) error {
		spent, err := s.Approvals.Consume(ctx, caller, &pb.ConsumeApprovalRequest{Id: approval.Id, Action: action})
		approval = spent.GetApproval()
		return err
	}
	inv.idempotencyKey, inv.sessionKey = approval.Id, req.SessionKey
	o, err := s.dispatch(ctx, caller, inv)
	return &pb.InvokeToolResponse{Approval: approval, OutputJson: o.payload}, err
}

// ask returns the settled approval of an action. Only a caller with a key can come back for it,
// so without one the question is withdrawn when the caller leaves.
func (s *Service) ask(ctx context.Context, caller *access.Caller, action *pb.Action, key string) (*pb.Approval, error) {
	request := &pb.RequestApprovalRequest{Action: action}
	if key != "" {
		digest := s.Key.Digest("tool call", caller.Requester().Key(), key)
		request.Id = "plugin:" + hex.EncodeToString(digest[:12])
	}
	opened, err := s.Approvals.Request(ctx, caller, request)
	if fault.ReasonOf(err) == fault.AlreadyExists {
		return nil, fault.New(fault.AlreadyExists, "that idempotency key belongs to another call", "Use a new key for each call.")
	} else if err != nil {
		return nil, err
	}
	settled, err := s.Approvals.Wait(ctx, caller, &pb.WaitApprovalRequest{Id: opened.Approval.Id})
	if ctx.Err() != nil && key == "" {
		// If this fails too, the deadline ends the question.
		_, _ = s.Approvals.Cancel(caller, &pb.CancelApprovalRequest{Id: opened.Approval.Id})
	}
	return settled.GetApproval(), err
}
