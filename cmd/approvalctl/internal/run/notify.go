package run

import (
	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/gate"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// Notify returns the notify command.
func Notify() *cobra.Command {
	var session string
	cmd := &cobra.Command{
		Use:   "notify TEXT",
		Short: "Tell reviewers something that needs no answer",
		Long: `Tell those who would review your questions something that needs no answer: in their chats, by push
and in open inboxes. If nobody can be reached, it is only in the journal, and a warning says so.

The exit status is 0, or else 75 past 10 notices a minute, 69 if approvald cannot be reached, or 64 for usage.`,
		Example: `  approvalctl notify "The release is out."`,
		Args:    cli.Args("TEXT"),
		RunE:    func(cmd *cobra.Command, args []string) error { return notify(cmd, args[0], session) },
	}
	cmd.Flags().StringVar(&session, "session", "", "the agent session `key` that speaks")
	return cmd
}

func notify(cmd *cobra.Command, text, session string) error {
	dir, err := workingDirectory([]string{text, session})
	if err != nil {
		return err
	}
	client, err := sdk.Connect()
	if err != nil {
		return cli.Exit(cli.ExitUnreachable, err)
	}
	defer client.Close()
	sent, err := client.Notify(cmd.Context(), &approvaldv1.NotifyRequest{Text: text, SessionKey: session, Cwd: dir, Context: gate.Context(dir)})
	if err != nil {
		return cli.Exit(exitCode(err), err)
	}
	if sent.GetRoute() == approvaldv1.DeliveryRoute_DELIVERY_ROUTE_NONE {
		cli.Stderr(cmd).Line(cli.Yellow("approvalctl: "), cli.Plain("nobody was told, since no reviewer has a chat, notifications or an open inbox."))
	}
	return nil
}
