package lifecycle

import (
	"context"
	"fmt"
	"time"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/action"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

const (
	defaultListSize = 100
	maxReplay       = 1000
)

var errNotFound = fault.New(fault.NotFound, "approval not found", "Check the id; `approvalctl pending` lists what is waiting.")

// find returns the record with exactly this id, or nil.
func (s *Service) find(q ledger.Querier, id string) (*approval.Record, error) {
	if e := s.pending.get(id); e != nil {
		if _, writing := q.(*ledger.Tx); writing {
			return e.latest.Load(), nil
		}
		return e.record(), nil
	}
	if id == "" || len(id) > action.MaxIDLength {
		return nil, nil
	}
	record, err := store.Approval(q, id)
	// A pending row without an entry belongs to a request that has not been acknowledged yet.
	if err != nil || record == nil || record.Status == approval.Pending {
		return nil, err
	}
	record.Requester.ConnectionID = s.volatile.get(id).connectionID
	return record, nil
}

// current is find with the deadline applied.
func (s *Service) current(ctx context.Context, id string) (*approval.Record, error) {
	record, err := s.find(s.Ledger.Reader(ctx), id)
	if record == nil || !record.Overdue(s.Ledger.Clock()) {
		return record, err
	}
	if err := s.Ledger.Write(func(tx *ledger.Tx) error {
		tx.UseReserve() // a read waits for this, also on a full disk
		return s.expire(tx, id)
	}); err != nil {
		return nil, err
	}
	return s.find(s.Ledger.Reader(ctx), id)
}

// ExpireOverdue settles every record whose deadline has passed, so that a list or a search shows them rightly.
func (s *Service) ExpireOverdue() error { return s.deadlines.Fire() }

// Get returns one approval to a reviewer, or to the token that asked for it.
func (s *Service) Get(ctx context.Context, caller *access.Caller, req *pb.GetApprovalRequest) (*pb.GetApprovalResponse, error) {
	caller, err := caller.ActingFor(req.Sender, s.Names)
	if err != nil {
		return nil, err
	}
	visible := func(r *approval.Record) bool {
		return r.Admits(caller, access.Read, s.Names) || r != nil && r.AskedBy(caller)
	}
	id := req.Id
	if req.MatchRef {
		if id, err = store.IDOfRef(s.Ledger.Reader(ctx), id); err != nil {
			return nil, err
		}
	}
	var record *approval.Record
	if req.MatchPrefix {
		record, err = s.lookUp(ctx, caller, id, fromPerson, visible)
	} else {
		record, err = s.current(ctx, id)
	}
	if err != nil {
		return nil, err
	}
	if !visible(record) {
		return nil, errNotFound
	}
	return &pb.GetApprovalResponse{Approval: record.Snapshot(caller, s.Links)}, nil
}

// Wait returns an approval once it is settled, once the request's timeout has passed or, if asked, once it changes.
func (s *Service) Wait(ctx context.Context, caller *access.Caller, req *pb.WaitApprovalRequest) (*pb.WaitApprovalResponse, error) {
	visible := func(r *approval.Record) bool {
		return r != nil && (req.Kind == 0 || req.Kind == r.Kind) && (r.Requester.Is(caller) || r.Admits(caller, access.Inbox, s.Names))
	}
	record, err := s.current(ctx, req.Id)
	if visible(record) && record.Status == approval.Pending {
		record, err = s.await(ctx, caller, req)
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
	return &pb.WaitApprovalResponse{Approval: record.Snapshot(caller, s.Links)}, nil
}

func (s *Service) await(ctx context.Context, caller *access.Caller, req *pb.WaitApprovalRequest) (*approval.Record, error) {
	id, timeout := req.Id, req.Timeout
	e := s.pending.get(id)
	if e == nil {
		return s.current(ctx, id) // settled just now
	}
	if e.record().Requester.Is(caller) {
		e.waiters.enter()
		defer e.waiters.leave()
	}
	var timedOut <-chan time.Time
	if timeout != nil {
		timedOut = time.After(timeout.AsDuration())
	}
	var revised <-chan struct{}
	if req.AfterRevision != nil {
		revised = s.pending.nextRevision(e)
		if r := e.record(); r.Revision > *req.AfterRevision {
			return r, nil
		}
	}
	select {
	case <-e.settled:
	case <-revised:
	case <-timedOut:
		return s.current(ctx, id)
	case <-s.running.Done():
		if e.record().Status == approval.Pending {
			return nil, fault.ErrShuttingDown
		}
	case <-caller.Ended().Done():
		return nil, fault.ErrRevoked
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return e.record(), nil
}

// List returns a page of the pending approvals that the caller may review or, for an agent token, has asked for.
func (s *Service) List(caller *access.Caller, req *pb.ListApprovalsRequest) (*pb.ListApprovalsResponse, error) {
	caller, err := caller.ActingFor(req.Sender, s.Names)
	if err != nil {
		return nil, err
	}
	size, err := fault.PageSize(req.PageSize, defaultListSize, approval.MaxPageSize)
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
			after = 0 // the order is numbered anew at each start, so a durable request may be listed again
		}
	}
	page, more, err := s.pendingPage(size, func(r listed) bool {
		return r.sequence > after && (req.Kind == 0 || req.Kind == r.Kind) && (r.Admits(caller, access.Inbox, s.Names) || r.AskedBy(caller))
	})
	response := &pb.ListApprovalsResponse{}
	for _, r := range page {
		response.Approvals = append(response.Approvals, r.Snapshot(caller, s.Links))
	}
	if more {
		response.NextPageToken = fmt.Sprintf("%x-%x", s.Epoch, page[len(page)-1].sequence)
	}
	return response, err
}

// Subscribe sends a replay and then every change that the caller may see, until something ends the subscription.
func (s *Service) Subscribe(ctx context.Context, caller *access.Caller, req *pb.SubscribeApprovalsRequest, send func(*pb.SubscribeApprovalsResponse) error) error {
	replay := func(wanted func(*approval.Record) bool) (records []*approval.Record, more bool, _ error) {
		page, more, err := s.pendingPage(maxReplay, func(r listed) bool { return wanted(r.Record) })
		for _, r := range page {
			records = append(records, r.Record)
		}
		return records, more, err
	}
	return s.Hub.Subscribe(ctx, caller, req, s.Ledger.Now(), replay, send)
}

// pendingPage expires what is overdue, then returns the oldest wanted records that fit a page.
func (s *Service) pendingPage(size int, wanted func(listed) bool) (page []listed, more bool, _ error) {
	if err := s.ExpireOverdue(); err != nil {
		return nil, false, err
	}
	room := approval.MaxPageBytes
	for _, r := range s.pending.all() {
		if !wanted(r) {
			continue
		}
		room -= r.Size
		if len(page) == size || room < 0 {
			return page, true, nil
		}
		page = append(page, r)
	}
	return page, false, nil
}
