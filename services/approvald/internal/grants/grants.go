// Package grants keeps the standing permissions that allow-always makes. What one covers is for policy to say.
package grants

import (
	"context"
	"math"
	"strconv"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

const (
	defaultPageSize = 200
	maxPageSize     = 500
)

// Service makes, lists and ends grants.
type Service struct {
	ledger  *ledger.Ledger
	journal *journal.Journal
	key     *keyring.Key
	names   access.Names
}

// New returns a Service.
func New(l *ledger.Ledger, j *journal.Journal, key *keyring.Key, names access.Names) *Service {
	return &Service{ledger: l, journal: j, key: key, names: names}
}

// Sender returns the person in a chat that a request names, or nil.
func Sender(id string) *pb.ChatSender {
	if id == "" {
		return nil
	}
	return &pb.ChatSender{SenderId: id}
}

// List returns a page of the grants that the caller may see.
func (s *Service) List(ctx context.Context, caller *access.Caller, current *config.Config, req *pb.ListGrantsRequest) (*pb.ListGrantsResponse, error) {
	caller, err := caller.ActingFor(Sender(req.SenderId), s.names)
	if err != nil {
		return nil, err
	}
	if req.Id != "" {
		return s.listOne(ctx, caller, current, req.Id)
	}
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
	response, now := &pb.ListGrantsResponse{}, s.ledger.Reading()
	for {
		some, err := store.GrantsBefore(s.ledger.Reader(ctx), now.Clock, before, req.IncludeEnded, maxPageSize)
		if len(some) == 0 {
			return response, err
		}
		for _, grant := range some {
			if s.mayList(caller, current, grant) {
				if len(response.Grants) == size {
					response.NextPageToken = strconv.FormatInt(before, 36)
					return response, nil
				}
				response.Grants = append(response.Grants, grant.Snapshot(now))
			}
			before = grant.Sequence
		}
	}
}
