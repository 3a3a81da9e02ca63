package run

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// Wait returns the wait command.
func Wait() *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "wait ID",
		Short: "Wait for the answer to an earlier question, and spend its allow",
		Long: `Wait for the answer to a question that the same token asked with --no-wait, spend its allow, and
print the answer. Attach the same files again. The question stays if this command is interrupted.

` + questionExits,
		Example: `  approvalctl wait "$id" --attach plan.txt && terraform apply plan.out`,
		Args:    cli.Args("ID"),
		RunE:    o.wait,
	}
	cmd.Flags().StringArrayVar(&o.attach, "attach", nil, "a `file` that the question was asked with")
	cmd.Flags().BoolVarP(&o.quiet, "quiet", "q", false, "say nothing but the answer when it is allowed")
	return cmd
}

func (o *options) wait(cmd *cobra.Command, args []string) error {
	approval, err := o.await(cmd, func(ctx context.Context, client *sdk.Client, waiting *progress) (*approvaldv1.Approval, error) {
		return client.Wait(ctx, sdk.WaitRequest{
			ID: args[0], Attach: sdk.Files(o.attach...), OnProgress: waiting.progressed, OnOutage: waiting.outage,
			OnPending: func(approval *approvaldv1.Approval) {
				waiting.countTo(approval.GetExpireTime().AsTime())
				waiting.pending(approval)
			},
		})
	})
	if sdk.Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_NOT_FOUND {
		return cli.Usagef("there is no question %q of this token; use the id that `ask --no-wait` printed, and the token that it used", args[0])
	}
	if err != nil {
		return err
	}
	return printAnswer(cmd, approval.GetOutcome().GetAnswer(), nil)
}
