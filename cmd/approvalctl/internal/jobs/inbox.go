package jobs

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const (
	messagesPerPage = 100
	// answerTime is how long approvald gets to answer, beyond any wait.
	answerTime = 30 * time.Second
)

// inboxFlags are the flags of the inbox commands.
type inboxFlags struct {
	agent, session string
	wait           cli.Duration
	ack            bool
}

// Inbox returns the commands that collect, acknowledge and send text for an agent.
func Inbox() *cobra.Command {
	f := &inboxFlags{}
	cmd := &cobra.Command{
		Use:   "inbox",
		Short: "Collect the text that jobs and people have sent to an agent",
		Long: `Print the oldest 100 messages that wait for this token's agent. Each stays until it is acknowledged,
so acknowledge it once you have dealt with it. With --wait, the exit status is 75 if none comes.`,
		Example: "  approvalctl inbox --wait 1h --json\n  approvalctl inbox ack k3x9w2m7q4ab",
		Args:    cli.Args(),
		RunE:    f.connected(f.collect),
	}
	cmd.PersistentFlags().StringVar(&f.agent, "agent", "", "use this `agent`'s inbox, as the admin")
	cmd.Flags().Var(&f.wait, "wait", "if there is no message, wait this long for one")
	cmd.Flags().BoolVar(&f.ack, "ack", false, "acknowledge the messages once they are printed")
	ack := &cobra.Command{Use: "ack ID...", Short: "Delete messages that have been dealt with", Args: cobra.MinimumNArgs(1), RunE: f.connected(f.acknowledge)}
	send := &cobra.Command{Use: "send TEXT", Short: "Queue text for an agent (default main), as the admin", Args: cli.Args("TEXT"), RunE: cli.WithAdmin(f.send)}
	send.Flags().StringVar(&f.session, "session", "", "the agent's session `key`")
	cmd.AddCommand(ack, send)
	cli.AddJSONFlag(cmd, ack, send)
	return cmd
}

// connected reads the admin token only if --agent asks for it.
func (f *inboxFlags) connected(run func(*cobra.Command, *sdk.Client, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx, cancel := context.WithTimeout(cmd.Context(), time.Duration(f.wait)+answerTime)
		defer cancel()
		cmd.SetContext(ctx)
		if f.agent != "" {
			return cli.WithAdmin(run)(cmd, args)
		}
		client, err := sdk.Connect()
		if err != nil {
			return cli.Exit(cli.ExitUnreachable, err)
		}
		defer client.Close()
		return run(cmd, client, args)
	}
}

func (f *inboxFlags) collect(cmd *cobra.Command, client *sdk.Client, _ []string) error {
	response, err := client.Inbox().ListMessages(cmd.Context(), &approvaldv1.ListMessagesRequest{
		AgentId: f.agent, PageSize: messagesPerPage, Wait: durationpb.New(time.Duration(f.wait)),
	})
	if err != nil {
		return err
	}
	// Nothing is acknowledged unless it could be written.
	if err := printMessages(cmd, response); err != nil {
		return err
	}
	var ids []string
	for _, message := range response.GetMessages() {
		ids = append(ids, message.GetId())
	}
	switch more := int(response.GetTotal()) - len(ids); {
	case len(ids) == 0 && f.wait > 0:
		return cli.Exit(cli.ExitNoAnswer, fmt.Errorf("no message came for %s", response.GetAgentId()))
	case len(ids) == 0:
		cli.Stderr(cmd).Linef("There are no messages for %s.", response.GetAgentId())
		return nil
	case more > 0:
		cli.Stderr(cmd).Linef("%d more wait behind these.", more)
	}
	if f.ack {
		_, err = client.Inbox().AckMessages(cmd.Context(), &approvaldv1.AckMessagesRequest{AgentId: f.agent, Ids: ids})
	}
	return err
}

func printMessages(cmd *cobra.Command, response *approvaldv1.ListMessagesResponse) error {
	if cli.WantsJSON(cmd) {
		return cli.Stdout(cmd).JSON(response)
	}
	var text bytes.Buffer
	out := cli.NewPrinter(&text)
	for _, message := range response.GetMessages() {
		out.Linef("%s  %s  from %s", message.GetId(), cli.Time(message.GetCreateTime()), cmp.Or(message.GetSender(), "an operator"))
		out.Paragraph(cli.Plain("  "), message.GetText())
	}
	_, err := text.WriteTo(cmd.OutOrStdout())
	return err
}

func (f *inboxFlags) acknowledge(cmd *cobra.Command, client *sdk.Client, ids []string) error {
	response, err := client.Inbox().AckMessages(cmd.Context(), &approvaldv1.AckMessagesRequest{AgentId: f.agent, Ids: ids})
	switch {
	case err != nil:
		return err
	case cli.WantsJSON(cmd):
		return cli.Stdout(cmd).JSON(response)
	}
	cli.Stdout(cmd).Linef("Acknowledged %d of %d. Still waiting: %d.", response.GetAcknowledged(), len(ids), response.GetRemaining())
	return nil
}

func (f *inboxFlags) send(cmd *cobra.Command, client *sdk.Client, args []string) error {
	response, err := client.Inbox().SendMessage(cmd.Context(), &approvaldv1.SendMessageRequest{AgentId: f.agent, SessionKey: f.session, Text: args[0]})
	switch {
	case err != nil:
		return err
	case cli.WantsJSON(cmd):
		return cli.Stdout(cmd).JSON(response)
	}
	cli.Stdout(cmd).Linef("Message %s is in the inbox of %s.", response.GetMessage().GetId(), response.GetMessage().GetAgentId())
	return nil
}
