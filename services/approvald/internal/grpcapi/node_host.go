package grpcapi

import (
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/nodes"
)

var _ = permit(table{
	pb.NodeHostService_ReportResult_FullMethodName:   nodeHosts,
	pb.NodeHostService_ReportProgress_FullMethodName: nodeHosts,
	pb.NodeHostService_ReportEvent_FullMethodName:    nodeHosts,
	pb.NodeHostService_PublishTools_FullMethodName:   nodeHosts,
	pb.NodeHostService_DrainWork_FullMethodName:      nodeHosts,
	pb.NodeHostService_PullActions_FullMethodName:    nodeHosts,
	pb.NodeHostService_AckActions_FullMethodName:     nodeHosts,
})

// NodeHost serves NodeHostService.
type NodeHost struct {
	pb.UnsafeNodeHostServiceServer
	Service *nodes.Service
}

func (n NodeHost) ReportResult(ctx context.Context, req *pb.ReportResultRequest) (*pb.ReportResultResponse, error) {
	return n.Service.ReportResult(callerOf(ctx), req)
}

func (n NodeHost) ReportProgress(ctx context.Context, req *pb.ReportProgressRequest) (*pb.ReportProgressResponse, error) {
	return n.Service.ReportProgress(callerOf(ctx), req)
}

func (n NodeHost) ReportEvent(ctx context.Context, req *pb.ReportEventRequest) (*pb.ReportEventResponse, error) {
	return n.Service.ReportEvent(ctx, callerOf(ctx), req)
}

func (n NodeHost) PublishTools(ctx context.Context, req *pb.PublishToolsRequest) (*pb.PublishToolsResponse, error) {
	return n.Service.PublishTools(callerOf(ctx), req)
}

func (n NodeHost) DrainWork(ctx context.Context, req *pb.DrainWorkRequest) (*pb.DrainWorkResponse, error) {
	return n.Service.DrainWork(callerOf(ctx), req)
}

func (n NodeHost) PullActions(ctx context.Context, _ *pb.PullActionsRequest) (*pb.PullActionsResponse, error) {
	return n.Service.PullActions(callerOf(ctx))
}

func (n NodeHost) AckActions(ctx context.Context, req *pb.AckActionsRequest) (*pb.AckActionsResponse, error) {
	return n.Service.AckActions(callerOf(ctx), req)
}
