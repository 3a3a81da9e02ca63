package gateway

import (
	"cmp"
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

// optionsKey is where a job's options hold the keptOptions.
const optionsKey = "openclaw"

// keptOptions is all of a cronSpec that a JobDefinition has no field for.
type keptOptions struct {
	cronOptions
	Payload payloadOptions `json:"payload"`
}

// timeLayouts are the forms of ISO 8601. One without an offset is UTC.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly,
}

// durationOfMillis does not overflow, so that approvald sees a value that is too large as such.
func durationOfMillis(ms int64) *durationpb.Duration {
	return &durationpb.Duration{Seconds: ms / 1000, Nanos: int32(ms%1000) * 1e6}
}

// fillDefaults leaves the defaults that approvald itself has to approvald.
func (s *cronSpec) fillDefaults() {
	s.WakeMode = cmp.Or(s.WakeMode, wakeNow)
	if s.Payload.Kind == payloadEvent {
		s.SessionTarget = cmp.Or(s.SessionTarget, targetMain)
	}
	s.SessionTarget = cmp.Or(s.SessionTarget, targetIsolated)
}

func (s *cronSpec) definition() (d *approvaldv1.JobDefinition, err error) {
	s.fillDefaults()
	if err := s.check(); err != nil {
		return nil, err
	}
	d = &approvaldv1.JobDefinition{
		Name: s.Name, Description: s.Description, Key: string(s.DeclarationKey), AgentId: s.AgentID, SessionKey: s.SessionKey,
		Enabled: s.Enabled, DeleteAfterRun: s.DeleteAfterRun,
	}
	p := s.Payload
	kept := keptOptions{s.cronOptions, p.payloadOptions}
	if p.Kind == payloadCommand {
		command := &approvaldv1.JobCommand{Argv: wire.Strings(p.Argv), Cwd: p.Cwd, Env: p.Env, Input: p.Input}
		if p.TimeoutSeconds != nil {
			command.Timeout = durationOfMillis(int64(min(*p.TimeoutSeconds*1000, 1<<53)))
		}
		d.Task, kept.Payload.TimeoutSeconds = &approvaldv1.JobDefinition_Command{Command: command}, nil
	} else {
		d.Task = &approvaldv1.JobDefinition_Text{Text: &approvaldv1.JobText{
			Text: cmp.Or(p.Text, p.Message), OwnTurn: p.Kind == payloadTurn, CanWait: s.WakeMode == wakeLater,
		}}
	}
	var options wire.Object
	if err := recode(kept, &options); err != nil {
		return nil, err
	}
	if d.Options, err = structpb.NewStruct(wire.Object{optionsKey: options}); err != nil {
		return nil, err
	}
	d.Schedule, err = s.Schedule.native()
	return d, err
}

func (s *cronSchedule) native() (*approvaldv1.Schedule, error) {
	switch s.Kind {
	case "every":
		every := &approvaldv1.IntervalSchedule{Interval: durationOfMillis(int64(s.EveryMs))}
		if s.AnchorMs != nil {
			every.AnchorTime = timestamppb.New(time.UnixMilli(*s.AnchorMs))
		}
		return &approvaldv1.Schedule{Kind: &approvaldv1.Schedule_Every{Every: every}}, nil
	case "cron":
		cron := &approvaldv1.CronSchedule{Expression: string(s.Expr), TimeZone: s.Zone}
		if s.StaggerMs != nil {
			cron.Stagger = durationOfMillis(*s.StaggerMs)
		}
		return &approvaldv1.Schedule{Kind: &approvaldv1.Schedule_Cron{Cron: cron}}, nil
	}
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, string(s.At)); err == nil {
			return &approvaldv1.Schedule{Kind: &approvaldv1.Schedule_At{At: timestamppb.New(at)}}, nil
		}
	}
	return nil, errors.New("schedule.at must be a time in ISO 8601, such as 2030-01-31T09:00:00Z")
}

func cronScheduleOf(s *approvaldv1.Schedule) *cronSchedule {
	if every := s.GetEvery(); every != nil {
		return &cronSchedule{Kind: "every", EveryMs: wire.Positive(every.GetInterval().AsDuration().Milliseconds()), AnchorMs: new(millis(every.GetAnchorTime()))}
	}
	if cron := s.GetCron(); cron != nil {
		view := &cronSchedule{Kind: "cron", Expr: wire.Text(cron.GetExpression()), Zone: cron.GetTimeZone()}
		if cron.GetStagger() != nil {
			view.StaggerMs = new(cron.GetStagger().AsDuration().Milliseconds())
		}
		return view
	}
	return &cronSchedule{Kind: "at", At: wire.Text(s.GetAt().AsTime().Format("2006-01-02T15:04:05.000Z"))}
}

// cronSpecOf undoes definition.
func cronSpecOf(d *approvaldv1.JobDefinition) *cronSpec {
	payload := &cronPayload{}
	switch text, command := d.GetText(), d.GetCommand(); {
	case command != nil:
		payload = &cronPayload{Argv: convertAll(command.GetArgv(), func(s string) wire.Text { return wire.Text(s) }), Cwd: command.GetCwd(), Env: command.GetEnv(), Input: command.GetInput()}
		payload.Kind = payloadCommand
	case text.GetOwnTurn():
		payload.Kind, payload.Message = payloadTurn, text.GetText()
	default:
		payload.Kind, payload.Text = payloadEvent, text.GetText()
	}
	// The native API may have written anything there, or changed the job to another kind.
	var kept keptOptions
	if recode(d.GetOptions().GetFields()[optionsKey].AsInterface(), &kept) != nil || kept.Payload.Kind != payload.Kind {
		kept = keptOptions{Payload: payload.payloadOptions}
	}
	payload.payloadOptions = kept.Payload
	if timeout := d.GetCommand().GetTimeout(); timeout != nil {
		payload.TimeoutSeconds = new(timeout.AsDuration().Seconds())
	}
	if d.GetText() != nil {
		kept.WakeMode = map[bool]wire.Text{true: wakeLater, false: wakeNow}[d.GetText().GetCanWait()]
	}
	spec := &cronSpec{
		Name: d.GetName(), Description: d.GetDescription(), DeclarationKey: wire.Text(d.GetKey()), AgentID: d.GetAgentId(), SessionKey: d.GetSessionKey(),
		Enabled: d.Enabled, DeleteAfterRun: d.DeleteAfterRun, Schedule: cronScheduleOf(d.GetSchedule()), Payload: payload, cronOptions: kept.cronOptions,
	}
	spec.fillDefaults()
	return spec
}
