package gateway

import (
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

const mcpCommand = "mcp.tools.call.v1"

// obstacles has the codes of nodes' errors that approvald acts on.
var obstacles = map[string]approvaldv1.NodeObstacle{
	"NODE_NOT_READY":              approvaldv1.NodeObstacle_NODE_OBSTACLE_NOT_READY,
	"NODE_BACKGROUND_UNAVAILABLE": approvaldv1.NodeObstacle_NODE_OBSTACLE_BACKGROUND,
}

// runCodes has the protocol's code for each way in which a system.run is refused.
var runCodes = map[approvaldv1.NodeRefusalCause]string{
	approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_TEXT_DIFFERS:       "RAW_COMMAND_MISMATCH",
	approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_UNKNOWN_SOURCE:     "INVALID_APPROVAL_SOURCE",
	approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_CONFLICTING_SOURCE: "APPROVAL_SOURCE_MISMATCH",
	approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_NO_APPROVAL_NAMED:  "MISSING_RUN_ID",
	approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_UNKNOWN_APPROVAL:   "UNKNOWN_APPROVAL_ID",
	approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_NOT_ALLOWED:        "APPROVAL_REQUIRED",
	approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_ALLOW_LAPSED:       "APPROVAL_EXPIRED",
	approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_NO_NODE:            "APPROVAL_NODE_BINDING_MISSING",
	approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_OTHER_NODE:         "APPROVAL_NODE_MISMATCH",
	approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_OTHER_REQUESTER:    "APPROVAL_DEVICE_MISMATCH",
	approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_OTHER_CONNECTION:   "APPROVAL_CLIENT_MISMATCH",
	approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_OTHER_REQUEST:      "APPROVAL_REQUEST_MISMATCH",
	approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_NO_ENVIRONMENT:     "APPROVAL_ENV_BINDING_MISSING",
	approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_OTHER_ENVIRONMENT:  "APPROVAL_ENV_MISMATCH",
}

// commandReasons has the protocol's words for each way in which a node does not offer a command.
var commandReasons = map[approvaldv1.NodeRefusalCause]string{
	approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_COMMAND_NOT_ALLOWED:  "command not allowlisted",
	approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_NO_COMMANDS:          "node did not declare commands",
	approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_COMMAND_NOT_DECLARED: "command not declared by node",
}

// nodeError puts a refusal, which approvald has worded as message, into the protocol's form.
func nodeError(refusal *approvaldv1.NodeRefusal, message string) *wire.Error {
	cause, code := refusal.GetCause(), refusal.GetNodeCode()
	if cause == approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_DISCONNECTED && refusal.GetCommand() == mcpCommand {
		code = "MCP_SERVER_UNAVAILABLE"
	}
	fromNode := wire.Object{"code": code, "message": refusal.GetNodeMessage()}
	switch cause {
	case approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_NOT_APPROVED:
		return &wire.Error{Code: wire.CodeUnavailable, Message: message, Retryable: true, Details: wire.Object{"code": "PAIRING_CHANGED"}}
	case approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_OFFLINE:
		return unavailable(message, false).With(wire.Object{
			"code": "NOT_CONNECTED", "nodeError": wire.Object{"code": "NOT_CONNECTED", "message": "node not connected"}, "nodeCommandDispatched": false,
		})
	case approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_FAILED, approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_DISCONNECTED:
		return unavailable(code+": "+refusal.GetNodeMessage(), false).With(wire.Object{"nodeError": fromNode, "nodeCommandDispatched": true})
	case approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_QUEUED:
		return &wire.Error{Code: wire.CodeUnavailable, Message: message, Retryable: true, Details: wire.Object{
			"code": "QUEUED_UNTIL_FOREGROUND", "queuedActionId": refusal.GetActionId(), "nodeId": refusal.GetNodeId(),
			"command": refusal.GetCommand(), "nodeError": fromNode,
		}}
	default:
		return wire.Invalid("%s", message).With(invalidDetails(refusal))
	}
}

func invalidDetails(refusal *approvaldv1.NodeRefusal) wire.Object {
	details := wire.Object{}
	for name, value := range map[string]string{
		"code": runCodes[refusal.GetCause()], "runId": refusal.GetApprovalId(),
		"reason": commandReasons[refusal.GetCause()], "command": refusal.GetCommand(),
	} {
		if value != "" {
			details[name] = value
		}
	}
	return details
}
