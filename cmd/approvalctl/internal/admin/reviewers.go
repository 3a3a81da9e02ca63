package admin

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// Reviewers returns the commands that list, remove and reinstate people.
func Reviewers() *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List people with their groups and credentials", Args: cli.Args(), RunE: cli.WithAdmin(listReviewers),
	}
	show := &cobra.Command{
		Use:               "show NAME",
		Short:             "Show all that one person holds",
		Args:              cli.Args("NAME"),
		ValidArgsFunction: cli.CompleteFirst(reviewerCandidates),
		RunE:              cli.WithAdmin(showReviewer),
	}
	reinstate := &cobra.Command{
		Use:   "reinstate NAME",
		Short: "Let a removed person sign in again, and the configuration's lines about them count",
		Args:  cli.Args("NAME"),
		RunE:  cli.WithAdmin(reinstateReviewer),
	}
	return group("reviewers", "List and remove the people who may answer", list, show, removeReviewerCommand(), reinstate)
}

func listReviewers(cmd *cobra.Command, client *sdk.Client, _ []string) error {
	resp, err := client.Admin().ListReviewers(cmd.Context(), &approvaldv1.ListReviewersRequest{})
	out := cli.Stdout(cmd)
	switch {
	case err != nil:
		return err
	case cli.WantsJSON(cmd):
		return out.JSON(resp)
	}
	var rows [][]cli.Span
	for _, person := range resp.GetReviewers() {
		count := func(kind approvaldv1.HoldingKind) cli.Span {
			return cli.Plain(strconv.Itoa(len(holdingsOf(person, kind))))
		}
		var chats []string
		for _, account := range holdingsOf(person, approvaldv1.HoldingKind_HOLDING_KIND_CHAT_ACCOUNT) {
			chats = append(chats, account.GetName()+" "+account.GetId())
		}
		rows = append(rows, []cli.Span{
			cli.Cyan(person.GetName()), cli.Plain(groupNames(person.GetGroups())), count(approvaldv1.HoldingKind_HOLDING_KIND_DEVICE),
			count(approvaldv1.HoldingKind_HOLDING_KIND_PASSKEY), count(approvaldv1.HoldingKind_HOLDING_KIND_TOKEN), cli.Plain(cmp.Or(strings.Join(chats, ", "), "-")),
		})
	}
	if len(rows) == 0 {
		cli.Stderr(cmd).Line(cli.Plain("There are no reviewers. Add one with: "), cli.Suggest("invite", "NAME"))
	} else {
		out.Table([]string{"NAME", "GROUPS", "DEVICES", "PASSKEYS", "TOKENS", "CHAT ACCOUNTS"}, rows)
	}
	for _, person := range resp.GetRemoved() {
		cli.Stderr(cmd).Linef("%s", removalNote(person))
	}
	return nil
}

func holdingsOf(person *approvaldv1.Reviewer, kind approvaldv1.HoldingKind) (found []*approvaldv1.Holding) {
	for _, held := range person.GetHoldings() {
		if held.GetKind() == kind {
			found = append(found, held)
		}
	}
	return found
}

func groupNames(groups []*approvaldv1.Membership) string {
	var names []string
	for _, membership := range groups {
		names = append(names, membership.GetGroup())
	}
	return cmp.Or(strings.Join(names, ", "), "-")
}

func removalNote(person *approvaldv1.Reviewer) string {
	removal := person.GetRemoval()
	note := person.GetName() + " was removed by " + removal.GetBy() + " on " + cli.Time(removal.GetTime()) + "."
	if removal.GetStillConfigured() {
		note += " The configuration file still names them, to no effect."
	}
	return note
}

func showReviewer(cmd *cobra.Command, client *sdk.Client, args []string) error {
	resp, err := client.Admin().GetReviewer(cmd.Context(), &approvaldv1.GetReviewerRequest{Name: args[0]})
	out, person := cli.Stdout(cmd), resp.GetReviewer()
	switch {
	case err != nil:
		return err
	case cli.WantsJSON(cmd):
		return out.JSON(resp)
	case person.GetRemoval() != nil:
		out.Linef("%s", removalNote(person))
	default:
		out.Line(cli.Cyan(person.GetName()))
	}
	printHoldings(cmd, person.GetGroups(), person.GetHoldings())
	return nil
}

func printHoldings(cmd *cobra.Command, groups []*approvaldv1.Membership, holdings []*approvaldv1.Holding) {
	var rows [][]cli.Span
	for _, membership := range groups {
		var from []string
		if membership.GetConfigured() {
			from = append(from, "the file")
		}
		if membership.GetClaimed() {
			from = append(from, "the provider")
		}
		rows = append(rows, []cli.Span{cli.Plain("group"), cli.Dim("-"), cli.Dim("-"), cli.Plain(membership.GetGroup() + " (from " + strings.Join(from, " and ") + ")")})
	}
	for _, held := range holdings {
		about, id := cmp.Or(held.GetName(), "-"), held.GetId()
		if held.GetDetail() != "" {
			about += " (" + held.GetDetail() + ")"
		}
		if held.GetConfigured() {
			about += " (from the file)"
		}
		if held.GetKind() == approvaldv1.HoldingKind_HOLDING_KIND_DEVICE {
			id = id[:min(len(id), 12)]
		}
		kind := strings.ReplaceAll(words.Of(held.GetKind()), "-", " ")
		rows = append(rows, []cli.Span{cli.Plain(kind), cli.Plain(id), cli.Plain(cli.Time(held.GetExpireTime())), cli.Plain(about)})
	}
	if len(rows) > 0 {
		cli.Stdout(cmd).Table([]string{"WHAT", "ID", "EXPIRES", "NAME"}, rows)
	}
}

func reviewerCandidates(ctx context.Context, client *sdk.Client) (found []cli.Candidate) {
	resp, _ := client.Admin().ListReviewers(ctx, &approvaldv1.ListReviewersRequest{})
	for _, reviewer := range resp.GetReviewers() {
		found = append(found, cli.Candidate{Value: reviewer.GetName()})
	}
	return found
}

func removeReviewerCommand() *cobra.Command {
	req := &approvaldv1.RemoveReviewerRequest{}
	cmd := &cobra.Command{
		Use:               "remove NAME",
		Short:             "End all of a person's credentials, grants and votes at once, and keep them out",
		Args:              cli.Args("NAME"),
		ValidArgsFunction: cli.CompleteFirst(reviewerCandidates),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, args []string) error {
			req.Name = args[0]
			resp, err := client.Admin().RemoveReviewer(cmd.Context(), req)
			if err != nil {
				return err
			}
			if cli.WantsJSON(cmd) {
				return cli.Stdout(cmd).JSON(resp)
			}
			reportRemoval(cmd, req, resp)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&req.DryRun, "dry-run", false, "only list what would end")
	return cmd
}

func reportRemoval(cmd *cobra.Command, req *approvaldv1.RemoveReviewerRequest, resp *approvaldv1.RemoveReviewerResponse) {
	out, name := cli.Stdout(cmd), req.GetName()
	switch {
	case len(resp.GetEnded())+len(resp.GetGroups()) == 0:
		out.Linef("%s holds nothing here.", name)
	case req.GetDryRun():
		out.Linef("Removing %s would end:", name)
	default:
		out.Linef("Removed %s. These have ended:", name)
	}
	printHoldings(cmd, resp.GetGroups(), resp.GetEnded())
	if req.GetDryRun() {
		out.Linef("Nothing was changed.")
		return
	}
	if resp.GetStillConfigured() {
		out.Linef("The configuration file still names them, to no effect. Delete those lines.")
	}
	out.Line(cli.Plain("They stay out until you invite them again, or run: "), cli.Suggest("reviewers", "reinstate", name))
}

func reinstateReviewer(cmd *cobra.Command, client *sdk.Client, args []string) error {
	resp, err := client.Admin().ReinstateReviewer(cmd.Context(), &approvaldv1.ReinstateReviewerRequest{Name: args[0]})
	if err != nil {
		return err
	}
	if cli.WantsJSON(cmd) {
		return cli.Stdout(cmd).JSON(resp)
	}
	person := resp.GetReviewer()
	cli.Stdout(cmd).Linef("Reinstated %s. What their removal ended stays ended, but for what the configuration file lists.", person.GetName())
	printHoldings(cmd, person.GetGroups(), person.GetHoldings())
	return nil
}
