package fault

import pb "github.com/approvald/approvald/proto/approvald/v1"

// OfNode returns a copy that says more exactly why a command did not reach a node, or failed there.
func (e *Error) OfNode(refusal *pb.NodeRefusal) *Error {
	with := *e
	with.Detail = refusal
	return &with
}
