package store

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// RevocationPlace says which file of revocations the ledger follows, and how far.
type RevocationPlace struct {
	FileID  string
	Applied int64
	// HeldSince is when the ledger was found without that file. It is zero once an admin has confirmed who has access.
	HeldSince timestamp.Millis
}

// ReadRevocationPlace returns the zero place for a ledger that follows no file yet.
func ReadRevocationPlace(q ledger.Querier) (RevocationPlace, error) {
	return ledger.One(q, func(row ledger.Row) (p RevocationPlace, err error) {
		err = row.Scan(&p.FileID, &p.Applied, &p.HeldSince)
		return p, err
	}, `SELECT log_id, applied_bytes, held_since_ms FROM revocation_log`)
}

// SaveRevocationPlace replaces the place.
func SaveRevocationPlace(tx *ledger.Tx, p RevocationPlace) error {
	_, err := tx.Exec(`INSERT INTO revocation_log (singleton, log_id, applied_bytes, held_since_ms) VALUES (1, ?1, ?2, ?3)
		ON CONFLICT (singleton) DO UPDATE SET log_id = ?1, applied_bytes = ?2, held_since_ms = ?3`, p.FileID, p.Applied, p.HeldSince)
	return err
}

// ConfirmRestore clears HeldSince, and reports whether it was set.
func ConfirmRestore(tx *ledger.Tx) (bool, error) {
	return changed(tx.Change(`UPDATE revocation_log SET held_since_ms = 0 WHERE held_since_ms <> 0`))
}

// Generated tokens that are newer than the hold were made from this machine's files, and are not in doubt.
const selectUnconfirmed = `
	SELECT 'token', name, concat_ws(', ', role, nullif(owner, '')) FROM tokens, revocation_log WHERE revoked_at_ms = 0 AND (NOT built_in OR created_at_ms < held_since_ms)
	UNION ALL SELECT 'device', substr(device_id, 1, 12),
		concat_ws(', ', (SELECT reviewer FROM enrolments WHERE channel = '' AND id = device_id),
			coalesce(nullif(label, ''), description ->> 'displayName', description ->> 'clientId'), string_agg(coalesce(nullif(t.scopes, ''), role), ' '))
		FROM devices JOIN device_tokens t USING (device_id) WHERE revoked_at_ms = 0 GROUP BY device_id
	UNION ALL SELECT 'reviewer', reviewer, channel || ' account ' || id FROM enrolments WHERE channel <> ''
	UNION ALL SELECT 'reviewer', person, 'signs in as ' || address FROM provider_accounts
	UNION ALL SELECT 'invite', invite_id, reviewer || CASE WHEN admin THEN ', as an admin' ELSE '' END FROM invites WHERE redeemed_id = '' AND expires_at_ms > ?1
	UNION ALL SELECT 'passkey', passkey_id, name || ', of ' || person FROM passkeys
	UNION ALL SELECT 'passkey code', person, 'adds a passkey' FROM passkey_codes WHERE expires_at_ms > ?1
	UNION ALL SELECT 'setup code', setup_id, access FROM setup_codes WHERE spent_at_ms = 0 AND expires_at_ms > ?1
	UNION ALL SELECT 'grant', grant_id, concat_ws(': ', grant_json ->> 'requesterName', substr(grant_json ->> 'subject', 1, 100))
		FROM grants WHERE revoked_at_ms = 0 AND (expires_at_ms = 0 OR expires_at_ms > ?1)`

// UnconfirmedAccess lists the credentials and grants that a held ledger has brought with it.
func UnconfirmedAccess(q ledger.Querier, now timestamp.Due) ([]*pb.RestoredAccess, error) {
	return ledger.All(q, func(row ledger.Row) (*pb.RestoredAccess, error) {
		item := &pb.RestoredAccess{}
		return item, row.Scan(&item.Type, &item.Name, &item.Detail)
	}, selectUnconfirmed, now)
}
