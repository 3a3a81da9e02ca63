package delivery

import (
	"slices"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// chatsFor returns where in a channel a record may be shown: its reviewers' private chats, and the shared ones.
func (o *Outbox) chatsFor(consent access.Consent, channel string) []*pb.Chat {
	if !slices.Contains(consent.Channels, channel) {
		return nil
	}
	var chats []*pb.Chat
	seen := map[string]bool{}
	add := func(ids []string, shared bool) {
		for _, id := range ids {
			if !seen[id] {
				seen[id] = true
				chats = append(chats, &pb.Chat{Id: id, Shared: shared})
			}
		}
	}
	for name := range consent.Listed(o.Reviewers.Members) {
		add(o.Reviewers.Accounts(name, channel), false)
	}
	add(o.Config().Channels[channel].Chats, true)
	return chats
}

func hasChat(chats []*pb.Chat, id string) bool {
	return slices.ContainsFunc(chats, func(chat *pb.Chat) bool { return chat.GetId() == id })
}

// Reaches reports whether one of the record's channels has a chat to ask in, and a worker, or had one just now.
func (o *Outbox) Reaches(record *approval.Record) bool {
	return slices.ContainsFunc(record.Channels, func(channel string) bool {
		return o.pool(channel).isRoute(o.now()) && len(o.chatsFor(record.Consent, channel)) > 0
	})
}

// Opened queues a card, and the route's reminder, for each chat. They wait for a worker if there is none.
func (o *Outbox) Opened(tx *ledger.Tx, record *approval.Record) error {
	var queue []*delivery
	for _, channel := range slices.Compact(slices.Sorted(slices.Values(record.Channels))) {
		for _, chat := range o.chatsFor(record.Consent, channel) {
			queue = append(queue, newDelivery(tx.Reading, record.ID, channel, chat))
			if at := tx.Clock.Add(record.RemindAfter); at > tx.Clock && at < record.Deadline {
				reminder := newDelivery(tx.Reading, record.ID, channel, chat)
				reminder.State, reminder.Due = toRemind, at
				queue = append(queue, reminder)
			}
		}
	}
	return o.save(tx, queue...)
}

// Settled schedules the end of each of the record's cards, and drops what has not been sent.
func (o *Outbox) Settled(tx *ledger.Tx, record *approval.Record) error {
	// Never routed to a chat. One that a reload has taken out of its chats has an empty list instead.
	if record.Channels == nil {
		return nil
	}
	all, err := store.Deliveries(tx, record.ID)
	if err != nil {
		return err
	}
	open := slices.DeleteFunc(all, func(d *delivery) bool { return d.State != shown && d.Due == 0 })
	for _, d := range open {
		switch {
		case d.State == shown, d.State == toUpdate:
			moveTo(d, toFinalize)
		case d.State == toPost && d.Unconfirmed > 0:
			// A card may be in the chat. If its receipt still comes, it is finalized instead.
			moveTo(d, toAnnounce)
		default:
			moveTo(d, dropped)
		}
	}
	return o.save(tx, open...)
}
