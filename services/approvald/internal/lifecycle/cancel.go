package lifecycle

import (
	"bytes"
	"cmp"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/action"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

func (s *Service) abortedBy(caller *access.Caller, note string) approval.Cancel {
	return approval.Cancel{Reason: pb.Reason_REASON_RUN_ABORTED, Note: note, Resolver: approval.ResolverFor(caller, s.Names)}
}

// Cancel withdraws a request, or its unused allow, for its requester or an admin.
func (s *Service) Cancel(caller *access.Caller, req *pb.CancelApprovalRequest) (*pb.CancelApprovalResponse, error) {
	note, _, err := action.Note(req.Note)
	if err != nil {
		return nil, err
	}
	response := &pb.CancelApprovalResponse{}
	return response, s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		record, err := latest(tx, req.Id, s.find)
		switch {
		case err != nil:
			return err
		case record != nil && (caller.IsAdmin() || record.Requester.Is(caller)):
		case record.Admits(caller, access.Read, s.Names):
			return fault.New(fault.Forbidden, "only its requester or an admin can cancel an approval", "Deny it instead.")
		default:
			return errNotFound
		}
		record, events, err := s.apply(tx, record, s.abortedBy(caller, note))
		if err != nil {
			return err
		}
		response.Applied, response.Approval = settledByCommand(record, events), record.Snapshot(caller, s.Links)
		return nil
	})
}

// CancelRun withdraws the caller's requests of one run or, for an admin, everyone's.
func (s *Service) CancelRun(caller *access.Caller, req *pb.CancelRunRequest) (*pb.CancelRunResponse, error) {
	if req.RunId == "" {
		return nil, fault.Invalid("run_id is required")
	}
	run, command := action.RunDigest(s.Key, req.RunId), s.abortedBy(caller, "")
	inRun := func(r *approval.Record) bool {
		return bytes.Equal(r.RunDigest, run) && (r.Requester.Is(caller) || caller.IsAdmin())
	}
	response := &pb.CancelRunResponse{}
	return response, s.Ledger.WriteFor(caller, func(tx *ledger.Tx) (err error) {
		pending := s.pending.inWrite(func(e *entry) bool { return inRun(e.record()) })
		if response.CancelledIds, err = s.applyAll(tx, pending, command); err != nil {
			return err
		}
		allowed, err := store.UsableOfRun(tx, run)
		return cmp.Or(err, s.withdraw(tx, allowed, inRun, command))
	})
}

var requesterRevoked = approval.Cancel{Reason: pb.Reason_REASON_RUN_ABORTED, Note: "The requester's credential was revoked."}

// EndRequester cancels what a revoked token or device has pending, withdraws its unused allows and drops its votes.
// That includes the requests of connections that had nothing but a revoked token to their name.
func (s *Service) EndRequester(tx *ledger.Tx, requester access.Requester) error {
	asked := func(r *approval.Record) bool { return r.Requester.Key() == requester.Key() }
	pending := s.pending.inWrite(func(e *entry) bool {
		return asked(e.record()) || e.connectionCredential != nil && e.connectionCredential.Revoked()
	})
	if _, err := s.applyAll(tx, pending, requesterRevoked); err != nil {
		return err
	}
	if err := s.Recount(tx, approval.Recount{Revoked: requester}); err != nil {
		return err
	}
	allowed, err := store.UsableOfRequester(tx, tx.Clock, requester)
	return cmp.Or(err, s.withdraw(tx, allowed, asked, requesterRevoked))
}

// withdraw ends those of some unused allows that keep accepts.
func (s *Service) withdraw(tx *ledger.Tx, ids []string, keep func(*approval.Record) bool, command approval.Cancel) error {
	for _, id := range ids {
		r, err := store.Approval(tx, id)
		if err != nil {
			return err
		}
		r.Requester.ConnectionID = s.volatile.get(id).connectionID
		if !keep(r) {
			continue
		}
		if _, _, err := s.apply(tx, r, command); err != nil {
			return err
		}
	}
	return nil
}
