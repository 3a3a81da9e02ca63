package gateway

import (
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

const (
	cronEvent = "cron"
	// notDelivered is every run's deliveryStatus: approvald keeps a job's delivery, and does not act on it.
	notDelivered = "not-requested"
)

type cronJob struct {
	ID string `json:"id"`
	cronSpec
	CreatedAtMs    int64     `json:"createdAtMs"`
	UpdatedAtMs    int64     `json:"updatedAtMs"`
	ConfigRevision string    `json:"configRevision"`
	State          cronState `json:"state"`
	cronTimes
	// EffectiveAgentID is only in lists.
	EffectiveAgentID string `json:"effectiveAgentId,omitzero"`
}

// cronTimes is the part of a job's state that is repeated on the job.
type cronTimes struct {
	NextRunAtMs   int64  `json:"nextRunAtMs,omitzero"`
	LastRunAtMs   int64  `json:"lastRunAtMs,omitzero"`
	LastRunStatus string `json:"lastRunStatus,omitzero"`
}

type cronState struct {
	cronTimes
	RunningAtMs       int64       `json:"runningAtMs,omitzero"`
	LastError         string      `json:"lastError,omitzero"`
	LastDurationMs    *int64      `json:"lastDurationMs,omitzero"`
	ConsecutiveErrors *int32      `json:"consecutiveErrors,omitzero"`
	AutoDisabled      wire.Object `json:"autoDisabled,omitzero"`
}

func cronJobOf(job *approvaldv1.Job) *cronJob {
	if job == nil {
		return nil
	}
	state := job.GetState()
	view := &cronJob{
		ID: job.GetId(), cronSpec: *cronSpecOf(job.GetDefinition()), ConfigRevision: job.GetRevision(),
		CreatedAtMs: millis(job.GetCreateTime()), UpdatedAtMs: millis(job.GetUpdateTime()),
	}
	view.NextRunAtMs, view.State.RunningAtMs = millis(state.GetNextRunTime()), millis(state.GetActiveRun().GetStartTime())
	if state.GetLastRun() != nil {
		last := cronRunOf(state.GetLastRun())
		view.LastRunAtMs, view.LastRunStatus = last.RunAtMs, last.Status
		view.State.LastError, view.State.LastDurationMs, view.State.ConsecutiveErrors = last.Error, &last.DurationMs, new(state.GetConsecutiveErrors())
	}
	if at := state.GetAutoDisableTime(); at != nil {
		view.State.AutoDisabled = wire.Object{"reason": "consecutive-failures", "atMs": millis(at), "consecutiveErrors": max(state.GetConsecutiveErrors(), 1)}
	}
	view.State.cronTimes = view.cronTimes
	return view
}

// cronRun is a CronRunLogEntry.
type cronRun struct {
	EndedAtMs        int64  `json:"ts"`
	JobID            string `json:"jobId"`
	Action           string `json:"action"`
	Status           string `json:"status"`
	CompletionStatus string `json:"completionStatus"`
	RunAtMs          int64  `json:"runAtMs"`
	DurationMs       int64  `json:"durationMs"`
	DeliveryStatus   string `json:"deliveryStatus"`
	RunID            string `json:"runId,omitzero"`
	Summary          string `json:"summary,omitzero"`
	Error            string `json:"error,omitzero"`
	NextRunAtMs      int64  `json:"nextRunAtMs,omitzero"`
	JobName          string `json:"jobName,omitzero"`
}

func cronRunOf(run *approvaldv1.JobRun) cronRun {
	view := cronRun{
		EndedAtMs: millis(run.GetEndTime()), JobID: run.GetJobId(), Action: "finished", Status: words.Of(run.GetStatus()), CompletionStatus: "failed",
		RunAtMs: millis(run.GetStartTime()), DeliveryStatus: notDelivered, Summary: run.GetSummary(), Error: run.GetError(),
		NextRunAtMs: millis(run.GetNextRunTime()), JobName: run.GetJobName(),
	}
	view.DurationMs = view.EndedAtMs - view.RunAtMs
	if run.GetStatus() == approvaldv1.JobRunStatus_JOB_RUN_STATUS_OK {
		view.CompletionStatus = "succeeded"
	}
	if run.GetManual() {
		view.RunID = run.GetId()
	}
	return view
}

func (s *socket) sendJobEvent(event *approvaldv1.JobEvent) {
	job := cronJobOf(event.GetJob())
	payload := wire.Object{"jobId": job.ID, "action": words.Of(event.GetType()), "job": job}
	switch event.GetType() {
	case approvaldv1.JobEventType_JOB_EVENT_TYPE_ASKED:
		return
	case approvaldv1.JobEventType_JOB_EVENT_TYPE_FINISHED:
		s.broadcast(cronEvent, struct {
			cronRun
			Job *cronJob `json:"job"`
		}{cronRunOf(event.GetJob().GetState().GetLastRun()), job})
		return
	case approvaldv1.JobEventType_JOB_EVENT_TYPE_STARTED:
		payload["runAtMs"] = job.State.RunningAtMs
	case approvaldv1.JobEventType_JOB_EVENT_TYPE_REMOVED:
	default:
		if job.NextRunAtMs != 0 {
			payload["nextRunAtMs"] = job.NextRunAtMs
		}
	}
	s.broadcast(cronEvent, payload)
}
