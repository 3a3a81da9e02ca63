package deliveries

import "github.com/approvald/approvald/services/approvald/internal/ledger"

// Rewind follows a clock that has been set back, for which messages would otherwise wait until it had caught up.
func (s *Service) Rewind(tx *ledger.Tx, by ledger.Millis) error {
	tx.OnCommit(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, pool := range s.pools {
			pool.rewind(by)
		}
	})
	// A step is due as of its delivery's creation, so that moves too.
	_, err := tx.Exec(`UPDATE operator_approval_deliveries
		SET created_at_ms = max(created_at_ms - ?1, 1), due_at_ms = iif(due_at_ms > 0, max(due_at_ms - ?1, 1), 0)
		WHERE due_at_ms > 0 OR state = 'shown' OR created_at_ms > ?2`, by, tx.Now)
	return err
}

func (p *workerPool) rewind(by ledger.Millis) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for chat, held := range p.leases {
		held.until -= by
		p.leases[chat] = held
	}
	for chat := range p.pauses {
		p.pauses[chat] -= by
	}
	p.seen, p.stored = p.seen-by, p.stored-by
	p.wakeActive()
}
