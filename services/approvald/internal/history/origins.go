package history

import (
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// NameGrants says in a snapshot who is behind the grants that allowed it. A grant is kept for as long as its uses are.
func (h *Reader) NameGrants(ctx context.Context, snapshot *pb.Approval) error {
	outcome := snapshot.GetOutcome()
	if outcome.GetReason() != pb.Reason_REASON_GRANT {
		return nil
	}
	for _, id := range outcome.GrantIds {
		grant, err := store.Grant(h.ledger.Reader(ctx), id)
		if err != nil {
			return err
		}
		if grant != nil {
			shown := grant.Shown
			outcome.Grants = append(outcome.Grants, &pb.GrantOrigin{Id: id, CreatedBy: shown.CreatedBy, CreateTime: shown.CreateTime, ApprovalId: shown.ApprovalId})
		}
	}
	return nil
}
