package lifecycle

import (
	"cmp"
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/action"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// entryOverhead is what a journal entry takes beside its summary, in bytes.
const entryOverhead = 512

// Consume spends the caller's allow for exactly the action that was approved.
func (s *Service) Consume(ctx context.Context, caller *access.Caller, req *pb.ConsumeApprovalRequest) (*pb.ConsumeApprovalResponse, error) {
	a, err := action.Read(caller, req.Action)
	if err != nil {
		return nil, err
	}
	binding := a.Binding(s.Key)
	record, err := s.spend(ctx, caller, req.Id, func(r *approval.Record) (mismatch, _ error) {
		if r == nil || !r.Requester.Is(caller) {
			return nil, errNotFound
		}
		return cmp.Or(a.AttachmentMismatch(r.Presentation.Attachments), r.CheckBinding(binding), s.overruled(r, a.ForRules())), nil
	})
	if err != nil {
		return nil, err
	}
	return &pb.ConsumeApprovalResponse{Approval: record.Snapshot(caller, s.Links)}, nil
}

// useCheck looks at the record that a caller wants to use, which may be nil. A refusal is given at once,
// and a mismatch only if the allow could otherwise be used.
type useCheck func(*approval.Record) (mismatch, refusal error)

func (s *Service) spend(ctx context.Context, caller *access.Caller, id string, check useCheck) (record *approval.Record, err error) {
	// An expiry has to be stored in a change of its own, since the refusal would undo it.
	if s.pending.get(id) != nil {
		if _, err := s.current(ctx, id); err != nil {
			return nil, err
		}
	}
	err = s.Ledger.WriteFor(caller, func(tx *ledger.Tx) (err error) {
		if record, err = s.find(tx, id); err != nil {
			return err
		}
		use := approval.Use{By: cmp.Or(caller.TokenID, caller.DeviceID, caller.ClientID), Epoch: s.Epoch}
		if use.Mismatch, err = check(record); err != nil {
			return err
		}
		if record.Status != approval.Allowed {
			return approval.NotAllowed(record)
		}
		if record.Presentation.GetExec().GetNodeId() != "" { // A claim for a node does not repeat the action.
			use.Mismatch = cmp.Or(use.Mismatch, s.overruled(record, nil))
		}
		live, err := store.GrantsAreLive(tx, record.Outcome.GrantIDs)
		if err != nil {
			return err
		}
		use.GrantEnded = !live
		// The request has paid for the journal entry of its first use.
		if record.Consumed != 0 && !record.SingleUse() {
			if err := s.Limits.Charge(tx, entryOverhead+min(len(record.Summary()), summaryBytes)); err != nil {
				return err
			}
		}
		record, _, err = s.apply(tx, record, use)
		return err
	})
	return record, err
}
