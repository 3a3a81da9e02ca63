package grants

import (
	"slices"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// lostRight is shown as who revoked a grant that ended with its maker's right.
const lostRight = "approvald, as its maker lost the right to review"

// EndMadeWith revokes the grants that were given with a credential: an access.DeviceKey or access.TokenNameKey.
func EndMadeWith(tx *ledger.Tx, credential string) error {
	_, err := tx.Exec(`UPDATE grants SET revoked_at_ms = ?1, revoked_by = ?3
		WHERE `+isLive+` AND ?2 IN (SELECT value FROM json_each(maker_json, '$.credentials'))`, tx.Now, credential, lostRight)
	return err
}

// basis is what a grant's right to exist rests on.
type basis struct {
	id      string
	maker   access.Maker
	request access.Request
	viewers []string
}

func scanBasis(row ledger.Row) (basis, error) {
	var (
		b         basis
		grant     pb.Grant
		requester string
		risks     int64
	)
	err := row.Scan(&b.id, ledger.JSON(&b.maker), &requester, &risks, ledger.JSON(&b.viewers), ledger.JSON(&grant))
	b.request = access.Request{Requester: access.RequesterOfKey(requester), Kind: grant.Kind, Agent: grant.AgentId, Risks: risksOf(risks)}
	return b, err
}

// consent returns who would review the grant's request now. A list of devices from the approval runtime is above the routes.
func (b basis) consent(current *config.Config) access.Consent {
	listedByRuntime := slices.ContainsFunc(b.viewers, func(key string) bool {
		id, isDevice := access.DeviceOfKey(key)
		return isDevice && id != b.request.Requester.DeviceID
	})
	if listedByRuntime {
		return access.Consent{Requester: b.request.Requester, Reviewers: b.viewers}
	}
	consent, _ := access.Route(current, b.request)
	return consent
}

// Review follows a change of routes or people. It revokes each grant whose maker could no longer give it.
func Review(tx *ledger.Tx, current *config.Config, roster access.Roster) error {
	live, err := ledger.All(tx, scanBasis, `SELECT grant_id, maker_json, requester, risks, viewers_json, grant_json FROM grants WHERE `+isLive, tx.Now)
	if err != nil {
		return err
	}
	for _, b := range live {
		if b.maker.IsOn(roster) && b.maker.MayReview(b.consent(current), roster) {
			continue
		}
		_, err := tx.Exec(`UPDATE grants SET revoked_at_ms = ?, revoked_by = ? WHERE grant_id = ?`, tx.Now, lostRight, b.id)
		if err != nil {
			return err
		}
	}
	return nil
}
