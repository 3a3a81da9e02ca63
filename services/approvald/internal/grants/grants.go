// Package grants keeps the standing permissions that allow-always makes. What one covers is for policy to say.
package grants

import (
	"context"
	"math"
	"strconv"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/sessions"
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

// Add stores the grant of an allow-always that the transaction's caller has just given. The terms must have passed
// policy.CheckTerms.
func (s *Service) Add(tx *ledger.Tx, r *approval.Record, subject *policy.GrantSubject, terms *pb.GrantTerms) error {
	digest := subject.Digest(s.key, terms)
	grant := &policy.Grant{
		ID: r.Outcome.GrantIDs[0], Requester: r.Requester.Key(), Digest: digest[:], Risks: policy.RiskSetOf(r.Presentation.Risks),
		Viewers: r.Viewers(), Maker: tx.Caller.Maker(s.names), Shown: policy.DescribeGrant(r.Presentation, terms),
	}
	if lifetime := terms.GetLifetime(); lifetime != nil {
		grant.Expires = tx.Clock.Add(lifetime.AsDuration())
	}
	shown := grant.Shown
	shown.Id, shown.ApprovalId, shown.CreatedBy, shown.CreateTime = grant.ID, r.ID, r.Outcome.Resolver.Name, tx.Now.Proto()
	if err := store.InsertGrant(tx, grant); err != nil {
		return err
	}
	return s.journal.Append(tx, journal.Entry{Type: journal.GrantCreated, Subject: grant.ID, Summary: shown.Summary, Details: journal.Details{"approval": r.ID}})
}

// Candidates returns the live grants that could cover a request, newest first.
func (s *Service) Candidates(tx *ledger.Tx, r *approval.Record, subject *policy.GrantSubject) ([]*policy.Grant, error) {
	var ancestors []string
	// A key that sanitizing has changed may have become another session's.
	if session := r.Source.SessionKey; session == subject.Session && len(r.Audience) > 1 {
		found, err := sessions.Ancestors(tx, session, r.Requester)
		if err != nil {
			return nil, err
		}
		ancestors = found
	}
	return store.LiveGrantsByDigest(tx, tx.Clock, subject.Candidates(s.key, ancestors))
}

// List returns a page of the grants that the caller may see.
func (s *Service) List(ctx context.Context, caller *access.Caller, req *pb.ListGrantsRequest) (*pb.ListGrantsResponse, error) {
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
			if grant.VisibleTo(caller, s.names) {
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
