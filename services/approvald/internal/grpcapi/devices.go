package grpcapi

import (
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/devices"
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

// Devices serves DeviceService.
type Devices struct {
	pb.UnsafeDeviceServiceServer
	Service *devices.Service
}

func (d Devices) WhoAmI(ctx context.Context, _ *pb.WhoAmIRequest) (*pb.WhoAmIResponse, error) {
	return d.Service.WhoAmI(callerOf(ctx)), nil
}

func (d Devices) ListDevices(ctx context.Context, _ *pb.ListDevicesRequest) (*pb.ListDevicesResponse, error) {
	return d.Service.ListDevices(ctx, callerOf(ctx))
}

func (d Devices) WatchDevices(_ *pb.WatchDevicesRequest, stream pb.DeviceService_WatchDevicesServer) error {
	return d.Service.WatchDevices(stream.Context(), callerOf(stream.Context()), stream.Send)
}

func (d Devices) GetSetupStatus(ctx context.Context, req *pb.GetSetupStatusRequest) (*pb.GetSetupStatusResponse, error) {
	return d.Service.GetSetupStatus(ctx, req)
}

func (d Devices) ApprovePairing(ctx context.Context, req *pb.ApprovePairingRequest) (*pb.ApprovePairingResponse, error) {
	return d.Service.ApprovePairing(callerOf(ctx), req)
}

func (d Devices) RejectPairing(ctx context.Context, req *pb.RejectPairingRequest) (*pb.RejectPairingResponse, error) {
	return d.Service.RejectPairing(callerOf(ctx), req)
}

func (d Devices) RenameDevice(ctx context.Context, req *pb.RenameDeviceRequest) (*pb.RenameDeviceResponse, error) {
	return d.Service.RenameDevice(callerOf(ctx), req)
}

func (d Devices) RemoveDevice(ctx context.Context, req *pb.RemoveDeviceRequest) (*pb.RemoveDeviceResponse, error) {
	return d.Service.RemoveDevice(callerOf(ctx), req)
}

func (d Devices) RotateDeviceToken(ctx context.Context, req *pb.RotateDeviceTokenRequest) (*pb.RotateDeviceTokenResponse, error) {
	return d.Service.RotateDeviceToken(callerOf(ctx), req)
}

func (d Devices) RevokeDeviceToken(ctx context.Context, req *pb.RevokeDeviceTokenRequest) (*pb.RevokeDeviceTokenResponse, error) {
	return d.Service.RevokeDeviceToken(callerOf(ctx), req)
}

func (d Devices) CreateSetupCode(ctx context.Context, req *pb.CreateSetupCodeRequest) (*pb.CreateSetupCodeResponse, error) {
	return d.Service.CreateSetupCode(callerOf(ctx), req)
}
