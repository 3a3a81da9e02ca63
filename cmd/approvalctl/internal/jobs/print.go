package jobs

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const pageSize = 200

type identified interface{ GetId() string }

// byOffset yields the items of every page. One that has moved to a later page meanwhile is not repeated.
func byOffset[T identified](fetch func(offset int32) ([]T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		seen := map[string]bool{}
		for offset := int32(0); ; offset += pageSize {
			items, err := fetch(offset)
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range items {
				if !seen[item.GetId()] && !yield(item, nil) {
					return
				}
				seen[item.GetId()] = true
			}
			if len(items) < pageSize {
				return
			}
		}
	}
}

func listCommand(name, short string) *cobra.Command {
	// Fetched by name, because an order by next run changes between pages.
	req := &approvaldv1.ListJobsRequest{PageSize: pageSize, Order: approvaldv1.JobOrder_JOB_ORDER_NAME}
	cmd := &cobra.Command{Use: name, Short: short, Args: cli.Args(), RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, _ []string) error {
		var jobs []*approvaldv1.Job
		for job, err := range byOffset(func(offset int32) ([]*approvaldv1.Job, error) {
			req.Offset = offset
			page, err := client.Jobs().ListJobs(cmd.Context(), req)
			return page.GetJobs(), err
		}) {
			if err != nil {
				return err
			}
			jobs = append(jobs, job)
		}
		next := func(job *approvaldv1.Job) int64 {
			return cmp.Or(job.GetState().GetNextRunTime().GetSeconds(), math.MaxInt64)
		}
		slices.SortStableFunc(jobs, func(a, b *approvaldv1.Job) int { return cmp.Compare(next(a), next(b)) })
		return cli.List(cmd, "jobs", cli.All(jobs), "There are no jobs.", []string{"ID", "NEXT", "LAST", "SCHEDULE", "NAME"}, func(job *approvaldv1.Job) []cli.Span {
			latest := cmp.Or(job.GetState().GetActiveRun(), job.GetState().GetLastRun())
			return []cli.Span{cli.Cyan(job.GetId()), nextRun(job), status(latest), cli.Plain(when(job)), cli.Plain(job.GetTitle())}
		})
	})}
	cmd.Flags().StringVar(&req.Query, "grep", "", "only jobs with this `text` in their id, name or description")
	cmd.Flags().StringVar(&req.AgentId, "agent", "", "only this `agent`'s jobs")
	return cmd
}

func when(job *approvaldv1.Job) string {
	switch s := job.GetDefinition().GetSchedule(); {
	case s.GetAt() != nil:
		return "once"
	case s.GetEvery() != nil:
		return "every " + cli.Brief(s.GetEvery().GetInterval().AsDuration())
	default:
		return strings.TrimSpace(s.GetCron().GetExpression() + " " + s.GetCron().GetTimeZone())
	}
}

func nextRun(job *approvaldv1.Job) cli.Span {
	switch {
	case job.GetState().GetAutoDisableTime() != nil:
		return cli.Red("disabled by errors")
	case !job.GetDefinition().GetEnabled():
		return cli.Yellow("paused")
	}
	return cli.Plain(cli.Time(job.GetState().GetNextRunTime()))
}

func status(run *approvaldv1.JobRun) cli.Span {
	switch word := words.Of(run.GetStatus()); run.GetStatus() {
	case approvaldv1.JobRunStatus_JOB_RUN_STATUS_UNSPECIFIED:
		return cli.Dim("-")
	case approvaldv1.JobRunStatus_JOB_RUN_STATUS_OK:
		return cli.Green(word)
	case approvaldv1.JobRunStatus_JOB_RUN_STATUS_ERROR:
		return cli.Red(word)
	default:
		return cli.Yellow(word)
	}
}

// report says where a job stands after a change.
func report(cmd *cobra.Command, response interface {
	proto.Message
	GetJob() *approvaldv1.Job
}) error {
	job, out := response.GetJob(), cli.Stdout(cmd)
	if cli.WantsJSON(cmd) {
		return out.JSON(response)
	}
	state := "is paused"
	if next := job.GetState().GetNextRunTime(); next != nil {
		state = fmt.Sprintf("runs next at %s, in %s", cli.Time(next), cli.Brief(time.Until(next.AsTime())))
	} else if job.GetDefinition().GetEnabled() {
		state = "has no further run"
	}
	out.Line(cli.Plain("Job "), cli.Cyan(job.GetId()), cli.Plain(fmt.Sprintf(" (%s) %s.", job.GetTitle(), state)))
	return nil
}

func show(cmd *cobra.Command, _ *sdk.Client, job *approvaldv1.Job) error {
	out := cli.Stdout(cmd)
	if cli.WantsJSON(cmd) {
		return out.JSON(&approvaldv1.GetJobResponse{Job: job})
	}
	field := func(label string, spans ...cli.Span) {
		if cli.Line(spans).Width() > 0 {
			out.Line(append([]cli.Span{cli.Dim(fmt.Sprintf("%-12s", label))}, spans...)...)
		}
	}
	d, command := job.GetDefinition(), job.GetDefinition().GetCommand()
	field("Job", cli.Cyan(job.GetId()), cli.Plain("  "+job.GetTitle()))
	field("Description", cli.Writing(d.GetDescription()))
	field(map[bool]string{true: "Command", false: "Text"}[command != nil], cli.Bold(job.GetSummary()))
	field("Node", cli.Plain(command.GetNode()))
	field("Directory", cli.Plain(command.GetCwd()))
	field("Variables", cli.Plain(strings.Join(slices.Sorted(maps.Keys(command.GetEnv())), ", ")))
	field("Agent", cli.Plain(strings.TrimSpace(job.GetEffectiveAgentId()+" "+d.GetSessionKey())))
	field("Schedule", cli.Plain(when(job)))
	field("Next run", nextRun(job))
	field("Added", cli.Plain(cli.Time(job.GetCreateTime())+" by "+job.GetCreatedBy()))
	field("Changed", cli.Plain(cli.Time(job.GetUpdateTime())+" by "+job.GetUpdatedBy()))
	for i, run := range []*approvaldv1.JobRun{job.GetState().GetActiveRun(), job.GetState().GetLastRun()} {
		if run == nil {
			continue
		}
		field([]string{"Now", "Last run"}[i], status(run), cli.Plain("  "+cli.Time(run.GetStartTime())))
		field("  Approval", cli.Cyan(run.GetApprovalId()))
		field("  Error", cli.Plain(run.GetError()))
		if command != nil {
			out.Paragraph(cli.Plain("  "), run.GetSummary())
		}
	}
	return nil
}
