package grpcapi

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

var _ = permit(table{
	pb.ApprovalService_ReadAttachment_FullMethodName: {scope: access.ScopeApprovals, roles: []access.Role{access.Agent, access.Channel, access.Auditor}},
	pb.ApprovalService_Notify_FullMethodName:         requesters.onlyWhenConfirmed(),
})
