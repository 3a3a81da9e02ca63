package jobs

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/connections"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

const (
	defaultPageSize = 50
	maxPageSize     = 200

	eventAdded     = pb.JobEventType_JOB_EVENT_TYPE_ADDED
	eventUpdated   = pb.JobEventType_JOB_EVENT_TYPE_UPDATED
	eventRemoved   = pb.JobEventType_JOB_EVENT_TYPE_REMOVED
	eventStarted   = pb.JobEventType_JOB_EVENT_TYPE_STARTED
	eventAsked     = pb.JobEventType_JOB_EVENT_TYPE_ASKED
	eventFinished  = pb.JobEventType_JOB_EVENT_TYPE_FINISHED
	eventScheduled = pb.JobEventType_JOB_EVENT_TYPE_SCHEDULED
)

// Get returns one job.
func (s *Service) Get(caller *access.Caller, req *pb.GetJobRequest) (*pb.GetJobResponse, error) {
	found := s.index.get(req.Id)
	if found == nil && req.MatchName {
		switch named := s.index.named(req.Id); len(named) {
		case 0:
		case 1:
			found = named[0]
		default:
			return nil, fault.New(fault.AmbiguousID, "several jobs go by that name", "Use the id from `approvalctl jobs`.")
		}
	}
	if found == nil {
		return nil, errNotFound
	}
	return &pb.GetJobResponse{Job: found.view(caller.IsAdmin())}, nil
}

func checkPage(asked, offset int32, query string) (size int, _ error) {
	if offset < 0 {
		return 0, fault.Invalid("offset must not be negative")
	}
	if len(query) > maxSummaryLength {
		return 0, fault.Oversized("query", maxSummaryLength, "bytes")
	}
	return fault.PageSize(asked, defaultPageSize, maxPageSize)
}

// List returns a page of jobs.
func (s *Service) List(caller *access.Caller, req *pb.ListJobsRequest) (*pb.ListJobsResponse, error) {
	size, err := checkPage(req.PageSize, req.Offset, req.Query)
	if err != nil {
		return nil, err
	}
	if pb.JobOrder_name[int32(req.Order)] == "" {
		return nil, fault.Invalid("order is an unknown value")
	}
	page, total, digest := s.index.page(filter{
		byEnabled: req.Enabled != nil, enabled: req.GetEnabled(), byStatus: req.LastRunStatus != nil, status: req.GetLastRunStatus(),
		query: strings.ToLower(strings.TrimSpace(req.Query)), agent: strings.ToLower(req.AgentId), kind: req.ScheduleKind,
		order: req.Order, descending: req.Descending,
	}, int(req.Offset), size)
	response := &pb.ListJobsResponse{Total: int32(total), Revision: digest}
	for _, e := range page {
		response.Jobs = append(response.Jobs, e.view(caller.IsAdmin()))
	}
	return response, nil
}

// ListRuns returns a page of finished runs.
func (s *Service) ListRuns(ctx context.Context, req *pb.ListJobRunsRequest) (*pb.ListJobRunsResponse, error) {
	size, err := checkPage(req.PageSize, req.Offset, req.Query)
	if err != nil {
		return nil, err
	}
	if req.JobId != "" && s.index.get(req.JobId) == nil {
		if has, err := store.HasJobRuns(s.Ledger.Reader(ctx), req.JobId); !has {
			return nil, cmp.Or[error](err, errNotFound)
		}
	}
	req = proto.CloneOf(req)
	req.AgentId, req.Statuses = strings.ToLower(req.AgentId), slices.Compact(slices.Sorted(slices.Values(req.Statuses)))
	if len(req.Statuses) > len(pb.JobRunStatus_name) {
		return nil, fault.Invalid("statuses holds an unknown value")
	}
	runs, total, err := store.JobRuns(s.Ledger.Reader(ctx), req, size)
	s.nameJobs(runs...)
	return &pb.ListJobRunsResponse{Runs: runs, Total: total}, err
}

func (s *Service) nameJobs(runs ...*pb.JobRun) {
	for _, run := range runs {
		if e := s.index.get(run.JobId); e != nil {
			run.JobName = e.definition.Name
		}
	}
}

// Watch sends every change, until ctx ends.
func (s *Service) Watch(ctx context.Context, caller *access.Caller, send func(*pb.WatchJobsResponse) error) error {
	mailbox := connections.NewMailbox[*pb.WatchJobsResponse]()
	s.watchers.Store(mailbox, caller)
	defer s.watchers.Delete(mailbox)
	if err := send(&pb.WatchJobsResponse{}); err != nil {
		return err
	}
	return mailbox.Drain(ctx, s.Connections.Stopping(), send)
}

// publish never blocks, so a commit may call it.
func (s *Service) publish(what pb.JobEventType, j *job) {
	events := map[bool]*pb.JobEvent{}
	eventFor := func(caller *access.Caller) *pb.JobEvent {
		whole := caller.IsAdmin()
		if events[whole] == nil {
			events[whole] = &pb.JobEvent{Type: what, Job: j.view(whole)}
		}
		return events[whole]
	}
	for _, conn := range s.Connections.WithScope(access.ScopeRead) {
		conn.SendJobEvent(eventFor(conn.Caller))
	}
	s.watchers.Range(func(mailbox, watcher any) bool {
		if caller := watcher.(*access.Caller); !caller.Revoked() {
			mailbox.(*connections.Mailbox[*pb.WatchJobsResponse]).Put(&pb.WatchJobsResponse{Event: eventFor(caller)})
		}
		return true
	})
}
