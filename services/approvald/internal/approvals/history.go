package approvals

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const defaultHistorySize = 50

// position is a place in history, which runs by settling time and then id, both descending.
type position struct {
	resolved ledger.Millis
	id       string
}

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.resolved, other.resolved), strings.Compare(p.id, other.id))
}

func (p position) token() string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", p.resolved, p.id))
}

func parsePosition(token string) (p position, err error) {
	text, err := base64.RawURLEncoding.DecodeString(token)
	if err == nil {
		_, err = fmt.Sscanf(string(text), "%d %s", &p.resolved, &p.id)
	}
	if err != nil || p.token() != token {
		return p, fault.ErrPageToken
	}
	return p, nil
}

const (
	historyFilter = ` AND (?4 = '' OR a.kind = ?4) AND (?5 = '' OR a.status = ?5) AND (?6 = '' OR a.source_agent_id = ?6) `

	allPositions = `SELECT a.resolved_at_ms, a.approval_id FROM operator_approvals a
		WHERE a.resolved_at_ms >= ?3 AND a.resolved_at_ms > 0 AND (a.resolved_at_ms, a.approval_id) < (?1, ?2)` + historyFilter +
		`ORDER BY a.resolved_at_ms DESC, a.approval_id DESC LIMIT ?7`

	viewerPositions = `SELECT v.resolved_at_ms, v.approval_id FROM operator_approval_viewers v CROSS JOIN operator_approvals a USING (approval_id)
		WHERE v.resolved_at_ms >= ?3 AND (v.resolved_at_ms, v.approval_id) < (?1, ?2)` + historyFilter +
		`AND v.viewer = ?8 ORDER BY v.resolved_at_ms DESC, v.approval_id DESC LIMIT ?7`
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
	scan := func(row ledger.Row) (p position, err error) {
		err = row.Scan(&p.resolved, &p.id)
		return p, err
	}
	args := []any{before.resolved, before.id, ledger.At(req.Since.AsTime()), words.Of(req.Kind), words.Of(req.Status), req.AgentId, limit}
	if caller.IsAdmin() {
		return ledger.All(q, scan, allPositions, args...)
	}
	var merged []position
	for _, viewer := range caller.ViewerKeys(s.Names.ReviewerOf(access.Identity{ID: caller.DeviceID})) {
		some, err := ledger.All(q, scan, viewerPositions, append(args, viewer)...)
		if err != nil {
			return nil, err
		}
		merged = append(merged, some...)
	}
	slices.SortFunc(merged, func(a, b position) int { return b.compare(a) })
	return slices.Compact(merged), nil
}
