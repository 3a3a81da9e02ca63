package audit

import (
	"encoding/csv"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/audit"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// A format writes the next whole lines of an export.
type format func(lines string) error

var formats = map[string]func(io.Writer) format{"jsonl": asJSONLines, "csv": asCSV}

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
			if formats[name] == nil {
				return errors.New("--format must be jsonl or csv")
			}
			return nil
		},
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, _ []string) error {
			stream, err := client.Audit().ExportJournal(cmd.Context(), &req)
			if err != nil {
				return err
			}
			write := formats[name](cmd.OutOrStdout())
			for {
				resp, err := stream.Recv()
				if errors.Is(err, io.EOF) {
					return nil
				} else if err != nil {
					return err
				}
				if err := write(resp.GetLines()); err != nil {
					return err
				}
			}
		}),
	}
	cli.AddTimeFlag(cmd, &req.Since, "since", "begin at this time, such as yesterday, 7d or 2026-01-31")
	cmd.Flags().StringVar(&name, "format", "jsonl", "jsonl, which can be verified, or csv for a spreadsheet")
	return cmd
}

func asJSONLines(w io.Writer) format {
	return func(lines string) error {
		_, err := io.WriteString(w, lines)
		return err
	}
}

func asCSV(w io.Writer) format {
	out, started := csv.NewWriter(w), false
	return func(lines string) error {
		var rows [][]string
		if !started {
			// Without the byte order mark, Excel garbles all that is not ASCII.
			started, rows = true, [][]string{append([]string{"\uFEFF" + audit.CSVHeader[0]}, audit.CSVHeader[1:]...)}
		}
		for line := range strings.Lines(lines) {
			text := []byte(strings.TrimSuffix(line, "\n"))
			if audit.IsHead(text) {
				break
			}
			entry, err := audit.Decode(text)
			if err != nil {
				return err
			}
			rows = append(rows, entry.CSVRow())
		}
		return out.WriteAll(rows)
	}
}
