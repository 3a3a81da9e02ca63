package gateway

import (
	"errors"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

const (
	unreachable      = "approvald is unavailable"
	outageRetryDelay = 1000 // Milliseconds.
)

// paramNames gives the protocol's name for each field with a limit that approvald calls something else.
var paramNames = map[string]string{
	"warning": "warningText", "argv": "commandArgv", "system_run_plan": "systemRunPlan", "node_id": "nodeId",
	"session_key": "sessionKey", "agent_id": "agentId", "plugin_id": "pluginId", "tool_name": "toolName",
	"reviewer_device_ids": "approvalReviewerDeviceIds",
}

func unavailable(message string, retryable bool) *wire.Error {
	fault := &wire.Error{Code: wire.CodeUnavailable, Message: message, Retryable: retryable}
	if retryable {
		fault.RetryAfterMs = outageRetryDelay
	}
	return fault
}

// clientError turns a handler's error into what the client is sent.
func clientError(err error, repeatable bool) *wire.Error {
	if fault, ok := errors.AsType[*wire.Error](err); ok {
		return fault
	}
	st := status.Convert(err)
	for _, detail := range st.Details() {
		if refusal, ok := detail.(*approvaldv1.NodeRefusal); ok {
			return nodeError(refusal, st.Message())
		}
	}
	if scope := sdk.Detail(err, "missing_scope"); scope != "" {
		return wire.MissingScope(scope)
	}
	message := st.Message()
	if field := sdk.Detail(err, "limit"); paramNames[field] != "" {
		message = strings.Replace(message, field, paramNames[field], 1)
	}
	if step := sdk.Detail(err, "next_step"); step != "" {
		message = strings.TrimSuffix(message, ".") + ". " + step
	}
	switch sdk.Reason(err) {
	case approvaldv1.ErrorReason_ERROR_REASON_UNSPECIFIED:
		if st.Code() == codes.ResourceExhausted {
			return wire.Invalid("the message is larger than approvald accepts")
		}
		return unavailable(unreachable, repeatable)
	case approvaldv1.ErrorReason_ERROR_REASON_UNAUTHENTICATED:
		// approvald has forgotten this connection. Clients stop reconnecting on an authentication error.
		return unavailable(unreachable, true)
	case approvaldv1.ErrorReason_ERROR_REASON_LIMIT_REACHED:
		return unavailable(message, true)
	case approvaldv1.ErrorReason_ERROR_REASON_SHUTTING_DOWN, approvaldv1.ErrorReason_ERROR_REASON_STORAGE,
		approvaldv1.ErrorReason_ERROR_REASON_RESYNC, approvaldv1.ErrorReason_ERROR_REASON_INTERNAL:
		return unavailable(message, repeatable)
	default:
		return wire.Invalid("%s", message)
	}
}

// hidden replaces the errors for a record that is missing, or that the caller may not see, with notFound.
func hidden(err error, notFound *wire.Error) error {
	switch sdk.Reason(err) {
	case approvaldv1.ErrorReason_ERROR_REASON_NOT_FOUND, approvaldv1.ErrorReason_ERROR_REASON_FORBIDDEN,
		approvaldv1.ErrorReason_ERROR_REASON_NOT_A_REVIEWER, approvaldv1.ErrorReason_ERROR_REASON_INVALID_ID:
		return notFound
	default:
		return err
	}
}
