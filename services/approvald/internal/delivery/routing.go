package delivery

import (
	"slices"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// chatsFor returns where in a channel a record may be shown: its reviewers' private chats, and the shared ones.
func (s *Service) chatsFor(consent access.Consent, channel string) []*pb.Chat {
	if !slices.Contains(consent.Channels, channel) {
		return nil
	}
	var chats []*pb.Chat
	add := func(ids []string, shared bool) {
		for _, id := range ids {
			if !hasChat(chats, id) {
				chats = append(chats, &pb.Chat{Id: id, Shared: shared})
			}
		}
	}
	for _, key := range consent.Reviewers {
		if name, ok := access.ReviewerOfKey(key); ok {
			add(s.Reviewers.Accounts(name, channel), false)
		}
	}
	add(s.Config().Channels[channel].Chats, true)
	return chats
}

func hasChat(chats []*pb.Chat, id string) bool {
	return slices.ContainsFunc(chats, func(chat *pb.Chat) bool { return chat.GetId() == id })
}

// Reaches reports whether one of the record's channels has a chat to ask in, and a worker, or had one just now.
func (s *Service) Reaches(record *approval.Record) bool {
	return slices.ContainsFunc(record.Channels, func(channel string) bool {
		return s.pool(channel).isRoute(s.now()) && len(s.chatsFor(record.Consent, channel)) > 0
	})
}

// Opened queues a card, and the route's reminder, for each chat. They wait for a worker if there is none.
func (s *Service) Opened(tx *ledger.Tx, record *approval.Record) error {
	var queue []*delivery
	for _, channel := range slices.Compact(slices.Sorted(slices.Values(record.Channels))) {
		for _, chat := range s.chatsFor(record.Consent, channel) {
			queue = append(queue, newDelivery(tx.Clock, record.ID, channel, chat))
			if at := tx.Clock.Add(record.RemindAfter); at > tx.Clock && at < record.Deadline {
				reminder := newDelivery(tx.Clock, record.ID, channel, chat)
				reminder.state, reminder.due = toRemind, at
				queue = append(queue, reminder)
			}
		}
	}
	return s.save(tx, queue...)
}

// Settled schedules the end of each of the record's cards, and drops what has not been sent.
func (s *Service) Settled(tx *ledger.Tx, record *approval.Record) error {
	open, err := ledger.All(tx, scanDelivery, selectDeliveries+`WHERE approval_id = ? AND (state = 'shown' OR due_at_ms > 0)`, record.ID)
	if err != nil {
		return err
	}
	for _, d := range open {
		switch {
		case d.state == shown:
			d.moveTo(toFinalize)
		case d.state == toPost && d.unconfirmed > 0:
			// A card may be in the chat. If its receipt still comes, it is finalized instead.
			d.moveTo(toAnnounce)
		default:
			d.moveTo(dropped)
		}
	}
	return s.save(tx, open...)
}
