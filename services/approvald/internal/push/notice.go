package push

import (
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Notify pushes a notice to its reviewers' devices. The message does not outlast a restart.
func (s *Service) Notify(tx *ledger.Tx, told *approval.Notice) (queued bool, _ error) {
	envelope := told.Envelope()
	for _, sub := range s.all() {
		if s.mayReceive(sub, envelope) {
			queued = true
			tx.OnCommit(func() { sub.queue.add(job{record: envelope, told: told.Shown, pending: s.running}) })
		}
	}
	return queued, nil
}
