package grpcapi

import (
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/nodes"
)

var _ = permit(table{
	pb.SkillService_PublishSkills_FullMethodName: nodeHosts,
	pb.SkillService_ListSkills_FullMethodName:    readers,
})

// Skills serves SkillService.
type Skills struct {
	pb.UnsafeSkillServiceServer
	Service *nodes.Service
}

func (s Skills) PublishSkills(ctx context.Context, req *pb.PublishSkillsRequest) (*pb.PublishSkillsResponse, error) {
	return s.Service.PublishSkills(callerOf(ctx), req)
}

func (s Skills) ListSkills(context.Context, *pb.ListSkillsRequest) (*pb.ListSkillsResponse, error) {
	return s.Service.ListSkills(), nil
}
