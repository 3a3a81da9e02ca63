package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

func runCommand() *cobra.Command {
	var wait bool
	cmd := onJob("run", "Run a job now, even a paused one; a command still asks", func(cmd *cobra.Command, client *sdk.Client, job *approvaldv1.Job) error {
		return runNow(cmd, client, job, wait)
	})
	cmd.Flags().BoolVar(&wait, "wait", false, "wait for the run to end, print its output, and exit with 1 if it failed")
	return cmd
}

func runNow(cmd *cobra.Command, client *sdk.Client, job *approvaldv1.Job, wait bool) error {
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	// Watching begins first, so that no step of the run is missed.
	events, err := client.Jobs().WatchJobs(ctx, &approvaldv1.WatchJobsRequest{})
	if err != nil {
		return err
	}
	if _, err := events.Recv(); err != nil {
		return err
	}
	response, err := client.Jobs().RunJob(ctx, &approvaldv1.RunJobRequest{Id: job.GetId()})
	if err != nil {
		return err
	}
	if response.GetRun() == nil {
		return fmt.Errorf("the job is already running; see `approvalctl jobs show %s`", job.GetId())
	}
	for wait && response.GetRun().GetEndTime() == nil {
		message, err := events.Recv()
		if err != nil {
			return fmt.Errorf("lost sight of the run, which `approvalctl jobs runs %s` will list: %w", job.GetId(), err)
		}
		state := message.GetEvent().GetJob().GetState()
		if run := cmp.Or(state.GetActiveRun(), state.GetLastRun()); run.GetId() == response.GetRun().GetId() {
			response.Run = run
			if message.GetEvent().GetType() == approvaldv1.JobEventType_JOB_EVENT_TYPE_ASKED {
				cli.Stderr(cmd).Line(cli.Dim("Its approval is "), cli.Cyan(run.GetApprovalId()), cli.Dim("."))
			}
		}
	}
	return reportRun(cmd, job, response)
}

func reportRun(cmd *cobra.Command, job *approvaldv1.Job, response *approvaldv1.RunJobResponse) error {
	run, out := response.GetRun(), cli.Stdout(cmd)
	switch {
	case cli.WantsJSON(cmd):
		if err := out.JSON(response); err != nil {
			return err
		}
	case run.GetEndTime() == nil:
		out.Line(cli.Plain("Run "+run.GetId()+" has started. Follow it with "), cli.Suggest("jobs", "show", job.GetId()))
	case job.GetDefinition().GetText() != nil && run.GetError() == "":
		out.Linef("The text is in the inbox of %s.", job.GetEffectiveAgentId())
	default:
		for line := range strings.Lines(run.GetSummary()) {
			out.Line(cli.Writing(strings.TrimSuffix(line, "\n")))
		}
	}
	if run.GetError() != "" {
		return errors.New(run.GetError())
	}
	return nil
}

func runsCommand() *cobra.Command {
	req, limit := &approvaldv1.ListJobRunsRequest{PageSize: pageSize}, uint(0)
	cmd := &cobra.Command{
		Use: "runs [JOB]", Short: "List the runs of the last 7 days, newest first", Args: cobra.MaximumNArgs(1), ValidArgsFunction: cli.CompleteFirst(candidates),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, args []string) error {
			for _, name := range args {
				job, err := find(cmd, client, name)
				// The runs of a job that has been removed are found by its id.
				if err != nil && sdk.Reason(err) != approvaldv1.ErrorReason_ERROR_REASON_NOT_FOUND {
					return err
				}
				req.JobId = cmp.Or(job.GetId(), name)
			}
			runs := byOffset(func(offset int32) ([]*approvaldv1.JobRun, error) {
				req.Offset = offset
				page, err := client.Jobs().ListJobRuns(cmd.Context(), req)
				return page.GetRuns(), err
			})
			return cli.ListFirst(cmd, limit, "runs", runs, "There are no runs.", []string{"STARTED", "JOB", "STATUS", "APPROVAL", "RESULT"}, func(run *approvaldv1.JobRun) []cli.Span {
				result := strings.Join(strings.Fields(cmp.Or(run.GetError(), run.GetSummary())), " ")
				return []cli.Span{cli.Plain(cli.Time(run.GetStartTime())), cli.Cyan(run.GetJobId()), status(run), cli.Plain(cmp.Or(run.GetApprovalId(), "-")), cli.Plain(result)}
			})
		}),
	}
	cmd.Flags().UintVar(&limit, "limit", 50, "list at most this many; 0 for all")
	return cmd
}
