package revocations

import (
	"context"
	"encoding/json"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Held reports whether the ledger's credentials and grants wait for Confirm.
func (g *Log) Held() bool { return g.held.Load() }

// Generated tokens that are newer than the hold were made from this machine's files. They are in doubt only if one of that
// name has been revoked here, which a ledger with another key cannot recognize by its digest.
const selectUnconfirmed = `
	SELECT 'token', name, role FROM tokens, revocation_log
		WHERE revoked_at_ms = 0 AND (NOT built_in OR created_at_ms < held_since_ms OR name IN (SELECT value FROM json_each(?2)))
	UNION ALL SELECT 'device', substr(device_id, 1, 12),
		concat_ws(', ', (SELECT reviewer FROM enrolments WHERE channel = '' AND id = device_id),
			coalesce(nullif(label, ''), description ->> 'displayName', description ->> 'clientId'), group_concat(coalesce(nullif(t.scopes, ''), role), ' '))
		FROM devices JOIN device_tokens t USING (device_id) WHERE revoked_at_ms = 0 GROUP BY device_id
	UNION ALL SELECT 'reviewer', reviewer, channel || ' account ' || id FROM enrolments WHERE channel <> ''
	UNION ALL SELECT 'invite', invite_id, reviewer || iif(admin, ', as an admin', '') FROM invites WHERE redeemed_id = '' AND expires_at_ms > ?1
	UNION ALL SELECT 'setup code', setup_id, access FROM setup_codes WHERE spent_at_ms = 0 AND expires_at_ms > ?1
	UNION ALL SELECT 'grant', grant_id, concat_ws(': ', grant_json ->> 'requesterName', substr(grant_json ->> 'subject', 1, 100))
		FROM grants WHERE revoked_at_ms = 0 AND (expires_at_ms = 0 OR expires_at_ms > ?1)`

func (g *Log) noteGenerated(e entry) error {
	var token struct {
		Name      string
		Generated int
	}
	err := json.Unmarshal([]byte(e.text), &token)
	if token.Generated != 0 {
		g.generated = append(g.generated, token.Name)
	}
	return err
}

// Unconfirmed lists what Confirm would put back in force.
func (g *Log) Unconfirmed(ctx context.Context) ([]*pb.RestoredAccess, error) {
	if !g.Held() {
		return nil, nil
	}
	return ledger.All(g.ledger.Reader(ctx), func(row ledger.Row) (*pb.RestoredAccess, error) {
		item := &pb.RestoredAccess{}
		return item, row.Scan(&item.Type, &item.Name, &item.Detail)
	}, selectUnconfirmed, g.ledger.Clock(), ledger.JSON(&g.generated))
}

// Confirm ends the hold.
func (g *Log) Confirm(tx *ledger.Tx) error {
	tx.OnCommit(func() { g.held.Store(false) })
	_, err := tx.Exec(`UPDATE revocation_log SET held_since_ms = 0`)
	return err
}
