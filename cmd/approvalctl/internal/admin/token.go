package admin

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// Token returns the commands that create, list and revoke bearer tokens.
func Token() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List tokens, without their secrets", Args: cli.Args(), RunE: cli.WithAdmin(listTokens)}
	revoke := &cobra.Command{
		Use:               "revoke NAME",
		Short:             "Void a token, by name or id, and end its open calls",
		Args:              cli.Args("NAME"),
		ValidArgsFunction: cli.CompleteFirst(tokenCandidates),
		RunE:              cli.WithAdmin(revokeToken),
	}
	return group("token", "Create, list and revoke bearer tokens", createCommand(), list, revoke)
}

func createCommand() *cobra.Command {
	req := &approvaldv1.CreateTokenRequest{Role: approvaldv1.TokenRole_TOKEN_ROLE_AGENT}
	var path, account string
	var lifetime cli.Duration
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Make a token and print its secret, this once",
		Example: "  approvalctl token create billing --out billing.token\n  approvalctl token create deploy --owner ana --expires 90d\n  sudo approvalctl token create billing --user billing",
		Args:    cli.Args("NAME"),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, args []string) error {
			req.Name = args[0]
			if lifetime > 0 {
				req.Lifetime = durationpb.New(time.Duration(lifetime))
			}
			if account != "" {
				return createForUser(cmd, client, req, account)
			}
			if path != "" {
				return createIntoFile(cmd, client, req, path, -1)
			}
			resp, err := client.Admin().CreateToken(cmd.Context(), req)
			if err != nil {
				return err
			}
			if cli.WantsJSON(cmd) {
				return cli.Stdout(cmd).JSON(resp)
			}
			cli.Stderr(cmd).Linef("Created the %s token %s. This is the only time that its secret is shown.", words.Of(req.GetRole()), req.GetName())
			_, err = fmt.Fprintln(cmd.OutOrStdout(), cli.Line{cli.Plain(resp.GetSecret())})
			return err
		}),
	}
	var roles []approvaldv1.TokenRole
	for _, word := range words.All[approvaldv1.TokenRole]() {
		roles = append(roles, words.Parse[approvaldv1.TokenRole](word))
	}
	cli.AddEnumFlag(cmd, &req.Role, "role", "what it may do", roles...)
	cmd.Flags().StringVar(&req.AgentId, "agent", "", "the agent `id` that an agent token fixes (default NAME)")
	cmd.Flags().StringVar(&req.Channel, "channel", "", "the `channel` that a channel token serves")
	cmd.Flags().StringVar(&req.Owner, "owner", "", "the `person` that it belongs to and ends with; a reviewer token answers as them")
	cmd.Flags().Var(&lifetime, "expires", "end it after this long, such as 90d (default never)")
	cmd.Flags().StringVar(&path, "out", "", "write the secret to this new `file`, readable only by you")
	cmd.Flags().StringVar(&account, "user", "", "on a system install, put it where this Unix `user` finds it with no setting")
	cmd.MarkFlagsMutuallyExclusive("out", "user")
	return cmd
}

func createForUser(cmd *cobra.Command, client *sdk.Client, req *approvaldv1.CreateTokenRequest, account string) error {
	if req.GetRole() != approvaldv1.TokenRole_TOKEN_ROLE_AGENT {
		return cli.Usagef("--user is only for an agent token; use --out")
	}
	if state, _ := cli.Settings().ClientStateDir(); state != settings.SystemState {
		return cli.Usagef("--user is only for the approvald that systemd runs on this machine; use --out")
	}
	if found, err := user.Lookup(account); err == nil {
		account = found.Uid
	}
	uid, err := strconv.ParseUint(account, 10, 31)
	if err != nil {
		return cli.Usagef("there is no local user %q; for one from a directory service, give the number that `id -u` prints", account)
	}
	path := settings.UserTokenFile(int(uid))
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("that user has a token already; revoke it and delete %s first", path)
	}
	if err := makeOpenDir(filepath.Dir(path)); err != nil {
		return err
	}
	return createIntoFile(cmd, client, req, path, int(uid))
}

// makeOpenDir makes a directory that every user can enter, whatever the umask. One that exists keeps its mode.
func makeOpenDir(path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(path, 0o755); err != nil {
		return err
	}
	return os.Chmod(path, 0o755)
}

// createIntoFile claims the file first, so that no token is made whose secret has nowhere to go.
// An owner of -1 is the user who runs the command.
func createIntoFile(cmd *cobra.Command, client *sdk.Client, req *approvaldv1.CreateTokenRequest, path string, owner int) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("no token was made: %w", err)
	}
	var resp *approvaldv1.CreateTokenResponse
	if err = file.Chown(owner, -1); err == nil {
		resp, err = client.Admin().CreateToken(cmd.Context(), req)
	}
	if err != nil {
		file.Close()
		os.Remove(path)
		return err
	}
	_, err = fmt.Fprintln(file, resp.GetSecret())
	if err = cmp.Or(err, file.Close()); err != nil {
		return fmt.Errorf("the secret is lost (%w); revoke the token %s and create it again", err, req.GetName())
	}
	if cli.WantsJSON(cmd) {
		return cli.Stdout(cmd).JSON(&approvaldv1.CreateTokenResponse{Token: resp.GetToken()})
	}
	cli.Stdout(cmd).Linef("Created the %s token %s in %s.", words.Of(req.GetRole()), req.GetName(), path)
	return nil
}

func listTokens(cmd *cobra.Command, client *sdk.Client, _ []string) error {
	resp, err := client.Admin().ListTokens(cmd.Context(), &approvaldv1.ListTokensRequest{})
	if err != nil {
		return err
	}
	return cli.List(cmd, "tokens", cli.All(resp.GetTokens()), "There are no tokens.",
		[]string{"NAME", "ROLE", "FOR", "OWNER", "CREATED", "EXPIRES", "STATE"}, tokenRow)
}

func tokenRow(token *approvaldv1.Token) []cli.Span {
	state := cli.Green("live")
	switch revoked, expires := token.GetRevokeTime(), token.GetExpireTime(); {
	case revoked != nil && expires != nil && !revoked.AsTime().Before(expires.AsTime()):
		state = cli.Dim("expired")
	case revoked != nil:
		state = cli.Dim("revoked")
	case token.GetBuiltIn():
		state = cli.Green("live, built in")
	}
	return []cli.Span{
		cli.Cyan(token.GetName()), cli.Plain(words.Of(token.GetRole())), cli.Plain(cmp.Or(token.GetAgentId(), token.GetChannel(), "-")),
		cli.Plain(cmp.Or(token.GetOwner(), "-")), cli.Plain(cli.Time(token.GetCreateTime())), cli.Plain(cli.Time(token.GetExpireTime())), state,
	}
}

func tokenCandidates(ctx context.Context, client *sdk.Client) (found []cli.Candidate) {
	resp, _ := client.Admin().ListTokens(ctx, &approvaldv1.ListTokensRequest{})
	for _, token := range resp.GetTokens() {
		if token.GetRevokeTime() == nil {
			found = append(found, cli.Candidate{Value: token.GetName(), About: words.Of(token.GetRole())})
		}
	}
	return found
}

func revokeToken(cmd *cobra.Command, client *sdk.Client, args []string) error {
	resp, err := client.Admin().RevokeToken(cmd.Context(), &approvaldv1.RevokeTokenRequest{Token: args[0]})
	if err != nil {
		return err
	}
	return reportRevoked(cmd, resp, "Token "+resp.GetToken().GetName())
}
