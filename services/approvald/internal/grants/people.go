package grants

import (
	"slices"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// RestingOn lists the live grants that a person gave, that are for one of some requesters, or that were given with
// one of some credentials.
func (s *Service) RestingOn(q ledger.Querier, person string, requesters []access.Requester, credentials []string) (held []*pb.Holding, _ error) {
	now := s.ledger.Reading()
	live, err := store.LiveGrantsAt(q, now.Clock)
	for _, grant := range live {
		isFor := slices.ContainsFunc(requesters, func(r access.Requester) bool { return r.Key() == grant.Requester })
		madeWith := slices.ContainsFunc(credentials, func(key string) bool { return slices.Contains(grant.Maker.Credentials, key) })
		if isFor || madeWith || grant.Maker.Reviewer == person {
			held = append(held, &pb.Holding{
				Kind: pb.HoldingKind_HOLDING_KIND_GRANT, Id: grant.ID, Name: grant.Shown.Summary,
				CreateTime: grant.Shown.CreateTime, ExpireTime: now.Wall(grant.Expires).Proto(),
			})
		}
	}
	return held, err
}
