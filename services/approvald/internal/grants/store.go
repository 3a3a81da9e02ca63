package grants

import (
	"context"
	"math"
	"strconv"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const (
	defaultPageSize = 200
	maxPageSize     = 500

	// Both take their values as numbered parameters: ?1 is the time, ?2 the caller's viewer keys, or null for an admin.
	isLive    = `revoked_at_ms = 0 AND (expires_at_ms = 0 OR expires_at_ms > ?1)`
	isVisible = `(?2 IS NULL OR EXISTS (SELECT 1 FROM json_each(viewers_json) WHERE value IN (SELECT value FROM json_each(?2))))`

	selectGrants = `SELECT sequence, grant_json, ` + isLive + `, expires_at_ms, revoked_at_ms, revoked_by, last_used_at_ms, use_count FROM grants WHERE ` + isVisible
)

// Store keeps grants in the ledger.
type Store struct {
	ledger *ledger.Ledger
	key    *keyring.Key
	names  access.Names
}

// NewStore returns the store of a ledger.
func NewStore(l *ledger.Ledger, key *keyring.Key, names access.Names) *Store {
	return &Store{ledger: l, key: key, names: names}
}

// Add stores a grant from Describe, whose id, approval and creator have been filled in.
func (s *Store) Add(tx *ledger.Tx, grant *pb.Grant, subject *Subject, viewers []string, maker access.Maker) error {
	var expires, revoked ledger.Millis
	if subject.Credential.Revoked() { // while its request waited
		revoked = tx.Now
	}
	if lifetime := grant.Terms.GetLifetime(); lifetime != nil {
		expires = tx.Now.Add(lifetime.AsDuration())
	}
	grant.CreateTime, grant.ExpireTime = tx.Now.Proto(), expires.Proto()
	digest := subject.digest(s.key, grant.Terms)
	_, err := tx.Exec(`INSERT INTO grants (grant_id, requester, digest, risks, viewers_json, grant_json, expires_at_ms, revoked_at_ms, maker_json)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		grant.Id, subject.Requester, digest[:], subject.riskBits(), ledger.JSON(&viewers), ledger.JSON(grant), expires, revoked, ledger.JSON(&maker))
	return err
}

// EndAll revokes the grants of a requester whose credential is being voided, so that none returns with a new one.
func EndAll(tx *ledger.Tx, requester access.Requester) error {
	_, err := tx.Exec(`UPDATE grants SET revoked_at_ms = ?1 WHERE requester = ?2 AND `+isLive, tx.Now, requester.Key())
	return err
}

// Use counts a use of a live grant that covers the request, and returns its id, or nothing if there is none.
// A grant for one of the ancestors, the sessions above the request's own, covers it too.
func (s *Store) Use(tx *ledger.Tx, subject *Subject, ancestors []string, consent access.Consent) (string, error) {
	covering, err := ledger.All(tx, func(row ledger.Row) (b basis, err error) {
		err = row.Scan(&b.id, ledger.JSON(&b.maker))
		return b, err
	}, `SELECT grant_id, maker_json FROM grants
		WHERE digest IN (SELECT unhex(value) FROM json_each(?2)) AND `+isLive+` AND ?3 & ~risks = 0 ORDER BY sequence DESC`,
		tx.Now, subject.candidates(s.key, ancestors), subject.riskBits())
	if err != nil {
		return "", err
	}
	for _, grant := range covering {
		// A widened grant also fits requests with fewer risks, which may take a route that its maker is not on.
		if grant.maker.MayReview(consent, s.names) {
			_, err := tx.Exec(`UPDATE grants SET use_count = use_count + 1, last_used_at_ms = ? WHERE grant_id = ?`, tx.Now, grant.id)
			return grant.id, err
		}
	}
	return "", nil
}

// Live reports whether a grant still holds.
func (s *Store) Live(tx *ledger.Tx, id string) (bool, error) {
	return ledger.One(tx, ledger.Column[bool], `SELECT 1 FROM grants WHERE grant_id = ?2 AND `+isLive, tx.Now, id)
}

type row struct {
	*pb.Grant
	sequence int64
}

func scanRow(r ledger.Row) (row, error) {
	var (
		grant                  = row{Grant: &pb.Grant{}}
		expires, revoked, used ledger.Millis
	)
	// Columns are scanned in order, so the JSON cannot overwrite the fields after it.
	err := r.Scan(&grant.sequence, ledger.JSON(grant.Grant), &grant.Live, &expires, &revoked, &grant.RevokedBy, &used, &grant.UseCount)
	grant.ExpireTime, grant.RevokeTime, grant.LastUseTime = expires.Proto(), revoked.Proto(), used.Proto()
	return grant, err
}

func (s *Store) viewerKeys(caller *access.Caller) any {
	if caller.IsAdmin() {
		return nil
	}
	keys := caller.ViewerKeys(s.names.ReviewerOf(access.Identity{ID: caller.DeviceID}))
	return ledger.JSON(&keys)
}

// List returns a page of the grants that the caller may see.
func (s *Store) List(ctx context.Context, caller *access.Caller, req *pb.ListGrantsRequest) (*pb.ListGrantsResponse, error) {
	size, err := fault.PageSize(req.PageSize, defaultPageSize, maxPageSize)
	if err != nil {
		return nil, err
	}
	before := int64(math.MaxInt64)
	if req.PageToken != "" {
		if before, err = strconv.ParseInt(req.PageToken, 36, 64); err != nil {
			return nil, fault.ErrPageToken
		}
	}
	rows, err := ledger.All(s.ledger.Reader(ctx), scanRow, selectGrants+` AND sequence < ?3 AND (?4 OR `+isLive+`) ORDER BY sequence DESC LIMIT ?5`,
		ledger.At(s.ledger.Now()), s.viewerKeys(caller), before, req.IncludeEnded, size+1)
	response := &pb.ListGrantsResponse{}
	if len(rows) > size {
		rows = rows[:size]
		response.NextPageToken = strconv.FormatInt(rows[size-1].sequence, 36)
	}
	for _, row := range rows {
		response.Grants = append(response.Grants, row.Grant)
	}
	return response, err
}

// Revoke ends a grant that the caller may see.
func (s *Store) Revoke(caller *access.Caller, req *pb.RevokeGrantRequest) (*pb.RevokeGrantResponse, error) {
	response := &pb.RevokeGrantResponse{}
	return response, s.ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		viewer := s.viewerKeys(caller)
		changed, err := tx.Exec(`UPDATE grants SET revoked_at_ms = ?1, revoked_by = ?4 WHERE grant_id = ?3 AND revoked_at_ms = 0 AND `+isVisible,
			tx.Now, viewer, req.Id, caller.Person(s.names))
		if err != nil {
			return err
		}
		found, err := ledger.One(tx, scanRow, selectGrants+` AND grant_id = ?3`, tx.Now, viewer, req.Id)
		if response.Applied, response.Grant = changed == 1, found.Grant; err == nil && found.Grant == nil {
			return fault.New(fault.NotFound, "grant not found", "See `approvalctl grants list`.")
		}
		return err
	})
}

// Prune forgets up to limit grants that ended before cutoff, and returns how many.
func Prune(tx *ledger.Tx, cutoff ledger.Millis, limit int) (int64, error) {
	return tx.Exec(`DELETE FROM grants WHERE sequence IN
		(SELECT sequence FROM grants WHERE revoked_at_ms BETWEEN 1 AND ?1 OR expires_at_ms BETWEEN 1 AND ?1 LIMIT ?2)`, cutoff, limit)
}

// Rewind follows a clock that has been set back, so that timed grants keep their length.
func Rewind(tx *ledger.Tx, by ledger.Millis) error {
	_, err := tx.Exec(`UPDATE grants SET expires_at_ms = max(expires_at_ms - ?, 1) WHERE expires_at_ms > 0`, by)
	return err
}
