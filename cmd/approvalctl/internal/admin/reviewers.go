package admin

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// Reviewers returns the commands that list and remove reviewers.
func Reviewers() *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List reviewers with their devices and chat accounts", Args: cli.Args(), RunE: cli.WithAdmin(listReviewers),
	}
	remove := &cobra.Command{
		Use:               "remove NAME",
		Short:             "Undo a reviewer's enrolments and invites, at once",
		Args:              cli.Args("NAME"),
		ValidArgsFunction: cli.CompleteFirst(reviewerCandidates),
		RunE:              cli.WithAdmin(removeReviewer),
	}
	return group("reviewers", "List and remove the people who may answer", list, remove)
}

func listReviewers(cmd *cobra.Command, client *sdk.Client, _ []string) error {
	resp, err := client.Admin().ListReviewers(cmd.Context(), &approvaldv1.ListReviewersRequest{})
	out := cli.Stdout(cmd)
	switch {
	case err != nil:
		return err
	case cli.WantsJSON(cmd):
		return out.JSON(resp)
	case len(resp.GetReviewers()) == 0:
		cli.Stderr(cmd).Line(cli.Plain("There are no reviewers. Add one with: "), cli.Suggest("invite", "NAME"))
		return nil
	}
	var rows [][]cli.Span
	for _, reviewer := range resp.GetReviewers() {
		name := cli.Cyan(reviewer.GetName())
		if len(reviewer.GetIdentities()) == 0 {
			rows = append(rows, []cli.Span{name, cli.Dim("-"), cli.Dim("not enrolled yet")})
		}
		for _, identity := range reviewer.GetIdentities() {
			source := "invite"
			if identity.GetConfigured() {
				source = "config"
			}
			rows = append(rows, []cli.Span{name, cli.Plain(source), cli.Plain(describe(identity))})
		}
	}
	out.Table([]string{"NAME", "FROM", "IDENTITY"}, rows)
	return nil
}

func describe(identity *approvaldv1.Identity) string {
	if identity.GetDeviceId() != "" {
		return "device " + identity.GetDeviceId()
	}
	return identity.GetChannel() + " " + identity.GetSenderId()
}

func reviewerCandidates(ctx context.Context, client *sdk.Client) (found []cli.Candidate) {
	resp, _ := client.Admin().ListReviewers(ctx, &approvaldv1.ListReviewersRequest{})
	for _, reviewer := range resp.GetReviewers() {
		found = append(found, cli.Candidate{Value: reviewer.GetName()})
	}
	return found
}

func removeReviewer(cmd *cobra.Command, client *sdk.Client, args []string) error {
	resp, err := client.Admin().RemoveReviewer(cmd.Context(), &approvaldv1.RemoveReviewerRequest{Name: args[0]})
	if err != nil {
		return err
	}
	if out := cli.Stdout(cmd); cli.WantsJSON(cmd) {
		err = out.JSON(resp)
	} else {
		for _, identity := range resp.GetRemoved() {
			out.Linef("Removed %s.", describe(identity))
		}
		out.Linef("%s has no enrolment or open invite left.", args[0])
	}
	return cmp.Or(err, checkGone(cmd.Context(), client, args[0]))
}

// checkGone fails if the person can still answer, so that nobody takes a partial removal for a whole one.
func checkGone(ctx context.Context, client *sdk.Client, name string) error {
	resp, err := client.Admin().ListReviewers(ctx, &approvaldv1.ListReviewersRequest{})
	for _, reviewer := range resp.GetReviewers() {
		if strings.EqualFold(reviewer.GetName(), strings.TrimSpace(name)) && len(reviewer.GetIdentities()) > 0 {
			return fmt.Errorf("%s can still answer as %s, which the configuration file lists; remove it there and send approvald SIGHUP",
				reviewer.GetName(), describe(reviewer.GetIdentities()[0]))
		}
	}
	return err
}
