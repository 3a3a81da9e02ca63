package admin

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// Grants returns the commands that list, add and revoke grants.
func Grants() *cobra.Command {
	req := &approvaldv1.ListGrantsRequest{}
	list := &cobra.Command{
		Use:   "list",
		Short: "List the live grants, newest first",
		Args:  cli.Args(),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, _ []string) error {
			return listGrants(cmd, client.ListGrants(cmd.Context(), req))
		}),
	}
	list.Flags().BoolVar(&req.IncludeEnded, "all", false, "also those that expired or were revoked in the last 30 days")
	revoke := &cobra.Command{
		Use:               "revoke ID",
		Short:             "End a grant at once",
		Args:              cli.Args("ID"),
		ValidArgsFunction: cli.CompleteFirst(grantCandidates),
		RunE:              cli.WithAdmin(revokeGrant),
	}
	return group("grants", "List, add and revoke what is allowed always", list, addGrantCommand(), revoke)
}

// listGrants prints no table, because a column would cut short what a grant covers.
func listGrants(cmd *cobra.Command, grants iter.Seq2[*approvaldv1.Grant, error]) error {
	out := cli.Stdout(cmd)
	if cli.WantsJSON(cmd) {
		return cli.JSONList(out, "grants", grants)
	}
	columns, _ := out.Size()
	none := true
	for grant, err := range grants {
		if err != nil {
			return err
		}
		none = false
		made := fmt.Sprintf("  by %s at %s, uses: %d  ", grant.GetCreatedBy(), cli.Time(grant.GetCreateTime()), grant.GetUseCount())
		out.Line(cli.Cyan(grant.GetId()), cli.Dim(made), grantState(grant))
		for _, line := range (cli.Line{cli.Plain(grant.GetSummary()), cli.Dim(grantParticulars(grant))}).Wrap(columns - 2) {
			out.Line(append(cli.Line{cli.Plain("  ")}, line...)...)
		}
	}
	if none {
		cli.Stderr(cmd).Linef("There are no grants.")
	}
	return nil
}

// grantParticulars tells apart grants whose summaries are the same.
func grantParticulars(grant *approvaldv1.Grant) (text string) {
	if tag := grant.GetSessionTag(); tag != "" {
		text += " Session " + tag + "."
	}
	if arguments := grant.GetArguments(); arguments != "" {
		text += " " + strings.Join(strings.Fields(arguments), " ")
	}
	return text
}

func grantState(grant *approvaldv1.Grant) cli.Span {
	switch {
	case grant.GetRevokedBy() != "":
		return cli.Red("revoked by " + grant.GetRevokedBy())
	case grant.GetRevokeTime() != nil:
		return cli.Red("revoked")
	case !grant.GetLive():
		return cli.Yellow("ended")
	case grant.GetExpireTime() != nil:
		return cli.Green(cli.Brief(time.Until(grant.GetExpireTime().AsTime())) + " left")
	}
	return cli.Green("live")
}

func grantCandidates(ctx context.Context, client *sdk.Client) (found []cli.Candidate) {
	for grant, err := range client.ListGrants(ctx, nil) {
		if err == nil {
			found = append(found, cli.Candidate{Value: grant.GetId(), About: grant.GetSubject()})
		}
	}
	return found
}

func revokeGrant(cmd *cobra.Command, client *sdk.Client, args []string) error {
	resp, err := client.Grants().RevokeGrant(cmd.Context(), &approvaldv1.RevokeGrantRequest{Id: args[0]})
	if err != nil {
		return err
	}
	for _, other := range resp.GetOverlapping() {
		cli.Stderr(cmd).Linef("Grant %s stays, and may cover some of the same: %s", other.GetId(), other.GetSummary())
	}
	return reportRevoked(cmd, resp, "Grant "+resp.GetGrant().GetId())
}
