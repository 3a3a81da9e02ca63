package lifecycle

import (
	"cmp"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

var jobEnded = approval.Cancel{Reason: pb.Reason_REASON_RUN_ABORTED, Note: "The job was changed or removed."}

// EndJob cancels what a version of a job has pending, and withdraws its unused allows.
func (s *Service) EndJob(tx *ledger.Tx, job access.Requester) error {
	asked := func(r *approval.Record) bool { return r.Requester.TokenID == job.TokenID }
	if _, err := s.applyAll(tx, s.pending.inWrite(func(e *entry) bool { return asked(e.record()) }), jobEnded); err != nil {
		return err
	}
	allowed, err := store.UsableOfRequester(tx, tx.Clock, job)
	return cmp.Or(err, s.withdraw(tx, allowed, asked, jobEnded))
}
