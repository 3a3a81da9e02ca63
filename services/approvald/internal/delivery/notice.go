package delivery

import (
	"slices"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/cards"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Notify queues a notice for each chat that would get a card. It waits for a worker if there is none.
func (o *Outbox) Notify(tx *ledger.Tx, notice *approval.Notice) (bool, error) {
	var queue []*delivery
	for _, channel := range slices.Compact(slices.Sorted(slices.Values(notice.Channels))) {
		for _, chat := range o.chatsFor(notice.Consent, channel) {
			d := newDelivery(tx.Reading, "", channel, chat)
			d.State, d.Notice, d.NoticeReviewers, d.NoticeDeadline = toNotify, notice.Shown, notice.Reviewers, notice.Deadline
			queue = append(queue, d)
		}
	}
	return len(queue) > 0, o.save(tx, queue...)
}

// beginNotice is beginAttempt for a notice.
func (o *Outbox) beginNotice(w *worker, seen *delivery) (*pb.Task, error) {
	task := &pb.Task{DeliveryId: seen.ID, Step: stepOf(seen), Chat: chatOf(seen), Card: cards.Notice(seen.Notice, w.language)}
	return o.countAttempt(seen, task, access.Consent{Reviewers: seen.NoticeReviewers, Channels: []string{seen.Channel}})
}

// unwanted reports whether a message's reviewer or chat has been removed since it was queued, or it is a stale notice.
func (o *Outbox) unwanted(tx *ledger.Tx, d *delivery, consent access.Consent) bool {
	if d.State == toNotify && tx.Clock >= d.NoticeDeadline {
		return true
	}
	isNew := d.State == toPost || d.State == toRemind || d.State == toNotify
	return isNew && !hasChat(o.chatsFor(consent, d.Channel), d.Chat)
}
