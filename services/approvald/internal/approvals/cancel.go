package approvals

import (
	"unicode/utf8"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

func (s *Service) aborted(caller *access.Caller) verdict {
	return verdict{status: statusCancelled, reason: pb.Reason_REASON_RUN_ABORTED, resolver: s.resolverFor(caller)}
}

// withdraw marks unused allows at once, for a consume later in the same commit, and again after it,
// for an allow earlier in that commit. A mark that outlives a failed commit only refuses.
func withdraw(tx *ledger.Tx, mark func()) {
	mark()
	tx.OnCommit(mark)
}

// Cancel withdraws a request for its requester or an admin.
func (s *Service) Cancel(caller *access.Caller, req *pb.CancelApprovalRequest) (*pb.CancelApprovalResponse, error) {
	if utf8.RuneCountInString(req.Note) > maxNoteLength {
		return nil, fault.Oversized("note", maxNoteLength, "characters")
	}
	v := s.aborted(caller)
	v.note, _ = sanitize.Note(req.Note)
	response := &pb.CancelApprovalResponse{}
	return response, s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		record, e, err := s.findLatest(tx, req.Id)
		switch {
		case err != nil:
			return err
		case record != nil && (caller.IsAdmin() || record.Requester.Is(caller)):
		case s.Admits(caller, record, access.Read):
			return fault.New(fault.Forbidden, "only its requester or an admin can cancel an approval", "Deny it instead.")
		default:
			return errNotFound
		}
		if e != nil {
			if record, response.Applied, err = s.settle(tx, e, v); err != nil {
				return err
			}
		}
		withdraw(tx, func() {
			if left := s.remnants.get(record.ID); left != nil {
				left.withdrawn = true
			}
		})
		response.Approval = s.Snapshot(record, caller)
		return nil
	})
}

// CancelRun withdraws the caller's requests of one run or, for an admin, everyone's.
func (s *Service) CancelRun(caller *access.Caller, req *pb.CancelRunRequest) (*pb.CancelRunResponse, error) {
	if req.RunId == "" {
		return nil, fault.Invalid("run_id is required")
	}
	requester := caller.Requester().Key()
	inRun := func(b *bound) bool { return b.runID == req.RunId && (b.requester == requester || caller.IsAdmin()) }
	response := &pb.CancelRunResponse{}
	return response, s.Ledger.WriteFor(caller, func(tx *ledger.Tx) (err error) {
		withdraw(tx, func() {
			s.remnants.sweep(func(left *remnant) (drop bool) {
				left.withdrawn = left.withdrawn || inRun(&left.bound)
				return false
			})
		})
		response.CancelledIds, err = s.settleAll(tx, s.pending.matching(func(e *entry) bool { return inRun(&e.bound) }), s.aborted(caller))
		return err
	})
}
