package grpcapi

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

var (
	jobReaders   = rule{scope: access.ScopeRead}
	inboxReaders = rule{scope: access.ScopeAdmin, roles: []access.Role{access.Agent}}
)

var _ = permit(table{
	pb.JobService_CreateJob_FullMethodName:     admins,
	pb.JobService_GetJob_FullMethodName:        jobReaders,
	pb.JobService_ListJobs_FullMethodName:      jobReaders,
	pb.JobService_UpdateJob_FullMethodName:     admins,
	pb.JobService_SetJobEnabled_FullMethodName: admins,
	pb.JobService_DeleteJob_FullMethodName:     admins,
	pb.JobService_RunJob_FullMethodName:        admins.onlyWhenConfirmed(),
	pb.JobService_ListJobRuns_FullMethodName:   jobReaders,
	pb.JobService_WatchJobs_FullMethodName:     jobReaders,

	pb.InboxService_SendMessage_FullMethodName:  writers,
	pb.InboxService_ListMessages_FullMethodName: inboxReaders,
	pb.InboxService_AckMessages_FullMethodName:  inboxReaders,

	pb.SkillService_PublishSkills_FullMethodName: nodeHosts,
	pb.SkillService_ListSkills_FullMethodName:    jobReaders,
})
