// Package history searches the settled approvals.
package history

import (
	"context"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	defaultPageSize = 50
	// stepSize is how much of each index an intersection reads at a time.
	stepSize = 128
)

// Reader reads the ledger's history.
type Reader struct {
	ledger *ledger.Ledger
	names  access.Names
	links  approval.Links
}

// New returns the reader of a ledger.
func New(l *ledger.Ledger, names access.Names, links approval.Links) *Reader {
	return &Reader{ledger: l, names: names, links: links}
}

// List returns a page of the settled approvals that the caller may review or, for an agent token, has asked for.
func (h *Reader) List(ctx context.Context, caller *access.Caller, req *pb.ListHistoryRequest) (*pb.ListHistoryResponse, error) {
	size, err := fault.PageSize(req.PageSize, defaultPageSize, approval.MaxPageSize)
	if err != nil {
		return nil, err
	}
	reader := h.ledger.Reader(ctx)
	find := h.find
	if caller.Role == access.Agent {
		find = h.findOwn
	}
	positions, err := find(reader, caller, req, size+1)
	if err != nil {
		return nil, err
	}
	response, room := &pb.ListHistoryResponse{}, approval.MaxPageBytes
	for i, at := range positions {
		record, err := store.Approval(reader, at.id)
		if err != nil {
			return nil, err
		}
		// The index only finds candidates. The same rule as everywhere else decides.
		var snapshot *pb.Approval
		if record != nil && (record.Admits(caller, access.Read, h.names) || record.AskedBy(caller)) {
			snapshot = record.Snapshot(caller, h.links)
		}
		if err := h.NameGrants(ctx, snapshot); err != nil {
			return nil, err
		}
		room -= proto.Size(snapshot)
		if i == size || room < 0 {
			response.NextPageToken = positions[i-1].token()
			break
		}
		if snapshot != nil {
			response.Approvals = append(response.Approvals, snapshot)
		}
	}
	if req.WithNames {
		response.Requesters, response.Reviewers, err = h.namesFor(reader, caller)
	}
	return response, err
}

func (h *Reader) find(q ledger.Querier, caller *access.Caller, req *pb.ListHistoryRequest, limit int) ([]position, error) {
	if req.Kind != 0 && words.Of(req.Kind) == "" || req.Status != 0 && words.Of(req.Status) == "" {
		return nil, fault.Invalid("kind or status is unknown")
	}
	before := position{resolved: math.MaxInt64}
	if req.Until != nil {
		before.resolved = timestamp.At(req.Until.AsTime())
	}
	if req.PageToken != "" {
		last, err := parsePosition(req.PageToken)
		if err != nil {
			return nil, err
		}
		before = slices.MinFunc([]position{before, last}, position.compare)
	}
	if searchLength(req) > 0 {
		return h.search(q, caller, req, before, limit)
	}
	index := func(which store.HistoryIndex) positions {
		return func(before position, limit int) ([]position, error) {
			rows, err := store.HistoryPositions(q, which, timestamp.FromProto(req.Since), store.Position{Resolved: before.resolved, ID: before.id}, limit)
			found := make([]position, len(rows))
			for i, row := range rows {
				found[i] = position{row.Resolved, row.ID}
			}
			return found, err
		}
	}
	var viewers []positions
	for _, viewer := range caller.ViewerKeys(h.names) {
		viewers = append(viewers, index(store.ByViewer(viewer)))
	}
	var matches []positions
	for _, kind := range wordOrAll(req.Kind) {
		for _, status := range wordOrAll(req.Status) {
			if req.AgentId == "" {
				matches = append(matches, index(store.ByOutcome(kind, status)))
			} else {
				matches = append(matches, index(store.ByAgent(req.AgentId, kind, status)))
			}
		}
	}
	switch filtered := req.Kind != 0 || req.Status != 0 || req.AgentId != ""; {
	case !filtered && caller.SeesEverything():
		return index(store.AllSettled())(before, limit)
	case !filtered:
		return union(viewers)(before, limit)
	case !byViewer(caller):
		return union(matches)(before, limit)
	}
	return intersection(union(matches), union(viewers), stepSize)(before, limit)
}

func wordOrAll[E words.Enum](value E) []string {
	if value == 0 {
		return words.All[E]()
	}
	return []string{words.Of(value)}
}
