package grpcapi

import (
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/connections"
	"github.com/approvald/approvald/services/approvald/internal/devices"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
)

var _ = permit(table{
	pb.GatewayService_Connect_FullMethodName:               {roles: []access.Role{access.Edge}, needsConfirmed: true},
	pb.GatewayService_ConfirmHello_FullMethodName:          {connected: true},
	pb.GatewayService_RequestLegacyApproval_FullMethodName: operators.onlyWhenConfirmed(),
	pb.GatewayService_FindLegacyApproval_FullMethodName:    operators,
	pb.GatewayService_ResolveLegacyApproval_FullMethodName: operators,
	pb.GatewayService_Multiplex_FullMethodName:             operators,
})

// Gateway serves GatewayService.
type Gateway struct {
	pb.UnsafeGatewayServiceServer
	Devices   *devices.Service
	Approvals *lifecycle.Service
	// Nodes is told of each connection that opens or closes.
	Nodes connections.Watcher
}

func (g Gateway) Connect(req *pb.ConnectRequest, stream pb.GatewayService_ConnectServer) error {
	return g.Devices.Connect(stream.Context(), req, stream.Send, g.Nodes)
}

func (g Gateway) ConfirmHello(ctx context.Context, _ *pb.ConfirmHelloRequest) (*pb.ConfirmHelloResponse, error) {
	return &pb.ConfirmHelloResponse{}, g.Devices.ConfirmHello(callerOf(ctx))
}

func (g Gateway) RequestLegacyApproval(req *pb.RequestLegacyApprovalRequest, stream pb.GatewayService_RequestLegacyApprovalServer) error {
	return g.Approvals.RequestLegacy(stream.Context(), callerOf(stream.Context()), req.Request, stream.Send)
}

func (g Gateway) FindLegacyApproval(ctx context.Context, req *pb.FindLegacyApprovalRequest) (*pb.FindLegacyApprovalResponse, error) {
	approval, err := g.Approvals.FindLegacy(ctx, callerOf(ctx), req.Kind, req.Id)
	return &pb.FindLegacyApprovalResponse{Approval: approval}, err
}

func (g Gateway) ResolveLegacyApproval(ctx context.Context, req *pb.ResolveLegacyApprovalRequest) (*pb.ResolveLegacyApprovalResponse, error) {
	response, err := g.Approvals.ResolveLegacy(ctx, callerOf(ctx), &pb.ResolveApprovalRequest{
		Id: req.Id, Kind: req.Kind, Decision: req.Decision, Grant: req.Grant, Sender: req.Sender,
	})
	return &pb.ResolveLegacyApprovalResponse{Applied: response.GetApplied(), Approval: response.GetApproval()}, err
}
