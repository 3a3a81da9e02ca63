package nodes

import (
	"fmt"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// The values of the metadata key "node_code" that approvald gives when the node has given none.
const (
	codeUnavailable  = "UNAVAILABLE"
	codeNotConnected = "NOT_CONNECTED"
	codeDisconnected = "DISCONNECTED"
	codeTimeout      = "TIMEOUT"
)

var (
	errNotApproved = fault.New(fault.NodeUnavailable, "the node is unknown, or its surface has not been approved", "See `approvalctl nodes`.").
			OfNode(&pb.NodeRefusal{Cause: pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_NOT_APPROVED})
	errOffline = fault.New(fault.NodeUnavailable, "the node is not connected", "Start it, and try again.").With("node_code", codeNotConnected).
			OfNode(&pb.NodeRefusal{Cause: pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_OFFLINE})
	errBusy = fault.New(fault.LimitReached, fmt.Sprintf("the node already has %d commands to answer", maxOpenAttempts), "Wait for some to end.").
		With("limit", "open_invocations")
)

func notOffered(command string, cause pb.NodeRefusalCause, why, nextStep string) error {
	return fault.New(fault.NodeUnavailable, fmt.Sprintf("the node cannot be sent %s: %s", shown(command, maxLabelLength), why), nextStep).
		OfNode(&pb.NodeRefusal{Cause: cause, Command: command})
}

// failure keeps the node's own message, which may quote a command, out of what is logged.
func (o outcome) failure(command string) *fault.Error {
	code := shown(o.code, maxLabelLength)
	failure := fault.New(fault.NodeFailed, "the node answered "+code, "Its own log may say more.").With("node_message", sanitize.Prose(o.message))
	if o.unanswered {
		failure = fault.New(fault.NodeFailed, o.message, "The command may or may not have run. Look on the node before you ask again.")
	}
	refusal := &pb.NodeRefusal{Cause: pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_FAILED, Command: command, NodeCode: o.code, NodeMessage: o.message}
	if o == disconnected {
		refusal.Cause = pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_DISCONNECTED
	}
	return failure.With("node_code", code).OfNode(refusal)
}

var errUnreadable = outcome{code: "INVALID_RESULT", message: "the node's answer could not be read", unanswered: true}.failure("")
