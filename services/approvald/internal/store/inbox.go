package store

import (
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// InboxMessage is text that waits for an agent.
type InboxMessage struct {
	ID, AgentID string
	Created     timestamp.Millis
	Sealed      []byte
}

var inboxColumns = columnsOf(func(m *InboxMessage) []column {
	return []column{{"message_id", &m.ID}, {"agent_id", &m.AgentID}, {"created_at_ms", &m.Created}, {"sealed_message", &m.Sealed}}
})

// InsertInboxMessage queues a message.
func InsertInboxMessage(tx *ledger.Tx, m *InboxMessage) error {
	_, err := tx.Change(inboxColumns.insert("inbox_messages"), inboxColumns.values(m)...)
	return err
}

// InboxMessages returns an agent's oldest messages.
func InboxMessages(q ledger.Querier, agentID string, limit int) ([]*InboxMessage, error) {
	return inboxColumns.all(q, inboxColumns.from("inbox_messages")+`WHERE agent_id = ?1 ORDER BY sequence LIMIT ?2`, agentID, limit)
}

// CountInbox counts one agent's messages.
func CountInbox(q ledger.Querier, agentID string) (int32, error) {
	return ledger.One(q, ledger.Column[int32], `SELECT count(*) FROM inbox_messages WHERE agent_id = ?1`, agentID)
}

// CountInboxes counts the messages of all agents.
func CountInboxes(q ledger.Querier) (int32, error) {
	return ledger.One(q, ledger.Column[int32], `SELECT count(*) FROM inbox_messages`)
}

// DeleteInboxMessage reports whether the agent had that message.
func DeleteInboxMessage(tx *ledger.Tx, agentID, id string) (bool, error) {
	return changed(tx.Change(`DELETE FROM inbox_messages WHERE message_id = ?1 AND agent_id = ?2`, id, agentID))
}

// InboxMessagesBefore returns up to limit messages that were queued before cutoff.
func InboxMessagesBefore(q ledger.Querier, cutoff timestamp.Millis, limit int) ([]*InboxMessage, error) {
	return inboxColumns.all(q, inboxColumns.from("inbox_messages")+`WHERE created_at_ms < ?1 LIMIT ?2`, cutoff, limit)
}
