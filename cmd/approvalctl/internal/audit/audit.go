// Package audit holds the commands that read, export and verify the journal.
package audit

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/audit"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// Command returns `approvalctl audit`.
func Command() *cobra.Command {
	cmd := &cobra.Command{Use: "audit", Short: "Read, export and verify the journal of every change"}
	cmd.AddCommand(listCommand(), exportCommand(), keyCommand(), verifyCommand())
	return cmd
}

func listCommand() *cobra.Command {
	var (
		req   approvaldv1.ListJournalRequest
		limit uint
	)
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List changes, newest first",
		Args:  cli.Args(),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, _ []string) error {
			req.Type = strings.ToLower(req.Type)
			return cli.ListFirst(cmd, limit, "entries", client.ListJournal(cmd.Context(), &req), "No entry matches.",
				[]string{"SEQ", "TIME", "TYPE", "ACTOR", "SUBJECT", "WHAT"}, row)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&req.Type, "type", "", "only this type, such as token.created, or all of token")
	flags.StringVar(&req.Subject, "subject", "", "only changes to the approval, token, grant or device with this id")
	flags.StringVar(&req.Actor, "actor", "", "only changes by this person, token or device")
	cli.AddTimeFlag(cmd, &req.Since, "since", "only from this time on, such as yesterday, 2h or 2026-01-31")
	cli.AddTimeFlag(cmd, &req.Until, "until", "only before this time")
	flags.UintVarP(&limit, "limit", "n", 50, "at most this many; 0 for all")
	cli.AddJSONFlag(cmd)
	return cmd
}

func row(e *approvaldv1.JournalEntry) []cli.Span {
	actor := e.GetActor().GetName()
	if surface := e.GetActor().GetSurface(); surface != "" {
		actor += " (" + surface + ")"
	}
	what := cli.Plain(strings.TrimSpace(e.GetSummary() + "  " + audit.JoinDetails(e.GetDetails())))
	if e.GetDamaged() {
		what = cli.Red("DAMAGED: approvald did not write this entry as it stands")
	}
	subject := cli.Line{cli.Plain(e.GetSubject())}.Cut(36).String()
	return []cli.Span{cli.Dim(strconv.FormatInt(e.GetSeq(), 10)), cli.Plain(cli.Time(e.GetTime())), cli.Plain(e.GetType()), cli.Plain(actor), cli.Cyan(subject), what}
}

func keyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "key",
		Short: "Print the public key that verifies exports",
		Args:  cli.Args(),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, _ []string) error {
			resp, err := client.Audit().GetJournalKey(cmd.Context(), &approvaldv1.GetJournalKeyRequest{})
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), resp.GetPublicKey())
			return err
		}),
	}
}
