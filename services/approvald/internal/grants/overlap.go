package grants

import (
	"context"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// listOne is List for a request that names a grant.
func (s *Service) listOne(ctx context.Context, caller *access.Caller, current *config.Config, id string) (*pb.ListGrantsResponse, error) {
	q := s.ledger.Reader(ctx)
	grant, err := store.Grant(q, id)
	if grant == nil || err != nil || !s.mayList(caller, current, grant) {
		return &pb.ListGrantsResponse{}, err
	}
	overlapping, err := s.overlapping(q, caller, current, grant)
	return &pb.ListGrantsResponse{Grants: []*pb.Grant{grant.Snapshot(s.ledger.Reading())}, Overlapping: overlapping}, err
}

// mayList also admits auditors, who cannot revoke.
func (s *Service) mayList(caller *access.Caller, current *config.Config, grant *policy.Grant) bool {
	return caller.SeesEverything() || grant.VisibleTo(caller, current, s.names)
}

// overlapping returns the live grants that the caller may see and that may cover some of the same.
func (s *Service) overlapping(q ledger.Querier, caller *access.Caller, current *config.Config, grant *policy.Grant) (found []*pb.Grant, _ error) {
	now := s.ledger.Reading()
	live, err := store.LiveGrantsOf(q, now.Clock, grant.Requester)
	for _, other := range live {
		if len(found) < defaultPageSize && grant.Overlaps(other) && s.mayList(caller, current, other) {
			found = append(found, other.Snapshot(now))
		}
	}
	return found, err
}
