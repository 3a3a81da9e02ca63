package store

import "github.com/approvald/approvald/services/approvald/internal/ledger"

// WebhookCursor is the last journal entry that a webhook has been sent, or has passed over.
type WebhookCursor struct {
	Name string
	Seq  int64
}

var cursorColumns = columnsOf(func(c *WebhookCursor) []column { return []column{{"name", &c.Name}, {"seq", &c.Seq}} })

// WebhookCursors returns every cursor, the one furthest behind first.
func WebhookCursors(q ledger.Querier) ([]*WebhookCursor, error) {
	return cursorColumns.all(q, cursorColumns.from("webhook_cursors")+`ORDER BY seq, name`)
}

// WebhookCursorOf returns a webhook's cursor, or nil.
func WebhookCursorOf(q ledger.Querier, name string) (*WebhookCursor, error) {
	return cursorColumns.one(q, cursorColumns.from("webhook_cursors")+`WHERE name = ?1`, name)
}

// InsertWebhookCursor stores a new webhook's cursor.
func InsertWebhookCursor(tx *ledger.Tx, c *WebhookCursor) error {
	_, err := tx.Change(cursorColumns.insert("webhook_cursors"), cursorColumns.values(c)...)
	return err
}

// AdvanceWebhookCursor never moves a cursor back.
func AdvanceWebhookCursor(tx *ledger.Tx, name string, seq int64) error {
	_, err := tx.Exec(`UPDATE webhook_cursors SET seq = ?2 WHERE name = ?1 AND seq < ?2`, name, seq)
	return err
}

// DeleteWebhookCursor deletes a cursor.
func DeleteWebhookCursor(tx *ledger.Tx, name string) error {
	_, err := tx.Change(`DELETE FROM webhook_cursors WHERE name = ?1`, name)
	return err
}
