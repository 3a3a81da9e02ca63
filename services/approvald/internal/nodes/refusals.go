package nodes

import (
	"fmt"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// The codes of gateway errors.
const (
	codeInvalid     = "INVALID_REQUEST"
	codeUnavailable = "UNAVAILABLE"
)

// The codes of node errors that mean something here.
const (
	codeNotReady     = "NODE_NOT_READY"
	codeBackground   = "NODE_BACKGROUND_UNAVAILABLE"
	codeNotConnected = "NOT_CONNECTED"
	codeDisconnected = "DISCONNECTED"
	codeTimeout      = "TIMEOUT"
)

type object = map[string]any

// forGateway returns a copy of refusal that also says how gateway clients are told of it.
func forGateway(refusal *fault.Error, told *pb.GatewayError, details object) *fault.Error {
	if told.Message == "" {
		told.Message = refusal.Message
	}
	// The details are literals of this package, and strings that a proto has carried.
	told.Details, _ = structpb.NewStruct(details)
	with := *refusal
	with.Detail = told
	return &with
}

func invalid(refusal *fault.Error, details object) *fault.Error {
	return forGateway(refusal, &pb.GatewayError{Code: codeInvalid}, details)
}

var (
	errNotApproved = forGateway(
		fault.New(fault.NodeUnavailable, "the node is unknown, or its surface has not been approved", "See `approvalctl nodes`."),
		&pb.GatewayError{Code: codeUnavailable, Retryable: true}, object{"code": "PAIRING_CHANGED"})
	errOffline = forGateway(
		fault.New(fault.NodeUnavailable, "the node is not connected", "Start it, and try again.").With("node_code", codeNotConnected),
		&pb.GatewayError{Code: codeUnavailable},
		object{"code": codeNotConnected, "nodeError": object{"code": codeNotConnected, "message": "node not connected"}, "nodeCommandDispatched": false})
	errBusy = fault.New(fault.LimitReached, fmt.Sprintf("the node already has %d commands to answer", maxOpenAttempts), "Wait for some to end.").
		With("limit", "open_invocations")
)

func notOffered(command, reason, nextStep string) error {
	return invalid(fault.New(fault.NodeUnavailable, fmt.Sprintf("the node cannot be sent %s: %s", shown(command, maxLabelLength), reason), nextStep),
		object{"command": command, "reason": reason})
}

func (o outcome) nodeError() object { return object{"code": o.code, "message": o.message} }

// failure keeps the node's own message, which may quote a command, out of what is logged.
func (o outcome) failure() *fault.Error {
	message, nextStep := "the node answered "+shown(o.code, maxLabelLength), "Its own log may say more."
	if o.unanswered {
		message, nextStep = o.message, "The command may or may not have run. Look on the node before you ask again."
	}
	failure := fault.New(fault.NodeFailed, message, nextStep).With("node_code", shown(o.code, maxLabelLength))
	if !o.unanswered {
		failure = failure.With("node_message", sanitize.Prose(o.message))
	}
	return forGateway(failure, &pb.GatewayError{Code: codeUnavailable, Message: o.code + ": " + o.message},
		object{"nodeError": o.nodeError(), "nodeCommandDispatched": true})
}
