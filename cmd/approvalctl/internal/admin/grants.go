package admin

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// Grants returns the commands that list and revoke grants.
func Grants() *cobra.Command {
	req := &approvaldv1.ListGrantsRequest{}
	list := &cobra.Command{
		Use:   "list",
		Short: "List the live grants, newest first",
		Args:  cli.Args(),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, _ []string) error {
			return cli.List(cmd, "grants", client.ListGrants(cmd.Context(), req), "There are no grants.",
				[]string{"ID", "FROM", "UNTIL", "USES", "COVERS"}, grantRow)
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
	return group("grants", "List and revoke what was allowed always", list, revoke)
}

func grantRow(grant *approvaldv1.Grant) []cli.Span {
	until := cli.Plain(cli.Time(grant.GetExpireTime()))
	switch {
	case grant.GetRevokeTime() != nil:
		until = cli.Dim("(revoked)")
	case !grant.GetLive():
		until = cli.Dim("(ended)")
	}
	covers := grant.GetSubject()
	if grant.GetTerms().GetPrefixLength() > 0 || grant.GetTerms().GetWholeTool() {
		covers = "[any arguments] " + covers
	}
	if grant.GetTerms().GetSessionOnly() {
		covers = "[one session] " + covers
	}
	if grant.GetCwd() != "" {
		covers += "  in " + grant.GetCwd()
	}
	return []cli.Span{
		cli.Cyan(grant.GetId()), cli.Plain(grant.GetRequesterName()), until, cli.Plain(strconv.Itoa(int(grant.GetUseCount()))), cli.Plain(covers),
	}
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
	return reportRevoked(cmd, resp, "Grant "+resp.GetGrant().GetId())
}
