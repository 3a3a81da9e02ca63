package history

import (
	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// findOwn is find for an agent token. The index is by agent id, which tokens may share, so another token's records are
// left out here already: a page token would tell of them.
func (h *Reader) findOwn(q ledger.Querier, caller *access.Caller, req *pb.ListHistoryRequest, limit int) (own []position, _ error) {
	if req.AgentId != "" && req.AgentId != caller.AgentID {
		return nil, nil
	}
	req = proto.CloneOf(req)
	req.AgentId = caller.AgentID
	step := max(limit, stepSize)
	for {
		found, err := h.find(q, caller, req, step)
		if err != nil {
			return nil, err
		}
		for _, at := range found {
			record, err := store.Approval(q, at.id)
			if err != nil {
				return nil, err
			}
			if record != nil && record.AskedBy(caller) {
				own = append(own, at)
			}
			if len(own) == limit {
				return own, nil
			}
		}
		if len(found) < step {
			return own, nil
		}
		req.PageToken = found[step-1].token()
	}
}

// byViewer reports whether the index of viewers has to narrow what a caller is shown.
func byViewer(caller *access.Caller) bool {
	return !caller.SeesEverything() && caller.Role != access.Agent
}
