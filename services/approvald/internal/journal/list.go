package journal

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/approvald/approvald/internal/audit"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	defaultPageSize = 50
	maxPageSize     = 1000
	// The journal has no index, which would slow every change. A page ends after this many reads instead.
	maxReadsPerPage = 64
)

// List returns a page of the entries that match, newest first.
func (j *Journal) List(ctx context.Context, req *pb.ListJournalRequest) (*pb.ListJournalResponse, error) {
	size, err := fault.PageSize(req.PageSize, defaultPageSize, maxPageSize)
	if err != nil {
		return nil, err
	}
	if req.Type != "" && !slices.ContainsFunc(types, func(known Type) bool { return hasType(string(known), req.Type) }) {
		return nil, fault.Invalid("type must be one of %s, or a whole type such as %s", strings.Join(families(), ", "), TokenCreated)
	}
	before := int64(math.MaxInt64)
	if req.PageToken != "" {
		if before, err = strconv.ParseInt(req.PageToken, 36, 64); err != nil {
			return nil, fault.ErrPageToken
		}
	}
	response := &pb.ListJournalResponse{}
	for range maxReadsPerPage {
		rows, err := store.JournalBefore(j.ledger.Reader(ctx), before, rowsPerRead)
		if len(rows) == 0 {
			return response, err
		}
		for _, row := range rows {
			if row.Latest < timestamp.FromProto(req.Since) {
				return response, nil
			}
			if entry, intact := j.read(row); !intact || matches(entry, req) {
				if len(response.Entries) == size {
					response.NextPageToken = strconv.FormatInt(before, 36)
					return response, nil
				}
				response.Entries = append(response.Entries, entryProto(entry, intact))
			}
			before = row.Seq
		}
	}
	response.NextPageToken = strconv.FormatInt(before, 36)
	return response, nil
}

func hasType(actual, wanted string) bool {
	return actual == wanted || strings.HasPrefix(actual, wanted+".")
}

func matches(e *audit.Entry, req *pb.ListJournalRequest) bool {
	return (req.Type == "" || hasType(e.Type, req.Type)) &&
		(req.Subject == "" || e.Subject == req.Subject) &&
		(req.Actor == "" || strings.EqualFold(e.Actor.Name, req.Actor) || e.Actor.ID == req.Actor) &&
		(req.Since == nil || !e.Time.Before(req.Since.AsTime())) &&
		(req.Until == nil || e.Time.Before(req.Until.AsTime()))
}

func entryProto(e *audit.Entry, intact bool) *pb.JournalEntry {
	return &pb.JournalEntry{
		Seq: e.Seq, Time: timestamppb.New(e.Time), Type: e.Type, Subject: e.Subject, Summary: e.Summary, Digest: e.Digest,
		Actor:   &pb.Actor{Kind: e.Actor.Kind, Id: e.Actor.ID, Name: e.Actor.Name, Surface: e.Actor.Surface, Via: e.Actor.Via},
		Details: e.Details, Hash: e.Hash, Damaged: !intact,
	}
}
