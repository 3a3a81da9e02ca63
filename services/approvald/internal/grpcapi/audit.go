package grpcapi

import (
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/journal"
)

var _ = permit(table{
	pb.AuditService_ListJournal_FullMethodName:   auditors,
	pb.AuditService_ExportJournal_FullMethodName: auditors,
	pb.AuditService_GetJournalKey_FullMethodName: auditors,
	pb.AuditService_WatchChanges_FullMethodName:  {scope: access.ScopeApprovals, roles: []access.Role{access.Auditor}},
})

// Audit serves AuditService.
type Audit struct {
	pb.UnsafeAuditServiceServer
	Journal *journal.Journal
}

func (a Audit) ListJournal(ctx context.Context, req *pb.ListJournalRequest) (*pb.ListJournalResponse, error) {
	return a.Journal.List(ctx, req)
}

func (a Audit) ExportJournal(req *pb.ExportJournalRequest, stream pb.AuditService_ExportJournalServer) error {
	return a.Journal.Export(stream.Context(), req, stream.Send)
}

func (a Audit) GetJournalKey(context.Context, *pb.GetJournalKeyRequest) (*pb.GetJournalKeyResponse, error) {
	key, err := a.Journal.PublicKey()
	return &pb.GetJournalKeyResponse{PublicKey: key}, err
}

func (a Audit) WatchChanges(_ *pb.WatchChangesRequest, stream pb.AuditService_WatchChangesServer) error {
	return a.Journal.WatchChanges(stream.Context(), callerOf(stream.Context()), stream.Send)
}
