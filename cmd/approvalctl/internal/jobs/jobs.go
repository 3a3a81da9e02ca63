// Package jobs holds the commands for scheduled jobs, and for the text that waits for agents.
package jobs

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// Command returns the jobs command, which lists unless it is told otherwise.
func Command() *cobra.Command {
	cmd := listCommand("jobs", "Schedule commands that ask first, and text for agents")
	cmd.AddCommand(
		listCommand("list", "List the jobs, the next to run first"),
		addCommand(),
		onJob("show", "Show a job and its last run", show),
		editCommand(),
		onJob("pause", "Stop a job from running, and keep its grants", setEnabled(false)),
		onJob("resume", "Let a paused or disabled job run again", setEnabled(true)),
		runCommand(),
		runsCommand(),
		onJob("remove", "Delete a job, revoke its grants and end its active run", remove),
	)
	cli.AddJSONFlag(append(cmd.Commands(), cmd)...)
	return cmd
}

type jobAction func(*cobra.Command, *sdk.Client, *approvaldv1.Job) error

// onJob returns a command whose one argument is a job's id or name.
func onJob(name, short string, act jobAction) *cobra.Command {
	return &cobra.Command{
		Use: name + " JOB", Short: short, Args: cli.Args("JOB"), ValidArgsFunction: cli.CompleteFirst(candidates),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, args []string) error {
			job, err := find(cmd, client, args[0])
			if err != nil {
				return err
			}
			return act(cmd, client, job)
		}),
	}
}

func find(cmd *cobra.Command, client *sdk.Client, idOrName string) (*approvaldv1.Job, error) {
	found, err := client.Jobs().GetJob(cmd.Context(), &approvaldv1.GetJobRequest{Id: idOrName, MatchName: true})
	return found.GetJob(), err
}

func candidates(ctx context.Context, client *sdk.Client) (found []cli.Candidate) {
	page, _ := client.Jobs().ListJobs(ctx, &approvaldv1.ListJobsRequest{PageSize: pageSize})
	for _, job := range page.GetJobs() {
		found = append(found, cli.Candidate{Value: job.GetId(), About: job.GetTitle()})
	}
	return found
}

func setEnabled(enabled bool) jobAction {
	return func(cmd *cobra.Command, client *sdk.Client, job *approvaldv1.Job) error {
		response, err := client.Jobs().SetJobEnabled(cmd.Context(), &approvaldv1.SetJobEnabledRequest{Id: job.GetId(), Enabled: enabled})
		if err != nil {
			return err
		}
		return report(cmd, response)
	}
}

func remove(cmd *cobra.Command, client *sdk.Client, job *approvaldv1.Job) error {
	response, err := client.Jobs().DeleteJob(cmd.Context(), &approvaldv1.DeleteJobRequest{Id: job.GetId()})
	switch {
	case err != nil:
		return err
	case cli.WantsJSON(cmd):
		return cli.Stdout(cmd).JSON(response)
	}
	cli.Stdout(cmd).Linef("Job %s (%s) is removed.", job.GetId(), job.GetTitle())
	return nil
}
