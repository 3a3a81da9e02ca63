package admin

import (
	"fmt"
	"time"

	"github.com/skip2/go-qrcode"
	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// Invite returns the command that makes a reviewer's single-use code.
func Invite() *cobra.Command {
	req := &approvaldv1.CreateInviteRequest{}
	lifetime := cli.Duration(15 * time.Minute)
	cmd := &cobra.Command{
		Use:               "invite NAME",
		Short:             "Print a single-use code that signs a browser or a chat account in as a reviewer",
		Example:           "  approvalctl invite ana\n  approvalctl invite ben --admin --for 1h",
		Args:              cli.Args("NAME"),
		ValidArgsFunction: cli.CompleteFirst(reviewerCandidates),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, args []string) error {
			req.Reviewer, req.Lifetime = args[0], durationpb.New(time.Duration(lifetime))
			resp, err := client.Admin().CreateInvite(cmd.Context(), req)
			if err != nil {
				return err
			}
			if cli.WantsJSON(cmd) {
				return cli.Stdout(cmd).JSON(resp)
			}
			cli.Stdout(cmd).Line(cli.Cyan(resp.GetCode()))
			where := "on the approval page, or send it to the bot in a private chat"
			if req.GetAuditor() {
				where = "on the approval page"
			}
			cli.Stderr(cmd).Linef("Have %s type this code %s. It works once, for %s.",
				resp.GetInvite().GetReviewer(), where, cli.Brief(time.Duration(lifetime)))
			if resp.GetReinstated() {
				cli.Stderr(cmd).Linef("They had been removed, and are now reinstated: they can sign in again, and the configuration's lines about them count.")
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&req.Admin, "admin", false, "a browser that uses it also manages devices and sees every approval")
	cmd.Flags().BoolVar(&req.Auditor, "auditor", false, "a browser that uses it reads the journal and every approval, and answers nothing")
	cmd.MarkFlagsMutuallyExclusive("admin", "auditor")
	cmd.Flags().Var(&lifetime, "for", "how long the code lasts, at most 7d")
	cli.AddJSONFlag(cmd)
	return cmd
}

// Invites returns the commands that list and revoke invites.
func Invites() *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List invites that have not expired, without their codes", Args: cli.Args(),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, _ []string) error {
			resp, err := client.Admin().ListInvites(cmd.Context(), &approvaldv1.ListInvitesRequest{})
			if err != nil {
				return err
			}
			return cli.List(cmd, "invites", cli.All(resp.GetInvites()), "There are no invites.", []string{"ID", "REVIEWER", "EXPIRES", "STATE"}, inviteRow)
		}),
	}
	revoke := &cobra.Command{
		Use: "revoke ID", Short: "Void an invite", Args: cli.Args("ID"),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, args []string) error {
			resp, err := client.Admin().RevokeInvite(cmd.Context(), &approvaldv1.RevokeInviteRequest{Id: args[0]})
			if err != nil {
				return err
			}
			if cli.WantsJSON(cmd) {
				return cli.Stdout(cmd).JSON(resp)
			}
			cli.Stdout(cmd).Linef("The invite is void. Whatever it has already enrolled stays enrolled.")
			return nil
		}),
	}
	return group("invites", "List and revoke invites", list, revoke)
}

func describe(identity *approvaldv1.Identity) string {
	if identity.GetDeviceId() != "" {
		return "device " + identity.GetDeviceId()
	}
	return identity.GetChannel() + " " + identity.GetSenderId()
}

func inviteRow(invite *approvaldv1.Invite) []cli.Span {
	name, state := invite.GetReviewer(), cli.Yellow("open")
	if invite.GetAdmin() {
		name += " (admin)"
	}
	if invite.GetRedeemedBy() != nil {
		state = cli.Dim("used by " + describe(invite.GetRedeemedBy()))
	}
	return []cli.Span{cli.Cyan(invite.GetId()), cli.Plain(name), cli.Plain(cli.Time(invite.GetExpireTime())), state}
}

func setupCodeCommand() *cobra.Command {
	req := &approvaldv1.CreateSetupCodeRequest{Access: approvaldv1.SetupAccess_SETUP_ACCESS_NODE}
	var qr bool
	cmd := &cobra.Command{
		Use: "setup-code", Short: "Print a code with which one node or OpenClaw phone app pairs itself", Args: cli.Args(),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, _ []string) error {
			resp, err := deviceClient(client).CreateSetupCode(cmd.Context(), req)
			if err != nil {
				return err
			}
			if cli.WantsJSON(cmd) {
				return cli.Stdout(cmd).JSON(resp)
			}
			if qr {
				picture, err := qrcode.New(resp.GetCode(), qrcode.Low)
				if err != nil {
					return err
				}
				fmt.Fprint(cmd.ErrOrStderr(), picture.ToSmallString(false))
			}
			cli.Stdout(cmd).Line(cli.Plain(resp.GetCode()))
			cli.Stderr(cmd).Linef("It gives one device %s access at %s, and lasts until %s.",
				words.Of(resp.GetAccess()), resp.GetGatewayUrl(), cli.Time(resp.GetExpireTime()))
			return nil
		}),
	}
	cli.AddEnumFlag(cmd, &req.Access, "access", "what the device gets",
		approvaldv1.SetupAccess_SETUP_ACCESS_NODE, approvaldv1.SetupAccess_SETUP_ACCESS_LIMITED, approvaldv1.SetupAccess_SETUP_ACCESS_FULL)
	cmd.Flags().StringVar(&req.Url, "url", "", "the `address` at which the device reaches edge (default: the public URL)")
	cmd.Flags().BoolVar(&qr, "qr", false, "also draw it as a QR code")
	return cmd
}
