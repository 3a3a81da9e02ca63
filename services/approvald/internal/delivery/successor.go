package delivery

import (
	"slices"
	"time"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

var _ lifecycle.CardEditor = (*Outbox)(nil)

// Replaced has the cards of a record name its successor. A card that cannot be edited is left as it is:
// the successor's own card follows it, and names the old one.
func (o *Outbox) Replaced(tx *ledger.Tx, id string) error {
	all, err := store.Deliveries(tx, id)
	if err != nil {
		return err
	}
	cards := slices.DeleteFunc(all, func(d *delivery) bool { return d.State != replaced && d.State != toFinalize })
	for _, card := range cards {
		if card.State == toFinalize && card.Attempts > 0 {
			// An edit without the successor is on its way, so another has to follow it.
			card.ID += "-successor"
		}
		moveTo(card, toFinalize)
		// Keeps back an attempt that was worded before this commit and has yet to begin.
		card.Due = tx.Clock.Add(time.Second)
	}
	return o.save(tx, cards...)
}
