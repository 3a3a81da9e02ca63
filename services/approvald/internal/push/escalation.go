package push

import (
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Revised sends nothing: a vote is no reason to ring everybody's phone again.
func (s *Service) Revised(*ledger.Tx, *approval.Record) error { return nil }

// Escalated pushes a record to the devices that could not review it before.
func (s *Service) Escalated(tx *ledger.Tx, record *approval.Record, before access.Consent) error {
	for _, sub := range s.candidates(record) {
		if before.Admits(sub.viewer, access.Read, s.Names) {
			continue
		}
		if err := s.notify(tx, sub, job{record: record}); err != nil {
			return err
		}
	}
	return nil
}
