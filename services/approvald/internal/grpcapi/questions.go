package grpcapi

import (
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

var _ = permit(table{
	pb.ApprovalService_ReadAttachment_FullMethodName: {scope: access.ScopeApprovals, roles: []access.Role{access.Agent, access.Channel, access.Auditor}},
	pb.ApprovalService_Notify_FullMethodName:         requesters.onlyWhenConfirmed(),
})

func (a Approvals) ReadAttachment(ctx context.Context, req *pb.ReadAttachmentRequest) (*pb.ReadAttachmentResponse, error) {
	return a.Service.ReadAttachment(ctx, callerOf(ctx), req)
}

func (a Approvals) Notify(ctx context.Context, req *pb.NotifyRequest) (*pb.NotifyResponse, error) {
	return a.Service.Notify(withSurface(ctx), req)
}
