package lifecycle

import (
	"slices"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// AskedBy lists what EndRequester would end for some requesters: their pending requests and unused allows.
func (s *Service) AskedBy(q ledger.Querier, requesters []access.Requester) (held []*pb.Holding, _ error) {
	add := func(r *approval.Record) {
		held = append(held, &pb.Holding{Kind: pb.HoldingKind_HOLDING_KIND_REQUEST, Id: r.ID, Name: r.Summary(), CreateTime: r.Created.Proto()})
	}
	for _, r := range s.pending.all() {
		if slices.ContainsFunc(requesters, func(requester access.Requester) bool { return requester.Key() == r.Requester.Key() }) {
			add(r.Record)
		}
	}
	for _, requester := range requesters {
		allowed, err := store.UsableOfRequester(q, s.Ledger.Clock(), requester)
		if err != nil {
			return nil, err
		}
		for _, id := range allowed {
			r, err := store.Approval(q, id)
			if err != nil {
				return nil, err
			}
			if r != nil {
				add(r)
			}
		}
	}
	return held, nil
}
