package grpcapi

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

var _ = permit(table{
	pb.DeviceService_WhoAmI_FullMethodName:            {connected: true, roles: []access.Role{access.Edge}},
	pb.DeviceService_ListDevices_FullMethodName:       pairers,
	pb.DeviceService_WatchDevices_FullMethodName:      pairers,
	pb.DeviceService_ApprovePairing_FullMethodName:    pairers,
	pb.DeviceService_RejectPairing_FullMethodName:     pairers,
	pb.DeviceService_RenameDevice_FullMethodName:      pairers,
	pb.DeviceService_RemoveDevice_FullMethodName:      pairers,
	pb.DeviceService_RotateDeviceToken_FullMethodName: pairers,
	pb.DeviceService_RevokeDeviceToken_FullMethodName: pairers,
	pb.DeviceService_CreateSetupCode_FullMethodName:   admins,
	pb.DeviceService_GetSetupStatus_FullMethodName:    admins,
})
