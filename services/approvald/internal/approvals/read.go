package approvals

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const (
	defaultListSize = 100
	maxPageSize     = 1000
	// Keeps a page or a replay under the 4 MiB that gRPC clients accept by default.
	maxPageBytes = 3 << 20
)

// find returns the record with exactly this id, or nil, and its entry if it is pending.
func (s *Service) find(q ledger.Querier, id string) (*Record, *entry, error) {
	if e := s.pending.get(id); e != nil {
		return e.record, e, nil
	}
	if id == "" || len(id) > maxIDLength {
		return nil, nil, nil
	}
	record, err := Load(q, id)
	// A pending row without an entry belongs to a request that has not been acknowledged yet.
	if err != nil || record == nil || record.Status == statusPending {
		return nil, nil, err
	}
	if left := s.remnants.get(id); left != nil {
		record.Requester.ConnectionID = left.connectionID
	}
	return record, nil, nil
}

// current is find with the deadline applied.
func (s *Service) current(ctx context.Context, id string) (*Record, *entry, error) {
	record, e, err := s.find(s.Ledger.Reader(ctx), id)
	if e == nil || !e.deadline.passed(s.now()) {
		return record, e, err
	}
	if err := s.expire([]*entry{e}); err != nil {
		return nil, nil, err
	}
	return s.find(s.Ledger.Reader(ctx), id)
}

// Get returns one approval to a reviewer, or to the token that asked for it.
func (s *Service) Get(ctx context.Context, caller *access.Caller, req *pb.GetApprovalRequest) (*pb.GetApprovalResponse, error) {
	caller, err := s.actingFor(caller, req.Sender)
	if err != nil {
		return nil, err
	}
	visible := func(r *Record) bool {
		return s.Admits(caller, r, access.Read) || caller.Role == access.Agent && r.Requester.Is(caller)
	}
	id := req.Id
	if req.MatchRef {
		if id, err = IDOfRef(s.Ledger.Reader(ctx), id); err != nil {
			return nil, err
		}
	}
	var record *Record
	if req.MatchPrefix {
		record, err = s.lookUp(ctx, caller, id, fromPerson, visible)
	} else if record, _, err = s.current(ctx, id); err == nil && (record == nil || !visible(record)) {
		err = errNotFound
	}
	if err != nil {
		return nil, err
	}
	return &pb.GetApprovalResponse{Approval: s.Snapshot(record, caller)}, nil
}

// Wait returns an approval once it is settled, or once the request's timeout has passed.
func (s *Service) Wait(ctx context.Context, caller *access.Caller, req *pb.WaitApprovalRequest) (*pb.WaitApprovalResponse, error) {
	visible := func(r *Record) bool {
		return r != nil && (req.Kind == 0 || req.Kind == r.Kind) && (r.Requester.Is(caller) || s.Admits(caller, r, access.Inbox))
	}
	record, e, err := s.current(ctx, req.Id)
	if err == nil && e != nil && visible(record) {
		record, err = s.await(ctx, caller, e, req.Timeout)
	}
	// The caller may have lost its standing while it waited.
	switch {
	case err != nil:
		return nil, err
	case caller.Revoked():
		return nil, fault.ErrRevoked
	case !visible(record):
		return nil, errNotFound
	}
	return &pb.WaitApprovalResponse{Approval: s.Snapshot(record, caller)}, nil
}

func (s *Service) await(ctx context.Context, caller *access.Caller, e *entry, timeout *durationpb.Duration) (*Record, error) {
	if e.record.Requester.Is(caller) {
		e.waiters.add(1)
		defer e.waiters.add(-1)
	}
	var patience <-chan time.Time
	if timeout != nil {
		timer := time.NewTimer(timeout.AsDuration())
		defer timer.Stop()
		patience = timer.C
	}
	select {
	case <-e.settled:
		return e.result, nil
	case <-patience:
		record, _, err := s.current(ctx, e.record.ID)
		return record, err
	case <-s.stopped:
		select {
		case <-e.settled:
			return e.result, nil
		default:
			return nil, fault.ErrShuttingDown
		}
	case <-caller.Ended().Done():
		return nil, fault.ErrRevoked
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// List returns a page of the pending approvals that the caller may review.
func (s *Service) List(caller *access.Caller, req *pb.ListApprovalsRequest) (*pb.ListApprovalsResponse, error) {
	caller, err := s.actingFor(caller, req.Sender)
	if err != nil {
		return nil, err
	}
	size, err := fault.PageSize(req.PageSize, defaultListSize, maxPageSize)
	if err != nil {
		return nil, err
	}
	var after uint64
	if req.PageToken != "" {
		var epoch int64
		if _, err := fmt.Sscanf(req.PageToken, "%x-%x", &epoch, &after); err != nil {
			return nil, fault.ErrPageToken
		}
		if epoch != s.Epoch {
			after = 0 // all that is pending is newer than the token
		}
	}
	page, more, err := s.pendingPage(size, func(e *entry) bool {
		return e.sequence > after && (req.Kind == 0 || req.Kind == e.record.Kind) && s.Admits(caller, e.record, access.Inbox)
	})
	response := &pb.ListApprovalsResponse{}
	for _, e := range page {
		response.Approvals = append(response.Approvals, s.Snapshot(e.record, caller))
	}
	if more {
		response.NextPageToken = fmt.Sprintf("%x-%x", s.Epoch, page[len(page)-1].sequence)
	}
	return response, err
}

// pendingPage expires what is overdue, then returns the oldest wanted entries that fit a page.
func (s *Service) pendingPage(size int, wanted func(*entry) bool) (page []*entry, more bool, err error) {
	if _, err := s.expireOverdue(); err != nil {
		return nil, false, err
	}
	room := maxPageBytes
	page = s.pending.matching(func(e *entry) bool {
		if more || !wanted(e) {
			return false
		}
		size, room = size-1, room-e.size-proto.Size(e.record.Source)
		more = size < 0 || room < 0
		return !more
	})
	return page, more, nil
}
