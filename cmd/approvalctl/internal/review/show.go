package review

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/view"
	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// onApproval completes a command whose one argument is an id, or the start of one pending id.
func onApproval(cmd *cobra.Command, run func(*cobra.Command, *sdk.Client, *approvaldv1.Approval) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = cli.Args("ID"), completePending
	cmd.RunE = cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, args []string) error {
		resp, err := client.Approvals().GetApproval(cmd.Context(), &approvaldv1.GetApprovalRequest{Id: args[0], MatchPrefix: true})
		if err != nil {
			return err
		}
		return run(cmd, client, resp.GetApproval())
	})
	cli.AddJSONFlag(cmd)
	return cmd
}

// Show returns the command that prints one approval in full.
func Show() *cobra.Command {
	return onApproval(&cobra.Command{Use: "show ID", Short: "Print a request in full, with its answer"}, show)
}

func show(cmd *cobra.Command, client *sdk.Client, approval *approvaldv1.Approval) error {
	out := cli.Stdout(cmd)
	if cli.WantsJSON(cmd) {
		return out.JSON(&approvaldv1.GetApprovalResponse{Approval: approval})
	}
	approval, err := view.WithAttachments(cmd.Context(), client, approval)
	if err != nil {
		return err
	}
	var sheet view.Sheet
	sheet.Columns, _ = out.Size()
	sheet.Add("ID", cli.Line{cli.Cyan(approval.GetId())})
	sheet.Text("Asked", cli.Time(approval.GetCreateTime()))
	sheet.Request(approval)
	if outcome := approval.GetOutcome(); outcome == nil {
		sheet.Add("Status", cli.Line{view.Status(approval), cli.Plain(", " + view.Left(approval, time.Now()) + " left")})
		sheet.Text("Answers", strings.Join(words.List(approval.GetPresentation().GetDecisions()), ", "))
		if words.NeedsAnswer(approval.GetPresentation()) && !approval.GetStepUp() {
			sheet.Add("To answer", cli.Line{cli.Suggest("allow", approval.GetId(), "--answer", "ANSWER")},
				cli.Line{cli.Plain("with " + view.Takes(approval.GetPresentation().GetQuestion()))})
		}
		suggest(&sheet, approval)
	} else {
		sheet.Add("Status", view.Outcome(approval))
		sheet.Writing("Answer", words.Answer(outcome.GetAnswer(), "\n"))
		sheet.Text("Settled", cli.Time(outcome.GetResolveTime()))
		sheet.Writing(view.NoteLabel(outcome), outcome.GetNote())
		sheet.Text("Grant", strings.Join(outcome.GetGrantIds(), "\n"))
		if outcome.GetConsumeTime() != nil {
			sheet.Text("Used", cli.Time(outcome.GetConsumeTime()))
		}
	}
	// The terminal's own wrapping keeps a link in one piece.
	sheet.Columns = 1 << 16
	sheet.Text("Link", cli.Link(approval))
	sheet.Text("Replaces", approval.GetPredecessorId())
	if successor := approval.GetSuccessor(); successor != nil {
		sheet.Text("Successor", strings.TrimSpace(successor.GetId()+" "+cli.Link(successor)))
	}
	out.Lines(sheet.Lines)
	return nil
}

// suggest adds each way of taking the suggested terms: what it means, and what to type.
func suggest(sheet *view.Sheet, approval *approvaldv1.Approval) {
	suggestion := approval.GetPresentation().GetGrantOffer().GetSuggestion()
	if suggestion == nil {
		return
	}
	take := []string{"allow", approval.GetId(), "--always", "--suggested"}
	sheet.Text("Suggested", strings.Join(suggestion.GetSubjects(), ", "))
	if suggestion.GetPartial() {
		sheet.Text("", chattext.StillAsks.In("en"))
	}
	if summary := suggestion.GetSessionSummary(); summary != "" {
		sheet.Add("  session", cli.Line{cli.Plain(summary)}, cli.Line{cli.Suggest(append(take, "--session")...)})
	}
	sheet.Add("  project", cli.Line{cli.Plain(suggestion.GetProjectSummary())}, cli.Line{cli.Suggest(take...)})
}
