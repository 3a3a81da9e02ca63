package grpcapi

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

var _ = permit(table{
	pb.MaintenanceService_CreateBackup_FullMethodName:   admins,
	pb.MaintenanceService_ConfirmRestore_FullMethodName: admins,
	pb.MaintenanceService_CheckReady_FullMethodName:     {roles: []access.Role{access.Edge}},
	pb.MaintenanceService_GetStatus_FullMethodName:      admins,
})
