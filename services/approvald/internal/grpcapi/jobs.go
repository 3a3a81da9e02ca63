package grpcapi

import (
	"context"

	"google.golang.org/grpc"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/jobs"
)

var readers = rule{scope: access.ScopeRead}

var _ = permit(table{
	pb.JobService_CreateJob_FullMethodName:     admins,
	pb.JobService_GetJob_FullMethodName:        readers,
	pb.JobService_ListJobs_FullMethodName:      readers,
	pb.JobService_UpdateJob_FullMethodName:     admins,
	pb.JobService_SetJobEnabled_FullMethodName: admins,
	pb.JobService_DeleteJob_FullMethodName:     admins,
	pb.JobService_RunJob_FullMethodName:        admins.onlyWhenConfirmed(),
	pb.JobService_ListJobRuns_FullMethodName:   readers,
	pb.JobService_WatchJobs_FullMethodName:     readers,
})

// Jobs serves JobService.
type Jobs struct {
	pb.UnsafeJobServiceServer
	Service *jobs.Service
}

func (j Jobs) CreateJob(ctx context.Context, req *pb.CreateJobRequest) (*pb.CreateJobResponse, error) {
	return j.Service.Create(ctx, callerOf(ctx), req)
}

func (j Jobs) GetJob(ctx context.Context, req *pb.GetJobRequest) (*pb.GetJobResponse, error) {
	return j.Service.Get(callerOf(ctx), req)
}

func (j Jobs) ListJobs(ctx context.Context, req *pb.ListJobsRequest) (*pb.ListJobsResponse, error) {
	return j.Service.List(callerOf(ctx), req)
}

func (j Jobs) UpdateJob(ctx context.Context, req *pb.UpdateJobRequest) (*pb.UpdateJobResponse, error) {
	return j.Service.Update(ctx, callerOf(ctx), req)
}

func (j Jobs) SetJobEnabled(ctx context.Context, req *pb.SetJobEnabledRequest) (*pb.SetJobEnabledResponse, error) {
	return j.Service.SetEnabled(ctx, callerOf(ctx), req)
}

func (j Jobs) DeleteJob(ctx context.Context, req *pb.DeleteJobRequest) (*pb.DeleteJobResponse, error) {
	return j.Service.Delete(callerOf(ctx), req)
}

func (j Jobs) RunJob(ctx context.Context, req *pb.RunJobRequest) (*pb.RunJobResponse, error) {
	return j.Service.Run(ctx, callerOf(ctx), req)
}

func (j Jobs) ListJobRuns(ctx context.Context, req *pb.ListJobRunsRequest) (*pb.ListJobRunsResponse, error) {
	return j.Service.ListRuns(ctx, req)
}

func (j Jobs) WatchJobs(_ *pb.WatchJobsRequest, stream grpc.ServerStreamingServer[pb.WatchJobsResponse]) error {
	return j.Service.Watch(stream.Context(), callerOf(stream.Context()), stream.Send)
}
