// Package watch is `approvalctl watch`, a live inbox in the terminal.
package watch

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/view"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// Command returns the watch command.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Answer requests as they come, with one key",
		Long: `Answer requests as they come. While this runs, it counts as a route.

  a  allow once      d  deny                j, k       next, previous request
  A  allow always    n  deny with a note    space, b   scroll a long request

On a question, a asks for the answer: type a choice's number or words, or your own, and Enter.

A key answers only if it stands alone, with a short pause before and after it, and not a request
that has only just appeared or moved. A long request can be allowed once its end has been shown.

With --json, or without a terminal, it prints one line for each change and notice, and is no route.`,
		Args: cli.Args(),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, _ []string) error {
			// Wrong settings should fail here, rather than look like an outage that will pass.
			if _, err := client.Approvals().ListApprovals(cmd.Context(), &approvaldv1.ListApprovalsRequest{PageSize: 1}); err != nil {
				return err
			}
			if out := cli.Stdout(cmd); out.IsTerminal() && cli.Interactive(cmd) && !cli.WantsJSON(cmd) {
				// An agent token may follow its own requests, but with it this would only look like a reviewer's inbox.
				if _, err := client.Grants().ListGrants(cmd.Context(), &approvaldv1.ListGrantsRequest{PageSize: 1}); err != nil {
					return err
				}
				return interact(cmd.Context(), client, out)
			}
			return printChanges(cmd, client)
		}),
	}
	cli.AddJSONFlag(cmd)
	return cmd
}

func printChanges(cmd *cobra.Command, client *sdk.Client) error {
	out := cli.Stdout(cmd)
	for update, err := range client.Subscribe(cmd.Context(), &approvaldv1.SubscribeApprovalsRequest{Passive: true, Notices: true, Updates: true}) {
		if err != nil {
			return err
		}
		if update.Outage != nil {
			cli.Stderr(cmd).Linef("Reconnecting: %s", sdk.Message(update.Outage))
			continue
		}
		message := &approvaldv1.SubscribeApprovalsResponse{Message: &approvaldv1.SubscribeApprovalsResponse_Replay{Replay: update.Replay}}
		events := update.Replay.GetPending()
		if update.Event != nil {
			message.Message, events = &approvaldv1.SubscribeApprovalsResponse_Event{Event: update.Event}, append(events, update.Event)
		}
		if update.Notice != nil {
			message.Message = &approvaldv1.SubscribeApprovalsResponse_Notice{Notice: update.Notice}
		}
		if cli.WantsJSON(cmd) {
			if err := out.JSONLine(message); err != nil {
				return err
			}
			continue
		}
		if update.Notice != nil {
			out.Linef("%s  notice %s", time.Now().Format(time.TimeOnly), view.Notice(update.Notice))
		}
		for _, event := range events {
			approval := event.GetApproval()
			out.Linef("%s  %s  %s  %s", time.Now().Format(time.TimeOnly), approval.GetId(), view.Outcome(approval), view.Row(approval))
		}
	}
	return nil
}
