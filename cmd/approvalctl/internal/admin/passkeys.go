package admin

import (
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// Passkeys returns the commands that let people add passkeys, and that list and remove them.
func Passkeys() *cobra.Command {
	list := &cobra.Command{
		Use: "list [NAME]", Short: "List everybody's passkeys, or one person's", Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: cli.CompleteFirst(reviewerCandidates), RunE: cli.WithAdmin(listPasskeys),
	}
	remove := &cobra.Command{Use: "remove ID", Short: "Remove a passkey, at once", Args: cli.Args("ID"), RunE: cli.WithAdmin(removePasskey)}
	return group("passkeys", "Let people add passkeys, and list and remove them", passkeyCodeCommand(), list, remove)
}

func passkeyCodeCommand() *cobra.Command {
	lifetime := cli.Duration(15 * time.Minute)
	cmd := &cobra.Command{
		Use: "code NAME", Short: "Print the single-use code with which a person adds a passkey", Args: cli.Args("NAME"),
		ValidArgsFunction: cli.CompleteFirst(reviewerCandidates),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, args []string) error {
			resp, err := client.Passkeys().CreatePasskeyCode(cmd.Context(), &approvaldv1.CreatePasskeyCodeRequest{
				Person: args[0], Lifetime: durationpb.New(time.Duration(lifetime)),
			})
			if err != nil {
				return err
			}
			if cli.WantsJSON(cmd) {
				return cli.Stdout(cmd).JSON(resp)
			}
			cli.Stdout(cmd).Line(cli.Cyan(resp.GetCode()))
			cli.Stderr(cmd).Linef("Have %s sign in and enter this code at %s. It works once, for %s.", resp.GetPerson(), resp.GetUrl(), cli.Brief(time.Duration(lifetime)))
			cli.Stderr(cmd).Linef("Hand it over in person or on a call, not through an account that the passkey is meant to back up.")
			return nil
		}),
	}
	cmd.Flags().Var(&lifetime, "for", "how long the code lasts, at most 7d")
	return cmd
}

func listPasskeys(cmd *cobra.Command, client *sdk.Client, args []string) error {
	req := &approvaldv1.ListPasskeysRequest{Everyone: true}
	if len(args) > 0 {
		req = &approvaldv1.ListPasskeysRequest{Person: args[0]}
	}
	resp, err := client.Passkeys().ListPasskeys(cmd.Context(), req)
	if err != nil {
		return err
	}
	if resp.GetProblem() != "" {
		cli.Stderr(cmd).Line(cli.Yellow(resp.GetProblem()))
	}
	return cli.List(cmd, "passkeys", cli.All(resp.GetPasskeys()), "There are no passkeys. A person adds one with a code from `approvalctl passkeys code NAME`.",
		[]string{"ID", "PERSON", "NAME", "FOR", "ADDED", "LAST USED"}, passkeyRow)
}

func passkeyRow(passkey *approvaldv1.Passkey) []cli.Span {
	used := cli.Dim("never")
	if passkey.GetLastUseTime() != nil {
		used = cli.Plain(cli.Time(passkey.GetLastUseTime()))
	}
	return []cli.Span{
		cli.Cyan(passkey.GetId()), cli.Plain(passkey.GetPerson()), cli.Plain(passkey.GetName()), cli.Plain(passkey.GetRelyingParty()),
		cli.Plain(cli.Time(passkey.GetCreateTime())), used,
	}
}

func removePasskey(cmd *cobra.Command, client *sdk.Client, args []string) error {
	resp, err := client.Passkeys().RemovePasskey(cmd.Context(), &approvaldv1.RemovePasskeyRequest{Id: args[0]})
	if err != nil {
		return err
	}
	if cli.WantsJSON(cmd) {
		return cli.Stdout(cmd).JSON(resp)
	}
	cli.Stdout(cmd).Linef("Removed the passkey %s of %s.", resp.GetPasskey().GetName(), resp.GetPasskey().GetPerson())
	return nil
}
