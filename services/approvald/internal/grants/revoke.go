package grants

import (
	"slices"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// These are shown as who revoked a grant that ended with something else.
const (
	makerLostRight   = "approvald, as its maker lost the right to review"
	requesterRevoked = "approvald, as its requester's credential ended"
)

// Revoke ends a grant that the caller may see.
func (s *Service) Revoke(caller *access.Caller, current *config.Config, req *pb.RevokeGrantRequest) (*pb.RevokeGrantResponse, error) {
	caller, err := caller.ActingFor(Sender(req.SenderId), s.names)
	if err != nil {
		return nil, err
	}
	response := &pb.RevokeGrantResponse{}
	return response, s.ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		grant, err := store.Grant(tx, req.Id)
		if err != nil {
			return err
		}
		if grant == nil || !grant.VisibleTo(caller, current, s.names) {
			return fault.New(fault.NotFound, "grant not found", "See `approvalctl grants list`.")
		}
		response.Applied, err = s.revoke(tx, grant, caller.Person(s.names))
		if err != nil {
			return err
		}
		response.Grant = grant.Snapshot(tx.Reading)
		response.Overlapping, err = s.overlapping(tx, caller, current, grant)
		return err
	})
}

// EndAll revokes the grants of a requester whose credential is ending, so that none returns with a new one.
func (s *Service) EndAll(tx *ledger.Tx, requester access.Requester) error {
	return s.revokeWhere(tx, requesterRevoked, func(g *policy.Grant) bool { return g.Requester == requester.Key() })
}

// EndMadeWith revokes the grants that were given with a credential: an access.DeviceKey or access.TokenNameKey.
func (s *Service) EndMadeWith(tx *ledger.Tx, credential string) error {
	return s.revokeWhere(tx, makerLostRight, func(g *policy.Grant) bool { return slices.Contains(g.Maker.Credentials, credential) })
}

// Review follows a change of routes or people. It revokes each grant whose maker could no longer give it.
func (s *Service) Review(tx *ledger.Tx, current *config.Config, roster access.Roster) error {
	return s.revokeWhere(tx, makerLostRight, func(g *policy.Grant) bool { return !g.MakerKeepsRight(current, roster) })
}

func (s *Service) revokeWhere(tx *ledger.Tx, by string, ends func(*policy.Grant) bool) error {
	live, err := store.LiveGrants(tx)
	for _, grant := range live {
		if !ends(grant) {
			continue
		}
		if _, err := s.revoke(tx, grant, by); err != nil {
			return err
		}
	}
	return err
}

func (s *Service) revoke(tx *ledger.Tx, grant *policy.Grant, by string) (bool, error) {
	applied, err := store.RevokeGrant(tx, grant.ID, by)
	if !applied {
		return false, err
	}
	grant.Revoked, grant.RevokedBy = tx.Now, by
	return true, s.journal.Append(tx, journal.Entry{Type: journal.GrantRevoked, Subject: grant.ID, Summary: grant.Shown.Summary, Details: journal.Details{"by": by}})
}
