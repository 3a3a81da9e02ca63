package delivery

import (
	"time"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
)

var _ lifecycle.CardEditor = (*Service)(nil)

// Replaced has the cards of a record name its successor. A card that cannot be edited is left as it is:
// the successor's own card follows it, and names the old one.
func (s *Service) Replaced(tx *ledger.Tx, id string) error {
	cards, err := ledger.All(tx, scanDelivery, selectDeliveries+`WHERE approval_id = ? AND (state = 'replaced' OR state = 'finalize')`, id)
	if err != nil {
		return err
	}
	for _, card := range cards {
		if card.state == toFinalize && card.attempts > 0 {
			// An edit without the successor is on its way, so another has to follow it.
			card.id += "-successor"
		}
		card.moveTo(toFinalize)
		// Keeps back an attempt that was worded before this commit and has yet to begin.
		card.due = tx.Clock.Add(time.Second)
	}
	return s.save(tx, cards...)
}
