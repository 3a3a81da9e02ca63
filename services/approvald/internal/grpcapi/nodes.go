package grpcapi

import (
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/nodes"
)

var _ = permit(table{
	pb.NodeService_ListNodes_FullMethodName:      nodeViewers,
	pb.NodeService_GetNode_FullMethodName:        {scope: access.ScopeRead, roles: []access.Role{access.Agent}},
	pb.NodeService_WatchNodes_FullMethodName:     nodeViewers,
	pb.NodeService_ApproveSurface_FullMethodName: pairers,
	pb.NodeService_RejectSurface_FullMethodName:  pairers,
	pb.NodeService_RenameNode_FullMethodName:     pairers,
	pb.NodeService_RemoveNode_FullMethodName:     pairers,
	pb.NodeService_PrepareRun_FullMethodName:     runners,
	pb.NodeService_RunApproved_FullMethodName:    runners,
	pb.NodeService_InvokeNode_FullMethodName:     writers,
	pb.NodeService_ListTools_FullMethodName:      {scope: access.ScopeRead},
	pb.NodeService_InvokeTool_FullMethodName:     writers,
	pb.NodeService_EnqueueWork_FullMethodName:    writers,
	pb.NodeService_GetNodePolicy_FullMethodName:  admins,
	pb.NodeService_SetNodePolicy_FullMethodName:  admins,
	pb.NodeService_GetHostPolicy_FullMethodName:  admins,
	pb.NodeService_SetHostPolicy_FullMethodName:  admins,
})

// Nodes serves NodeService.
type Nodes struct {
	pb.UnsafeNodeServiceServer
	Service *nodes.Service
}

func (n Nodes) ListNodes(ctx context.Context, req *pb.ListNodesRequest) (*pb.ListNodesResponse, error) {
	return n.Service.ListNodes(ctx, callerOf(ctx), req)
}

func (n Nodes) GetNode(ctx context.Context, req *pb.GetNodeRequest) (*pb.GetNodeResponse, error) {
	return n.Service.GetNode(ctx, callerOf(ctx), req)
}

func (n Nodes) WatchNodes(_ *pb.WatchNodesRequest, stream pb.NodeService_WatchNodesServer) error {
	return n.Service.WatchNodes(stream.Context(), callerOf(stream.Context()), stream.Send)
}

func (n Nodes) ApproveSurface(ctx context.Context, req *pb.ApproveSurfaceRequest) (*pb.ApproveSurfaceResponse, error) {
	return n.Service.ApproveSurface(callerOf(ctx), req)
}

func (n Nodes) RejectSurface(ctx context.Context, req *pb.RejectSurfaceRequest) (*pb.RejectSurfaceResponse, error) {
	return n.Service.RejectSurface(callerOf(ctx), req)
}

func (n Nodes) RenameNode(ctx context.Context, req *pb.RenameNodeRequest) (*pb.RenameNodeResponse, error) {
	return n.Service.RenameNode(callerOf(ctx), req)
}

func (n Nodes) RemoveNode(ctx context.Context, req *pb.RemoveNodeRequest) (*pb.RemoveNodeResponse, error) {
	return n.Service.RemoveNode(callerOf(ctx), req)
}

func (n Nodes) PrepareRun(ctx context.Context, req *pb.PrepareRunRequest) (*pb.PrepareRunResponse, error) {
	return n.Service.PrepareRun(ctx, callerOf(ctx), req)
}

func (n Nodes) RunApproved(ctx context.Context, req *pb.RunApprovedRequest) (*pb.RunApprovedResponse, error) {
	return n.Service.RunApproved(ctx, callerOf(ctx), req)
}

func (n Nodes) InvokeNode(ctx context.Context, req *pb.InvokeNodeRequest) (*pb.InvokeNodeResponse, error) {
	return n.Service.InvokeNode(ctx, callerOf(ctx), req)
}

func (n Nodes) ListTools(context.Context, *pb.ListToolsRequest) (*pb.ListToolsResponse, error) {
	return n.Service.ListTools(), nil
}

func (n Nodes) InvokeTool(ctx context.Context, req *pb.InvokeToolRequest) (*pb.InvokeToolResponse, error) {
	return n.Service.InvokeTool(ctx, callerOf(ctx), req)
}

func (n Nodes) EnqueueWork(ctx context.Context, req *pb.EnqueueWorkRequest) (*pb.EnqueueWorkResponse, error) {
	return n.Service.EnqueueWork(callerOf(ctx), req)
}

func (n Nodes) GetNodePolicy(ctx context.Context, req *pb.GetNodePolicyRequest) (*pb.GetNodePolicyResponse, error) {
	return n.Service.GetNodePolicy(ctx, callerOf(ctx), req)
}

func (n Nodes) SetNodePolicy(ctx context.Context, req *pb.SetNodePolicyRequest) (*pb.SetNodePolicyResponse, error) {
	return n.Service.SetNodePolicy(ctx, callerOf(ctx), req)
}

func (n Nodes) GetHostPolicy(ctx context.Context, _ *pb.GetHostPolicyRequest) (*pb.GetHostPolicyResponse, error) {
	return n.Service.GetHostPolicy(callerOf(ctx))
}

func (n Nodes) SetHostPolicy(ctx context.Context, req *pb.SetHostPolicyRequest) (*pb.SetHostPolicyResponse, error) {
	return n.Service.SetHostPolicy(callerOf(ctx), req)
}
