package delivery

import (
	"slices"

	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

var _ lifecycle.Follower = (*Outbox)(nil)

// Revised has the record's cards show its votes. One that is being sent or edited catches up once that is reported.
func (o *Outbox) Revised(tx *ledger.Tx, record *approval.Record) error {
	all, err := store.Deliveries(tx, record.ID)
	if err != nil {
		return err
	}
	cards := slices.DeleteFunc(all, func(d *delivery) bool { return d.State != shown })
	for _, card := range cards {
		moveTo(card, toUpdate)
	}
	return o.save(tx, cards...)
}

// Escalated queues a card for each chat that the record did not go to before.
func (o *Outbox) Escalated(tx *ledger.Tx, record *approval.Record, before access.Consent) error {
	var queue []*delivery
	for _, channel := range slices.Compact(slices.Sorted(slices.Values(record.Channels))) {
		asked := o.chatsFor(before, channel)
		for _, chat := range o.chatsFor(record.Consent, channel) {
			if !hasChat(asked, chat.GetId()) {
				queue = append(queue, newDelivery(tx.Reading, record.ID, channel, chat))
			}
		}
	}
	return o.save(tx, queue...)
}

// catchUp gives a card that has just been sent or edited its next step, if the approval has moved on meanwhile.
func (o *Outbox) catchUp(tx *ledger.Tx, card *delivery) error {
	pending, revision, err := store.ApprovalProgress(tx, card.ApprovalID)
	switch {
	case err != nil:
		return err
	case !pending:
		moveTo(card, toFinalize)
	case revision > card.Revision:
		moveTo(card, toUpdate)
	default:
		moveTo(card, shown)
	}
	return o.save(tx, card)
}

// skipUpdate leaves a card as it is, for a worker that cannot edit it.
func (o *Outbox) skipUpdate(seen *delivery) error {
	return o.Ledger.Write(func(tx *ledger.Tx) error {
		d, err := store.DeliveryByID(tx, seen.Channel, seen.ID)
		if d == nil || d.State != toUpdate {
			return err
		}
		moveTo(d, shown)
		return o.save(tx, d)
	})
}
