// Package review holds the commands that read and answer approvals one at a time.
package review

import (
	"context"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/view"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const (
	pageSize          = 200
	defaultHistoryLen = 50
)

var kinds = []approvaldv1.Kind{approvaldv1.Kind_KIND_EXEC, approvaldv1.Kind_KIND_PLUGIN, approvaldv1.Kind_KIND_SYSTEM_AGENT, approvaldv1.Kind_KIND_QUESTION}

// Pending returns the command that lists what waits for an answer.
func Pending() *cobra.Command {
	req := &approvaldv1.ListApprovalsRequest{PageSize: pageSize}
	cmd := &cobra.Command{
		Use:   "pending",
		Short: "List the requests that wait for an answer",
		Args:  cli.Args(),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, _ []string) error {
			return cli.List(cmd, "approvals", client.ListPending(cmd.Context(), req), "Nothing is pending.", view.PendingHeaders,
				func(approval *approvaldv1.Approval) []cli.Span { return view.PendingRow(approval, time.Now()) })
		}),
	}
	cli.AddEnumFlag(cmd, &req.Kind, "kind", "only this kind", kinds...)
	cli.AddJSONFlag(cmd)
	return cmd
}

var completePending = cli.CompleteFirst(func(ctx context.Context, client *sdk.Client) (found []cli.Candidate) {
	for approval, err := range client.ListPending(ctx, nil) {
		if err == nil {
			found = append(found, cli.Candidate{Value: approval.GetId(), About: view.Summary(approval)})
		}
	}
	return found
})

// History returns the command that lists and exports settled approvals.
func History() *cobra.Command {
	req := &approvaldv1.ListHistoryRequest{PageSize: pageSize}
	var limit uint
	cmd := &cobra.Command{
		Use:   "history",
		Short: "List or export settled requests",
		Long: `List settled requests, last settled first. They are kept for 30 days.

The table shows the last 50. With --since or --json every match is printed.`,
		Example: `  approvalctl history --status denied --since 7d
  approvalctl history --grep 'git push' --reviewer ana
  approvalctl history --since 2026-01-01 --json > audit.json`,
		Args: cli.Args(),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, _ []string) error {
			if !utf8.ValidString(req.Text + req.Reviewer + req.SessionKey + req.AgentId) {
				return cli.Usagef("--grep, --reviewer, --session and --agent must be UTF-8")
			}
			if !cmd.Flags().Changed("limit") && req.Since == nil && !cli.WantsJSON(cmd) {
				limit = defaultHistoryLen
			}
			return cli.ListFirst(cmd, limit, "approvals", client.ListHistory(cmd.Context(), req), "No settled request matches.",
				[]string{"SETTLED", "ID", "STATUS", "BY", "REQUEST"}, historyRow)
		}),
	}
	cli.AddTimeFlag(cmd, &req.Since, "since", "settled at or after this: 24h, 1w, yesterday, '2026-01-31 09:00'")
	cli.AddTimeFlag(cmd, &req.Until, "until", "settled before this")
	cmd.Flags().StringVar(&req.AgentId, "agent", "", "only this agent's requests")
	cmd.Flags().StringVar(&req.Text, "grep", "", "only those with this `text` in their command, path, tool, title or note, in any letter case")
	cmd.Flags().StringVar(&req.Reviewer, "reviewer", "", "only what the person of this `name` answered or voted on, or a grant of theirs allowed")
	cmd.Flags().StringVar(&req.SessionKey, "session", "", "only the requests of the session with this `key`")
	cmd.Flags().UintVarP(&limit, "limit", "n", 0, "at most this many; 0 is all")
	cli.AddEnumFlag(cmd, &req.Kind, "kind", "only this kind", kinds...)
	cli.AddEnumFlag(cmd, &req.Status, "status", "only this status", approvaldv1.Status_STATUS_ALLOWED,
		approvaldv1.Status_STATUS_DENIED, approvaldv1.Status_STATUS_EXPIRED, approvaldv1.Status_STATUS_CANCELLED)
	cli.AddJSONFlag(cmd)
	return cmd
}

func historyRow(approval *approvaldv1.Approval) []cli.Span {
	return []cli.Span{
		cli.Plain(cli.Time(approval.GetOutcome().GetResolveTime())), cli.Cyan(approval.GetId()),
		view.Status(approval), cli.Plain(view.By(approval)), cli.Plain(view.Row(approval)),
	}
}
