package audit

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

func exportCommand() *cobra.Command {
	var (
		req  approvaldv1.ExportJournalRequest
		name string
	)
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print the journal, oldest first, with a signature at its end",
		Args:  cli.Args(),
		PreRunE: func(*cobra.Command, []string) error {
			name = strings.ToLower(name)
			if name != "jsonl" && name != "csv" {
				return errors.New("--format must be jsonl or csv")
			}
			req.Csv = name == "csv"
			return nil
		},
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, _ []string) error {
			stream, err := client.Audit().ExportJournal(cmd.Context(), &req)
			if err != nil {
				return err
			}
			for {
				resp, err := stream.Recv()
				if errors.Is(err, io.EOF) {
					return nil
				} else if err != nil {
					return err
				}
				if _, err := io.WriteString(cmd.OutOrStdout(), resp.GetLines()); err != nil {
					return err
				}
			}
		}),
	}
	cli.AddTimeFlag(cmd, &req.Since, "since", "begin at this time, such as yesterday, 7d or 2026-01-31")
	cmd.Flags().StringVar(&name, "format", "jsonl", "jsonl, which can be verified, or csv for a spreadsheet")
	return cmd
}
