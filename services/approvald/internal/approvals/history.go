package approvals

import (
	"context"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const (
	defaultHistorySize = 50
	historyStep        = 128
)

// Each of these is one seek and reads only an index, so a call that has been cancelled soon gives its connection back.
const (
	positionRange = ` resolved_at_ms > 0 AND resolved_at_ms >= ? AND (resolved_at_ms, approval_id) < (?, ?)
		ORDER BY resolved_at_ms DESC, approval_id DESC LIMIT ?`

	allPositions     = `SELECT resolved_at_ms, approval_id FROM operator_approvals WHERE` + positionRange
	outcomePositions = `SELECT resolved_at_ms, approval_id FROM operator_approvals WHERE kind = ? AND status = ? AND` + positionRange
	agentPositions   = `SELECT resolved_at_ms, approval_id FROM operator_approvals WHERE source_agent_id = ? AND kind = ? AND status = ? AND` + positionRange
	viewerPositions  = `SELECT resolved_at_ms, approval_id FROM operator_approval_viewers WHERE viewer = ? AND` + positionRange
)

// History returns a page of the settled approvals that the caller may review.
func (s *Service) History(ctx context.Context, caller *access.Caller, req *pb.ListHistoryRequest) (*pb.ListHistoryResponse, error) {
	size, err := fault.PageSize(req.PageSize, defaultHistorySize, maxPageSize)
	if err != nil {
		return nil, err
	}
	if _, err := s.expireOverdue(); err != nil {
		return nil, err
	}
	reader := s.Ledger.Reader(ctx)
	positions, err := s.historyPositions(reader, caller, req, size+1)
	if err != nil {
		return nil, err
	}
	response, room := &pb.ListHistoryResponse{}, maxPageBytes
	for i, at := range positions {
		record, err := Load(reader, at.id)
		if err != nil {
			return nil, err
		}
		// The index only finds candidates. The same rule as everywhere else decides.
		var approval *pb.Approval
		if s.Admits(caller, record, access.Read) {
			approval = s.Snapshot(record, caller)
		}
		if room -= proto.Size(approval); i == size || room < 0 {
			response.NextPageToken = positions[i-1].token()
			break
		}
		if approval != nil {
			response.Approvals = append(response.Approvals, approval)
		}
	}
	return response, nil
}

func (s *Service) historyPositions(q ledger.Querier, caller *access.Caller, req *pb.ListHistoryRequest, limit int) ([]position, error) {
	if req.Kind != 0 && words.Of(req.Kind) == "" || req.Status != 0 && words.Of(req.Status) == "" {
		return nil, fault.Invalid("kind or status is unknown")
	}
	before := position{resolved: math.MaxInt64}
	if req.Until != nil {
		before.resolved = ledger.At(req.Until.AsTime())
	}
	if req.PageToken != "" {
		last, err := parsePosition(req.PageToken)
		if err != nil {
			return nil, err
		}
		before = slices.MinFunc([]position{before, last}, position.compare)
	}
	index := func(query string, key ...any) positions {
		return func(before position, limit int) ([]position, error) {
			return ledger.All(q, scanPosition, query, slices.Concat(key, []any{ledger.At(req.Since.AsTime()), before.resolved, before.id, limit})...)
		}
	}
	var viewers []positions
	for _, viewer := range caller.ViewerKeys(s.Names.ReviewerOf(access.Identity{ID: caller.DeviceID})) {
		viewers = append(viewers, index(viewerPositions, viewer))
	}
	var matches []positions
	for _, kind := range wordOrAll(req.Kind) {
		for _, status := range wordOrAll(req.Status) {
			if req.AgentId == "" {
				matches = append(matches, index(outcomePositions, kind, status))
			} else {
				matches = append(matches, index(agentPositions, req.AgentId, kind, status))
			}
		}
	}
	switch filtered := req.Kind != 0 || req.Status != 0 || req.AgentId != ""; {
	case !filtered && caller.IsAdmin():
		return index(allPositions)(before, limit)
	case !filtered:
		return union(viewers)(before, limit)
	case caller.IsAdmin():
		return union(matches)(before, limit)
	}
	return intersection(union(matches), union(viewers), historyStep)(before, limit)
}

func wordOrAll[E words.Enum](value E) []string {
	if value == 0 {
		return words.All[E]()
	}
	return []string{words.Of(value)}
}

func scanPosition(row ledger.Row) (p position, err error) {
	err = row.Scan(&p.resolved, &p.id)
	return p, err
}
