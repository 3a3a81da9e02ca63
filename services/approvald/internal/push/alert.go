package push

import (
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Alert tells a record's reviewers that the built-in rule has denied it. The message does not outlast a restart.
func (s *Service) Alert(tx *ledger.Tx, record *approval.Record) error {
	blocked := *record
	blocked.Durable = false
	for _, sub := range s.all() {
		if s.mayReceive(sub, record) {
			// Nothing is left to settle, so nothing withdraws it.
			tx.OnCommit(func() { sub.queue.add(job{record: &blocked, pending: s.running}) })
		}
	}
	return nil
}
