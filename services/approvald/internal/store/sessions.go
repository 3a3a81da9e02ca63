package store

import (
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// SessionOwners is what has been reported about an agent's session.
type SessionOwners struct {
	Key, Controller, Requester, Parent, SpawnedBy string
	// ReportedBy is the key of an agent's token, or "operator".
	ReportedBy string
	Updated    timestamp.Millis
}

var sessionColumns = columnsOf(func(o *SessionOwners) []column {
	return []column{
		{"session_key", &o.Key}, {"controller", &o.Controller}, {"requester", &o.Requester}, {"parent", &o.Parent},
		{"spawned_by", &o.SpawnedBy}, {"reported_by", &o.ReportedBy}, {"updated_at_ms", &o.Updated},
	}
})

var (
	selectSession = sessionColumns.from("session_owners") + `WHERE session_key = ?1`
	upsertSession = sessionColumns.upsert("session_owners", "session_key")
)

// Session returns nil for a session that nobody has reported.
func Session(q ledger.Querier, key string) (*SessionOwners, error) {
	return sessionColumns.one(q, selectSession, key)
}

// SaveSession replaces what is known of a session.
func SaveSession(tx *ledger.Tx, o *SessionOwners) error {
	_, err := tx.Change(upsertSession, sessionColumns.values(o)...)
	return err
}

// TouchSession keeps a session whose owners are as before from being pruned.
func TouchSession(tx *ledger.Tx, key string) error {
	_, err := tx.Exec(`UPDATE session_owners SET updated_at_ms = ?2 WHERE session_key = ?1`, key, tx.Now)
	return err
}

// PruneSessions deletes up to limit sessions that have not been reported since cutoff, and returns how many.
func PruneSessions(tx *ledger.Tx, cutoff timestamp.Millis, limit int) (int64, error) {
	return tx.Exec(`DELETE FROM session_owners WHERE session_key IN (SELECT session_key FROM session_owners WHERE updated_at_ms < ?1 LIMIT ?2)`, cutoff, limit)
}
