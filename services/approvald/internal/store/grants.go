package store

import (
	"cmp"
	"slices"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

var newGrantColumns = columnsOf(func(g *policy.Grant) []column {
	if g.Shown == nil {
		g.Shown = &pb.Grant{}
	}
	return []column{
		{"grant_id", &g.ID}, {"requester", &g.Requester}, {"digest", &g.Digest}, {"risks", &g.Risks}, {"viewers_json", ledger.JSON(&g.Viewers)},
		{"maker_json", ledger.JSON(&g.Maker)}, {"grant_json", ledger.JSON(g.Shown)}, {"expires_at_ms", &g.Expires},
	}
})

var grantColumns = columnsOf(func(g *policy.Grant) []column {
	return append(newGrantColumns.of(g), []column{
		{"sequence", &g.Sequence}, {"revoked_at_ms", &g.Revoked}, {"revoked_by", &g.RevokedBy}, {"last_used_at_ms", &g.LastUsed}, {"use_count", &g.Uses},
	}...)
})

const (
	// grantIsLive takes the ledger clock as ?1.
	grantIsLive = `revoked_at_ms = 0 AND (expires_at_ms = 0 OR expires_at_ms > ?1)`
	// digestsPerQuery is fixed, so that one prepared statement serves any number of digests.
	digestsPerQuery = 16
)

var (
	selectGrants         = grantColumns.from("grants")
	selectGrantsByDigest = selectGrants + `WHERE ` + grantIsLive + ` AND digest IN (` + parameters(2, digestsPerQuery) + `)`
)

// InsertGrant stores a new grant.
func InsertGrant(tx *ledger.Tx, g *policy.Grant) error {
	_, err := tx.Change(newGrantColumns.insert("grants"), newGrantColumns.values(g)...)
	return err
}

// Grant returns the grant with this id, or nil.
func Grant(q ledger.Querier, id string) (*policy.Grant, error) {
	return grantColumns.one(q, selectGrants+`WHERE grant_id = ?1`, id)
}

// GrantsAreLive reports whether all of some grants still hold.
func GrantsAreLive(tx *ledger.Tx, ids []string) (bool, error) {
	for _, id := range ids {
		live, err := ledger.One(tx, ledger.Column[bool], `SELECT TRUE FROM grants WHERE grant_id = ?2 AND `+grantIsLive, tx.Clock, id)
		if !live {
			return false, err
		}
	}
	return true, nil
}

// LiveGrants returns every grant that still holds.
func LiveGrants(tx *ledger.Tx) ([]*policy.Grant, error) {
	return LiveGrantsAt(tx, tx.Clock)
}

// LiveGrantsAt is LiveGrants for a reader.
func LiveGrantsAt(q ledger.Querier, now timestamp.Due) ([]*policy.Grant, error) {
	return grantColumns.all(q, selectGrants+`WHERE `+grantIsLive, now)
}

// LiveGrantsOf returns a requester's grants that still hold, newest first.
func LiveGrantsOf(q ledger.Querier, now timestamp.Due, requester string) ([]*policy.Grant, error) {
	return grantColumns.all(q, selectGrants+`WHERE `+grantIsLive+` AND requester = ?2 ORDER BY sequence DESC`, now, requester)
}

// LiveGrantsByDigest returns the grants that still hold and have one of these digests, newest first.
func LiveGrantsByDigest(q ledger.Querier, now timestamp.Due, digests []keyring.Digest) (found []*policy.Grant, _ error) {
	for chunk := range slices.Chunk(digests, digestsPerQuery) {
		arguments := []any{now}
		for i := range digestsPerQuery {
			arguments = append(arguments, chunk[i%len(chunk)][:])
		}
		some, err := grantColumns.all(q, selectGrantsByDigest, arguments...)
		if err != nil {
			return nil, err
		}
		found = append(found, some...)
	}
	slices.SortFunc(found, func(a, b *policy.Grant) int { return cmp.Compare(b.Sequence, a.Sequence) })
	return found, nil
}

// GrantsBefore returns up to limit grants that are older than a sequence number, newest first.
func GrantsBefore(q ledger.Querier, now timestamp.Due, sequence int64, includeEnded bool, limit int) ([]*policy.Grant, error) {
	return grantColumns.all(q, selectGrants+`WHERE sequence < ?2 AND (?3 OR `+grantIsLive+`) ORDER BY sequence DESC LIMIT ?4`, now, sequence, includeEnded, limit)
}

// CountGrantUse notes that a grant has answered a request.
func CountGrantUse(tx *ledger.Tx, id string) error {
	_, err := tx.Exec(`UPDATE grants SET use_count = use_count + 1, last_used_at_ms = ?2 WHERE grant_id = ?1`, id, tx.Now)
	return err
}

// RevokeGrant ends a grant, and reports whether it had not been revoked before.
func RevokeGrant(tx *ledger.Tx, id, by string) (bool, error) {
	return changed(tx.Change(`UPDATE grants SET revoked_at_ms = ?2, revoked_by = ?3 WHERE grant_id = ?1 AND revoked_at_ms = 0`, id, tx.Now, by))
}

// PruneGrants deletes up to limit grants that ended before cutoff, and returns how many.
func PruneGrants(tx *ledger.Tx, cutoff timestamp.Millis, limit int) (int64, error) {
	return tx.Exec(`DELETE FROM grants WHERE sequence IN
		(SELECT sequence FROM grants WHERE revoked_at_ms BETWEEN 1 AND ?1 OR expires_at_ms BETWEEN 1 AND ?2 LIMIT ?3)`,
		cutoff, tx.Clock.Add(cutoff.Sub(tx.Now)), limit)
}
