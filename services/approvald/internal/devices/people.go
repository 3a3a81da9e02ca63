package devices

import (
	"errors"
	"slices"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// Holder lists and removes people's devices. Merely unnamed, a device could still answer every request that has no reviewer list.
func (s *Service) Holder() identity.Holder {
	return identity.Holder{List: s.holdings, End: s.unpairAllOf}
}

func (s *Service) holdings(q ledger.Querier) (held []*pb.Holding, _ error) {
	paired, err := store.Devices(q)
	now := s.Ledger.Reading()
	for _, device := range paired {
		r := (*record)(device)
		holding := &pb.Holding{
			Kind: pb.HoldingKind_HOLDING_KIND_DEVICE, Reviewer: s.reviewerOf(r.ID), Id: r.ID, Name: r.name(),
			CreateTime: r.Created.Proto(), ExpireTime: now.Wall(r.Expires).Proto(),
		}
		switch scopes := r.liveScopes(RoleOperator); {
		case slices.Contains(scopes, access.ScopeAdmin):
			holding.Detail = "admin"
		case slices.Contains(scopes, access.ScopeAudit):
			holding.Detail = "auditor"
		}
		held = append(held, holding)
	}
	return held, err
}

func (s *Service) unpairAllOf(tx *ledger.Tx, person string) (err error) {
	// The ledger also has one that was enrolled earlier in this very commit.
	enrolments, err := store.EnrolmentsOf(tx, person)
	ids := s.People.Devices(person)
	for _, enrolment := range enrolments {
		if who := enrolment.Identity; who.Channel == "" && s.reviewerOf(who.ID) == "" {
			ids = append(ids, who.ID)
		}
	}
	for _, id := range ids {
		err = errors.Join(err, s.unpair(tx, id))
	}
	return err
}
