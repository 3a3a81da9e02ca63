package delivery

import (
	"github.com/google/uuid"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// state is how far a delivery has come. The first four are steps that wait for a worker, and are named like them.
type state string

const (
	toPost     state = "post"
	toRemind   state = "remind"
	toFinalize state = "finalize"
	toAnnounce state = "announce"

	// shown is a card in a chat whose approval is pending.
	shown     state = "shown"
	replaced  state = "replaced"
	announced state = "announced"
	reminded  state = "reminded"
	// dropped was never sent, and no longer needs to be.
	dropped state = "dropped"
	failed  state = "failed"
)

func (s state) step() pb.TaskStep { return words.Parse[pb.TaskStep](string(s)) }

// delivery is a row of operator_approval_deliveries.
type delivery struct {
	id, approvalID, channel, chat string
	shared, partial               bool
	state                         state
	due, created, sent            timestamp.Due
	attempts, unconfirmed         int
	locator, messageKey           string
}

const selectDeliveries = `SELECT delivery_id, approval_id, channel, route, shared, state, due_at_ms, created_at_ms, sent_at_ms,
	attempts, unconfirmed, locator_json, message_key, partial FROM operator_approval_deliveries `

func scanDelivery(row ledger.Row) (*delivery, error) {
	d := &delivery{}
	return d, row.Scan(&d.id, &d.approvalID, &d.channel, &d.chat, &d.shared, &d.state, &d.due, &d.created, &d.sent,
		&d.attempts, &d.unconfirmed, &d.locator, &d.messageKey, &d.partial)
}

func byID(q ledger.Querier, channel, id string) (*delivery, error) {
	return ledger.One(q, scanDelivery, selectDeliveries+`WHERE delivery_id = ? AND channel = ?`, id, channel)
}

// byMessage returns the card itself, not the later row that may stand in for it.
func byMessage(q ledger.Querier, channel, key string) (*delivery, error) {
	return ledger.One(q, scanDelivery, selectDeliveries+`WHERE channel = ? AND message_key = ? AND message_key <> '' ORDER BY rowid`, channel, key)
}

func inChat(q ledger.Querier, approvalID, channel, chat string) ([]*delivery, error) {
	return ledger.All(q, scanDelivery, selectDeliveries+`INDEXED BY operator_approval_deliveries_by_approval
		WHERE approval_id = ? AND channel = ? AND route = ? ORDER BY rowid`, approvalID, channel, chat)
}

// onlyPartial reports whether a person has been sent cards, privately or in shared chats, and none with the whole request.
func onlyPartial(q ledger.Querier, approvalID, channel, senderID string) (bool, error) {
	return ledger.One(q, ledger.Column[bool], `SELECT coalesce(min(partial), 0) FROM operator_approval_deliveries
		INDEXED BY operator_approval_deliveries_by_approval
		WHERE approval_id = ? AND channel = ? AND (shared OR route = ?) AND sent_at_ms > 0`, approvalID, channel, senderID)
}

func isPending(tx *ledger.Tx, approvalID string) (bool, error) {
	return ledger.One(tx, ledger.Column[bool], `SELECT status = 'pending' FROM operator_approvals WHERE approval_id = ?`, approvalID)
}

// nextPerChat returns, for each chat with work, the delivery that is due first. It skips from chat to chat
// through the index, so its cost does not grow with the backlog.
func nextPerChat(q ledger.Querier, channel string) ([]*delivery, error) {
	return ledger.All(q, scanDelivery, `WITH RECURSIVE chats (chat) AS (
			SELECT min(route) FROM operator_approval_deliveries WHERE channel = ?1 AND due_at_ms > 0
			UNION ALL
			SELECT (SELECT min(route) FROM operator_approval_deliveries WHERE channel = ?1 AND due_at_ms > 0 AND route > chat)
			FROM chats WHERE chat IS NOT NULL)
		`+selectDeliveries+`WHERE rowid IN (
			SELECT (SELECT rowid FROM operator_approval_deliveries WHERE channel = ?1 AND due_at_ms > 0 AND route = chat
				ORDER BY due_at_ms, rowid LIMIT 1) FROM chats)
		ORDER BY due_at_ms`, channel)
}

// backlogs counts each channel's waiting messages. A reminder counts only once its time has come.
func backlogs(q ledger.Querier, now timestamp.Due) (map[string]int, error) {
	counts := map[string]int{}
	_, err := ledger.All(q, func(row ledger.Row) (channel string, err error) {
		var count int
		err = row.Scan(&channel, &count)
		counts[channel] = count
		return channel, err
	}, `SELECT channel, count(*) FROM operator_approval_deliveries INDEXED BY operator_approval_deliveries_by_due
		WHERE due_at_ms > 0 AND (state <> 'remind' OR due_at_ms <= ? OR attempts > 0) GROUP BY channel`, now)
	return counts, err
}

func newDelivery(now timestamp.Due, approvalID, channel string, chat *pb.Chat) *delivery {
	return &delivery{
		id: uuid.NewString(), approvalID: approvalID, channel: channel, chat: chat.GetId(), shared: chat.GetShared(),
		state: toPost, due: now, created: now,
	}
}

// moveTo enters a state. A step is due as of the delivery's creation, which puts
// the end of an old card ahead of any number of new ones.
func (d *delivery) moveTo(next state) {
	d.state, d.attempts, d.due = next, 0, 0
	if next.step() != pb.TaskStep_TASK_STEP_UNSPECIFIED {
		d.due = d.created
	}
}

func (d *delivery) chatProto() *pb.Chat { return &pb.Chat{Id: d.chat, Shared: d.shared} }

func (d *delivery) receipt() *pb.Receipt {
	if d.sent == 0 {
		return nil
	}
	return &pb.Receipt{Locator: d.locator, MessageKey: d.messageKey, Partial: d.partial}
}

const upsertDelivery = `INSERT INTO operator_approval_deliveries (delivery_id, approval_id, channel, account, route, shared, state,
		due_at_ms, attempts, unconfirmed, locator_json, message_key, partial, created_at_ms, sent_at_ms, updated_at_ms)
	VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
	ON CONFLICT (delivery_id) DO UPDATE SET state = excluded.state, due_at_ms = excluded.due_at_ms, attempts = excluded.attempts,
		unconfirmed = excluded.unconfirmed, locator_json = excluded.locator_json, message_key = excluded.message_key,
		partial = excluded.partial, sent_at_ms = excluded.sent_at_ms, updated_at_ms = excluded.updated_at_ms`

// save writes deliveries, and has their channels look for work once that is on disk.
func (s *Service) save(tx *ledger.Tx, deliveries ...*delivery) error {
	for _, d := range deliveries {
		_, account := config.SplitChannel(d.channel)
		if _, err := tx.Exec(upsertDelivery, d.id, d.approvalID, d.channel, account, d.chat, d.shared, string(d.state),
			d.due, d.attempts, d.unconfirmed, d.locator, d.messageKey, d.partial, d.created, d.sent, tx.Clock); err != nil {
			return err
		}
		tx.OnCommit(s.pool(d.channel).wake)
	}
	return nil
}
