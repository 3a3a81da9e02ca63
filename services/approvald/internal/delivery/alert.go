package delivery

import (
	"slices"

	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Alert queues the outcome of a record that never had a card, for each chat that would have got one.
func (o *Outbox) Alert(tx *ledger.Tx, record *approval.Record) error {
	var queue []*delivery
	for _, channel := range slices.Compact(slices.Sorted(slices.Values(record.Channels))) {
		for _, chat := range o.chatsFor(record.Consent, channel) {
			notice := newDelivery(tx.Reading, record.ID, channel, chat)
			moveTo(notice, toAnnounce)
			queue = append(queue, notice)
		}
	}
	return o.save(tx, queue...)
}
