package gateway

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

var cronMethods = map[string]method{
	"cron.get":    {role: roleOperator, scope: scopeRead, repeatable: true, handle: withParams(getJob)},
	"cron.list":   {role: roleOperator, scope: scopeRead, repeatable: true, handle: withParams(listJobs)},
	"cron.status": {role: roleOperator, scope: scopeRead, repeatable: true, handle: withParams(cronStatus)},
	"cron.runs":   {role: roleOperator, scope: scopeRead, repeatable: true, handle: withParams(listJobRuns)},
	"cron.add":    {role: roleOperator, scope: scopeAdmin, handle: addJob},
	"cron.update": {role: roleOperator, scope: scopeAdmin, handle: withParams(updateJob)},
	"cron.remove": {role: roleOperator, scope: scopeAdmin, handle: withParams(removeJob)},
	"cron.run":    {role: roleOperator, scope: scopeAdmin, handle: withParams(runJob)},
	"wake":        {role: roleOperator, scope: scopeWrite, handle: wake},
}

const (
	defaultRunsPage = 50
	maxCronPage     = 200
	maxRunWaitMs    = 24 * 60 * 60 * 1000
)

var errNoJobID = wire.Invalid("id or jobId must be given")

type jobParams struct {
	ID    wire.Text `json:"id" rule:"max=256"`
	JobID wire.Text `json:"jobId" rule:"max=256"`
}

func (p jobParams) id() string { return strings.TrimSpace(string(cmp.Or(p.ID, p.JobID))) }

// refusal gives the error for an unknown job the protocol's details.
func (p jobParams) refusal(err error) error {
	switch {
	case sdk.Reason(err) != approvaldv1.ErrorReason_ERROR_REASON_NOT_FOUND:
		return err
	case p.id() == "":
		return errNoJobID
	}
	return wire.Invalid("cron job not found: %s", p.id()).With(wire.Object{"code": "CRON_JOB_NOT_FOUND", "jobId": p.id()})
}

func (c *call) job(p jobParams) (*approvaldv1.Job, error) {
	response, err := c.jobs.GetJob(c.ctx, &approvaldv1.GetJobRequest{Id: p.id()})
	return response.GetJob(), p.refusal(err)
}

func getJob(c *call, p *jobParams) (any, error) {
	job, err := c.job(*p)
	return cronJobOf(job), err
}

func addJob(c *call) (any, error) {
	// The kinds are checked first, so that one which is not supported is named, and not some field of it.
	var kinds struct {
		Schedule struct {
			Kind wire.Text `json:"kind" rule:"in=at|every|cron"`
		} `json:"schedule"`
		Payload struct {
			Kind wire.Text `json:"kind" rule:"in=systemEvent|agentTurn|command"`
		} `json:"payload"`
	}
	spec := &cronSpec{}
	if err := cmp.Or(wire.PeekParams(paramsOf(c), &kinds), wire.DecodeParams(c.request.Params, spec)); err != nil {
		return nil, c.invalidParams(err)
	}
	if spec.Delivery == nil && spec.Payload.Kind != payloadEvent {
		spec.Delivery = &cronDelivery{Mode: "announce"}
	}
	definition, err := spec.definition()
	if err != nil {
		return nil, c.invalidParams(err)
	}
	response, err := c.jobs.CreateJob(c.ctx, &approvaldv1.CreateJobRequest{Definition: definition})
	if err != nil || spec.DeclarationKey == "" {
		return cronJobOf(response.GetJob()), err
	}
	result := wire.Object{"created": response.GetCreated(), "job": cronJobOf(response.GetJob())}
	if !response.GetCreated() {
		result["updated"] = response.GetUpdated()
	}
	return result, nil
}

// paramsOf counts absent parameters as an empty object.
func paramsOf(c *call) jsontext.Value {
	if isAbsent(c.request.Params) {
		return jsontext.Value("{}")
	}
	return c.request.Params
}

func removeJob(c *call, p *jobParams) (any, error) {
	_, err := c.jobs.DeleteJob(c.ctx, &approvaldv1.DeleteJobRequest{Id: p.id()})
	return wire.Object{"ok": true, "removed": true}, p.refusal(err)
}

type pageParams struct {
	Limit   wire.Positive `json:"limit" rule:"max=200"`
	Offset  int32         `json:"offset"`
	SortDir wire.Text     `json:"sortDir" rule:"in=asc|desc"`
	Query   string        `json:"query"`
	AgentID wire.Text     `json:"agentId"`
}

// page returns the fields of a page that has count of total items.
func (p pageParams) page(count int, total int32) wire.Object {
	page := wire.Object{"total": total, "offset": p.Offset, "limit": p.Limit, "hasMore": false, "nextOffset": nil}
	if end := int(p.Offset) + count; end < int(total) {
		page["hasMore"], page["nextOffset"] = true, end
	}
	return page
}

var jobOrders = map[wire.Text]approvaldv1.JobOrder{"updatedAtMs": approvaldv1.JobOrder_JOB_ORDER_UPDATE_TIME, "name": approvaldv1.JobOrder_JOB_ORDER_NAME}

func listJobs(c *call, p *struct {
	pageParams
	IncludeDisabled bool      `json:"includeDisabled"`
	Enabled         wire.Text `json:"enabled" rule:"in=all|enabled|disabled"`
	ScheduleKind    wire.Text `json:"scheduleKind" rule:"in=all|at|every|cron|on-exit|stream"`
	LastRunStatus   wire.Text `json:"lastRunStatus" rule:"in=all|ok|error|skipped|unknown"`
	Trigger         wire.Text `json:"trigger" rule:"in=all|conditional|unconditional"`
	SortBy          wire.Text `json:"sortBy" rule:"in=nextRunAtMs|updatedAtMs|name"`
	// Jobs are always listed whole, and nothing is delivered.
	Compact                 bool `json:"compact"`
	IncludeDeliveryPreviews bool `json:"includeDeliveryPreviews"`
}) (any, error) {
	p.Limit = cmp.Or(p.Limit, maxCronPage)
	request := &approvaldv1.ListJobsRequest{
		PageSize: int32(p.Limit), Offset: p.Offset, Query: p.Query, AgentId: string(p.AgentID),
		ScheduleKind: words.Parse[approvaldv1.ScheduleKind](string(p.ScheduleKind)), Order: jobOrders[p.SortBy], Descending: p.SortDir == "desc",
	}
	if p.Enabled != "all" && (p.Enabled != "" || !p.IncludeDisabled) {
		request.Enabled = new(p.Enabled != "disabled")
	}
	if p.LastRunStatus != "" && p.LastRunStatus != "all" {
		request.LastRunStatus = new(words.Parse[approvaldv1.JobRunStatus](string(p.LastRunStatus)))
	}
	response, err := c.jobs.ListJobs(c.ctx, request)
	if p.ScheduleKind == "on-exit" || p.ScheduleKind == "stream" || p.Trigger == "conditional" {
		response = &approvaldv1.ListJobsResponse{Revision: "none"} // There are no such jobs.
	}
	page := p.page(len(response.GetJobs()), response.GetTotal())
	page["snapshotRevision"] = response.GetRevision()
	page["jobs"] = convertAll(response.GetJobs(), func(job *approvaldv1.Job) *cronJob {
		view := cronJobOf(job)
		view.EffectiveAgentID = job.GetEffectiveAgentId()
		return view
	})
	return page, err
}

func cronStatus(c *call, _ *struct{}) (any, error) {
	response, err := c.jobs.ListJobs(c.ctx, &approvaldv1.ListJobsRequest{PageSize: 1})
	status := wire.Object{"enabled": true, "jobs": response.GetTotal(), "nextWakeAtMs": nil}
	for _, first := range response.GetJobs() {
		status["nextWakeAtMs"] = millisOrNull(first.GetState().GetNextRunTime())
	}
	return status, err
}

func listJobRuns(c *call, p *struct {
	jobParams
	pageParams
	Scope            wire.Text   `json:"scope" rule:"in=job|all"`
	RunID            wire.Text   `json:"runId" rule:"max=256"`
	Status           wire.Text   `json:"status" rule:"in=all|ok|error|skipped"`
	Statuses         []wire.Text `json:"statuses" rule:"in=ok|error|skipped"`
	DeliveryStatus   wire.Text   `json:"deliveryStatus" rule:"in=delivered|not-delivered|unknown|not-requested"`
	DeliveryStatuses []wire.Text `json:"deliveryStatuses" rule:"in=delivered|not-delivered|unknown|not-requested"`
}) (any, error) {
	p.Limit = cmp.Or(p.Limit, defaultRunsPage)
	if p.Scope == "job" && p.id() == "" {
		return nil, errNoJobID
	}
	request := &approvaldv1.ListJobRunsRequest{
		RunId: string(p.RunID), AgentId: string(p.AgentID), Query: p.Query, PageSize: int32(p.Limit), Offset: p.Offset, OldestFirst: p.SortDir == "asc",
	}
	if p.Scope != "all" {
		request.JobId = p.id()
	}
	if len(p.Statuses) == 0 && p.Status != "" && p.Status != "all" {
		p.Statuses = []wire.Text{p.Status}
	}
	request.Statuses = convertAll(wire.Strings(p.Statuses), words.Parse[approvaldv1.JobRunStatus])
	response, err := c.jobs.ListJobRuns(c.ctx, request)
	if len(p.DeliveryStatuses) == 0 {
		p.DeliveryStatuses = []wire.Text{cmp.Or(p.DeliveryStatus, notDelivered)}
	}
	if !slices.Contains(p.DeliveryStatuses, notDelivered) {
		response = nil
	}
	page := p.page(len(response.GetRuns()), response.GetTotal())
	page["entries"] = convertAll(response.GetRuns(), cronRunOf)
	return page, p.refusal(err)
}

var runModes = map[wire.Text]approvaldv1.JobRunMode{"due": approvaldv1.JobRunMode_JOB_RUN_MODE_IF_DUE, "if-enabled": approvaldv1.JobRunMode_JOB_RUN_MODE_IF_ENABLED}

func runJob(c *call, p *struct {
	jobParams
	Mode          wire.Text `json:"mode" rule:"in=force|due|if-enabled"`
	WaitTimeoutMs *uint64   `json:"waitTimeoutMs"`
}) (any, error) {
	request := &approvaldv1.RunJobRequest{Id: p.id(), Mode: runModes[p.Mode]}
	if p.WaitTimeoutMs != nil {
		request.Wait = durationOfMillis(int64(min(*p.WaitTimeoutMs, maxRunWaitMs)))
	}
	response, err := c.jobs.RunJob(c.ctx, request)
	run := response.GetRun()
	if run == nil {
		return wire.Object{"ok": true, "ran": false, "reason": words.Of(response.GetObstacle())}, p.refusal(err)
	}
	result := wire.Object{"ok": true, "enqueued": true, "runId": run.GetId()}
	if p.WaitTimeoutMs != nil && run.GetEndTime() != nil {
		result["run"] = cronRunOf(run)
	}
	return result, nil
}

func wake(c *call) (any, error) {
	var p struct {
		Mode       wire.Text `json:"mode" rule:"required in=now|next-heartbeat"`
		Text       wire.Text `json:"text" rule:"required"`
		AgentID    wire.Text `json:"agentId"`
		SessionKey wire.Text `json:"sessionKey"`
	}
	if err := wire.PeekParams(paramsOf(c), &p); err != nil {
		return nil, c.invalidParams(err)
	}
	if strings.TrimSpace(string(p.Text)) == "" {
		return wire.Object{"ok": false}, nil
	}
	_, err := c.inbox.SendMessage(c.ctx, &approvaldv1.SendMessageRequest{
		AgentId: string(p.AgentID), SessionKey: string(p.SessionKey), Text: string(p.Text), CanWait: p.Mode == wakeLater,
	})
	return okPayload, err
}
