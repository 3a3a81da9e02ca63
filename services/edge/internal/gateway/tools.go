package gateway

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

var toolMethods = map[string]method{
	"tools.catalog":   {role: roleOperator, scope: scopeRead, repeatable: true, handle: withParams(toolCatalog)},
	"tools.effective": {role: roleOperator, scope: scopeRead, repeatable: true, handle: withParams(effectiveTools)},
	"tools.invoke":    {role: roleOperator, scope: scopeWrite, handle: withParams(invokeTool)},
}

// groupTools appends each tool's entry to the group that place describes, in order of first appearance.
func groupTools(c *call, place func(*approvaldv1.CallableTool) (group, entry wire.Object)) ([]wire.Object, error) {
	response, err := c.nodes.ListTools(c.ctx, &approvaldv1.ListToolsRequest{})
	var groups []wire.Object
	byID := map[any]wire.Object{}
	for _, tool := range response.GetTools() {
		group, entry := place(tool)
		if byID[group["id"]] == nil {
			byID[group["id"]], groups = group, append(groups, group)
		}
		entry["id"], entry["label"], entry["pluginId"] = tool.GetName(), tool.GetTool().GetName(), tool.GetTool().GetPluginId()
		entry["description"], entry["source"] = tool.GetTool().GetDescription(), group["source"]
		entries, _ := byID[group["id"]]["tools"].([]wire.Object)
		byID[group["id"]]["tools"] = append(entries, entry)
	}
	return groups, err
}

func toolCatalog(c *call, p *struct {
	AgentID        wire.Text `json:"agentId"`
	IncludePlugins *bool     `json:"includePlugins"`
}) (any, error) {
	groups, err := groupTools(c, func(tool *approvaldv1.CallableTool) (group, entry wire.Object) {
		plugin := tool.GetTool().GetPluginId()
		return wire.Object{"id": "plugin:" + plugin, "label": plugin, "source": "plugin", "pluginId": plugin},
			wire.Object{"defaultProfiles": []string{"full"}}
	})
	if err != nil {
		return nil, err
	}
	if p.IncludePlugins != nil && !*p.IncludePlugins {
		groups = nil
	}
	return wire.Object{"agentId": cmp.Or(p.AgentID, defaultAgent), "profiles": []wire.Object{{"id": "full", "label": "Full"}}, "groups": groups}, nil
}

// effectiveTools gives every session the same tools, since each call is put to a reviewer.
func effectiveTools(c *call, p *struct {
	AgentID    wire.Text `json:"agentId"`
	SessionKey wire.Text `json:"sessionKey" rule:"required"`
}) (any, error) {
	groups, err := groupTools(c, func(callable *approvaldv1.CallableTool) (group, entry wire.Object) {
		tool := callable.GetTool()
		entry = wire.Object{"rawDescription": tool.GetDescription()}
		if tool.GetMcpServer() == "" {
			return wire.Object{"id": "plugin", "label": "Node tools", "source": "plugin"}, entry
		}
		entry["mcpServer"], entry["mcpToolName"] = tool.GetMcpServer(), tool.GetMcpTool()
		return wire.Object{"id": "mcp", "label": "MCP tools on nodes", "source": "mcp"}, entry
	})
	if err != nil {
		return nil, err
	}
	return wire.Object{"agentId": cmp.Or(p.AgentID, defaultAgent), "profile": "full", "groups": groups}, nil
}

type toolParams struct {
	Name                   wire.Text      `json:"name" rule:"required max=256"`
	Args                   jsontext.Value `json:"args"`
	SessionKey             wire.Text      `json:"sessionKey"`
	AgentID                wire.Text      `json:"agentId"`
	Confirm                *bool          `json:"confirm"`
	IdempotencyKey         wire.Text      `json:"idempotencyKey"`
	ConversationReadOrigin wire.Text      `json:"conversationReadOrigin" rule:"in=direct-operator"`
}

func (p *toolParams) refused(code, message string) wire.Object {
	return wire.Object{"ok": false, "toolName": p.Name, "error": wire.Object{"code": code, "message": message}}
}

// toolErrorCodes names the failures that are reported in the payload rather than as an error frame.
var toolErrorCodes = map[approvaldv1.ErrorReason]string{
	approvaldv1.ErrorReason_ERROR_REASON_NOT_FOUND:        "not_found",
	approvaldv1.ErrorReason_ERROR_REASON_ALREADY_CONSUMED: "forbidden",
	approvaldv1.ErrorReason_ERROR_REASON_ALLOW_LAPSED:     "forbidden",
	approvaldv1.ErrorReason_ERROR_REASON_EPOCH_ENDED:      "forbidden",
	approvaldv1.ErrorReason_ERROR_REASON_NODE_UNAVAILABLE: "unavailable",
	approvaldv1.ErrorReason_ERROR_REASON_NODE_FAILED:      "tool_error",
}

func invokeTool(c *call, p *toolParams) (any, error) {
	if p.Confirm != nil && !*p.Confirm {
		return probeTool(c, p)
	}
	response, err := c.nodes.InvokeTool(c.ctx, &approvaldv1.InvokeToolRequest{
		Name: string(p.Name), ArgumentsJson: jsonText(p.Args), AgentId: string(p.AgentID), SessionKey: string(p.SessionKey), IdempotencyKey: string(p.IdempotencyKey),
	})
	if code := toolErrorCodes[sdk.Reason(err)]; code != "" {
		return p.refused(code, clientError(err, false).Message), nil
	} else if err != nil {
		return nil, brokenOff(err)
	}
	approval := response.GetApproval()
	result := wire.Object{"ok": true, "toolName": p.Name, "source": "plugin", "output": jsonValue(response.GetOutputJson())}
	if approval.GetStatus() != approvaldv1.Status_STATUS_ALLOWED {
		result = p.refused("forbidden", (&sdk.RefusedError{Approval: approval}).Error())
		result["requiresApproval"] = true
	}
	result["approvalId"] = approval.GetId()
	return result, nil
}

// probeTool answers a caller that does not want anybody to be asked.
func probeTool(c *call, p *toolParams) (any, error) {
	response, err := c.nodes.ListTools(c.ctx, &approvaldv1.ListToolsRequest{})
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(response.GetTools(), func(tool *approvaldv1.CallableTool) bool { return tool.GetName() == string(p.Name) }) {
		return p.refused("not_found", "no connected node publishes that tool"), nil
	}
	result := p.refused("requires_approval", "the tool needs an approval; call again with confirm: true")
	result["requiresApproval"] = true
	return result, nil
}
