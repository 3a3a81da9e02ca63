package store

import (
	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// DeliveryState is how far a delivery has come. The delivery package names the states.
type DeliveryState string

// Delivery is one card, reminder or notice in one chat.
type Delivery struct {
	ID, ApprovalID, Channel, Chat string
	// Partial says that the card left out some of its request.
	Shared, Partial bool
	State           DeliveryState
	// Due is zero in a state that has no step. Queued is the delivery's place among those of its chat.
	Due, Queued            timestamp.Due
	Created, Sent, Updated timestamp.Millis
	// Unconfirmed counts the attempts to post that may have reached the chat although no receipt came back.
	Attempts, Unconfirmed int
	Locator, MessageKey   string
	// Revision is that of the approval when the card was last worded.
	Revision uint32
	// A delivery without an ApprovalID carries a Notice, for those reviewers and until that deadline.
	Notice          *pb.Notice
	NoticeReviewers []string
	NoticeDeadline  timestamp.Due

	account string
}

var deliveryColumns = columnsOf(func(d *Delivery) []column {
	return []column{
		{"delivery_id", &d.ID}, {"approval_id", reference{&d.ApprovalID}}, {"channel", &d.Channel}, {"account", &d.account}, {"route", &d.Chat},
		{"shared", &d.Shared}, {"state", &d.State}, {"due_at_ms", &d.Due}, {"queued_ms", &d.Queued},
		{"attempts", &d.Attempts}, {"unconfirmed", &d.Unconfirmed}, {"locator_json", &d.Locator}, {"message_key", &d.MessageKey}, {"partial", &d.Partial},
		{"created_at_ms", &d.Created}, {"sent_at_ms", &d.Sent}, {"updated_at_ms", &d.Updated}, {"revision", &d.Revision},
		{"notice_json", optionalMessage(&d.Notice)}, {"notice_reviewers_json", ledger.JSON(&d.NoticeReviewers)}, {"notice_deadline_ms", &d.NoticeDeadline},
	}
})

var (
	selectDeliveries = deliveryColumns.from("operator_approval_deliveries")
	upsertDelivery   = deliveryColumns.upsert("operator_approval_deliveries", "delivery_id")
	// Skips from chat to chat through the index, so that its cost does not grow with the backlog.
	selectNextDeliveries = `WITH RECURSIVE chats (chat) AS (
			SELECT min(route) FROM operator_approval_deliveries WHERE channel = ?1 AND due_at_ms > 0
			UNION ALL
			SELECT (SELECT min(route) FROM operator_approval_deliveries WHERE channel = ?1 AND due_at_ms > 0 AND route > chat)
			FROM chats WHERE chat IS NOT NULL)
		` + selectDeliveries + `WHERE sequence IN (
			SELECT (SELECT sequence FROM operator_approval_deliveries WHERE channel = ?1 AND due_at_ms > 0 AND route = chat
				AND (NOT ?2 OR state = 'finalize' OR state = 'announce') ORDER BY due_at_ms, sequence LIMIT 1) FROM chats)
		ORDER BY due_at_ms, sequence`
)

// SaveDelivery inserts or updates a delivery. Its progress is bookkeeping, which the journal leaves out.
func SaveDelivery(tx *ledger.Tx, d *Delivery) error {
	_, d.account = config.SplitChannel(d.Channel)
	d.Updated = tx.Now
	_, err := tx.Exec(upsertDelivery, deliveryColumns.values(d)...)
	return err
}

// DeliveryByID returns nil if the channel has no such delivery.
func DeliveryByID(q ledger.Querier, channel, id string) (*Delivery, error) {
	return deliveryColumns.one(q, selectDeliveries+`WHERE delivery_id = ?1 AND channel = ?2`, id, channel)
}

// DeliveryByMessage returns a message's first delivery, which is its card and not a follow-up, or nil.
func DeliveryByMessage(q ledger.Querier, channel, key string) (*Delivery, error) {
	return deliveryColumns.one(q, selectDeliveries+`WHERE channel = ?1 AND message_key = ?2 AND message_key <> '' ORDER BY sequence LIMIT 1`, channel, key)
}

// Deliveries returns all of an approval's, oldest first.
func Deliveries(q ledger.Querier, approvalID string) ([]*Delivery, error) {
	return deliveryColumns.all(q, selectDeliveries+`WHERE approval_id = ?1 ORDER BY sequence`, approvalID)
}

// DeliveriesInChat returns an approval's in one chat, oldest first.
func DeliveriesInChat(q ledger.Querier, approvalID, channel, chat string) ([]*Delivery, error) {
	return deliveryColumns.all(q, selectDeliveries+`WHERE approval_id = ?1 AND channel = ?2 AND route = ?3 ORDER BY sequence`, approvalID, channel, chat)
}

// NextDeliveries returns, for each chat with work, the delivery that is due first.
func NextDeliveries(q ledger.Querier, channel string, outcomesOnly bool) ([]*Delivery, error) {
	return deliveryColumns.all(q, selectNextDeliveries, channel, outcomesOnly)
}

// DeliveryBacklogs counts each channel's waiting messages. A reminder counts only once its time has come.
func DeliveryBacklogs(q ledger.Querier, now timestamp.Due) (map[string]int, error) {
	return byChannel[int](q, `SELECT channel, count(*) FROM operator_approval_deliveries
		WHERE due_at_ms > 0 AND (state <> 'remind' OR due_at_ms <= ?1 OR attempts > 0) GROUP BY channel`, now)
}

// PruneNotices deletes up to limit deliveries of notices from before cutoff, and returns how many.
func PruneNotices(tx *ledger.Tx, cutoff timestamp.Millis, limit int) (int64, error) {
	return tx.Exec(`DELETE FROM operator_approval_deliveries WHERE sequence IN
		(SELECT sequence FROM operator_approval_deliveries WHERE approval_id IS NULL AND created_at_ms < ?1 LIMIT ?2)`, cutoff, limit)
}

// AwaitsAnswer reports whether an approval is pending.
func AwaitsAnswer(q ledger.Querier, approvalID string) (bool, error) {
	return ledger.One(q, ledger.Column[bool], `SELECT status = 'pending' FROM operator_approvals WHERE approval_id = ?1`, approvalID)
}

// ApprovalProgress returns whether an approval is pending, and its revision.
func ApprovalProgress(q ledger.Querier, approvalID string) (pending bool, revision uint32, _ error) {
	_, err := ledger.One(q, func(row ledger.Row) (bool, error) { return true, row.Scan(&pending, &revision) },
		`SELECT status = 'pending', revision FROM operator_approvals WHERE approval_id = ?1`, approvalID)
	return pending, revision, err
}

// ChannelPresence returns when each channel last had a worker.
func ChannelPresence(q ledger.Querier) (map[string]timestamp.Due, error) {
	return byChannel[timestamp.Due](q, `SELECT channel, seen_at_ms FROM channel_presence`)
}

// SaveChannelPresence notes that a channel has a worker now.
func SaveChannelPresence(tx *ledger.Tx, channel string) error {
	_, err := tx.Exec(`INSERT INTO channel_presence (channel, seen_at_ms) VALUES (?1, ?2)
		ON CONFLICT (channel) DO UPDATE SET seen_at_ms = excluded.seen_at_ms`, channel, tx.Clock)
	return err
}

// byChannel reads rows of a channel and a value.
func byChannel[T any](q ledger.Querier, query string, args ...any) (map[string]T, error) {
	values := map[string]T{}
	_, err := ledger.All(q, func(row ledger.Row) (channel string, err error) {
		var value T
		err = row.Scan(&channel, &value)
		values[channel] = value
		return channel, err
	}, query, args...)
	return values, err
}
