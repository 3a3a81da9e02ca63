// Package login is `approvalctl login` and `logout`.
package login

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/atomicfile"
	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// Command returns the login command.
func Command() *cobra.Command {
	var noBrowser bool
	cmd := &cobra.Command{
		Use:   "login",
		Short: "Sign in through the organization's provider, to answer as yourself",
		Long: `Sign in through the OpenID Connect provider, and keep a reviewer token until the sign-in expires.
The commands that answer then use it. Those that ask never do.`,
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error { return login(cmd, !noBrowser) },
	}
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the link")
	return cmd
}

func login(cmd *cobra.Command, openBrowser bool) error {
	path, err := cli.LoginFile()
	if err != nil {
		return err
	}
	client, err := cli.WithToken("")
	if err != nil {
		return err
	}
	defer client.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	service := approvaldv1.NewSignInServiceClient(client.Conn())
	begun, err := service.BeginSignIn(cmd.Context(), &approvaldv1.BeginSignInRequest{LoopbackPort: uint32(listener.Addr().(*net.TCPAddr).Port)})
	if err != nil {
		return err
	}
	link, err := url.Parse(begun.GetUrl())
	if err != nil || link.Scheme != "https" && link.Scheme != "http" {
		return errors.New("approvald gave a sign-in link that is no web address")
	}
	out := cli.Stderr(cmd)
	out.Linef("Sign in at this link:")
	out.Line(cli.Cyan(link.String()))
	out.Linef("If the browser is on another machine, it ends at an address on 127.0.0.1 that does not load. Paste that address here.")
	if openBrowser && out.IsTerminal() {
		open(link.String())
	}
	answer, err := awaitAnswer(cmd, listener, link.Query().Get("state"))
	if err != nil {
		return err
	}
	if answer.Get("code") == "" {
		return fmt.Errorf("the provider signed nobody in (%.60s); run `approvalctl login` again", cmp.Or(answer.Get("error"), "no code"))
	}
	finished, err := service.FinishSignIn(cmd.Context(), &approvaldv1.FinishSignInRequest{Ticket: begun.GetTicket(), State: answer.Get("state"), Code: answer.Get("code")})
	if err != nil {
		return err
	}
	return keep(cmd, path, finished)
}

// open tries the desktop's browser. The link has been printed in any case.
func open(link string) {
	program := "xdg-open"
	if runtime.GOOS == "darwin" {
		program = "open"
	}
	go func() { _ = exec.Command(program, link).Run() }()
}

// keep stores a new token, and revokes the one that it replaces.
func keep(cmd *cobra.Command, path string, finished *approvaldv1.FinishSignInResponse) error {
	token := finished.GetToken()
	if earlier, _ := cli.ReadLogin(); earlier != nil {
		_ = revoke(cmd.Context(), earlier) // it expires by itself
	}
	text, err := json.Marshal(cli.Login{Person: token.GetOwner(), Token: finished.GetSecret(), Expires: token.GetExpireTime().AsTime()})
	if err != nil {
		return err
	}
	if err := atomicfile.Write(path, text); err != nil {
		return fmt.Errorf("keep the sign-in: %w", err)
	}
	cli.Stdout(cmd).Linef("Signed in as %s, in %s, until %s.", token.GetOwner(), strings.Join(finished.GetGroups(), ", "), cli.Time(token.GetExpireTime()))
	if cli.TokenIsNamed() {
		cli.Stderr(cmd).Linef("APPROVALD_TOKEN or APPROVALD_TOKEN_FILE is set, and comes first. Unset it to answer as yourself.")
	}
	return nil
}

// revoke also succeeds for a token that has already ended.
func revoke(ctx context.Context, login *cli.Login) error {
	client, err := cli.WithToken(login.Token)
	if err != nil {
		return err
	}
	defer client.Close()
	_, err = approvaldv1.NewSignInServiceClient(client.Conn()).SignOut(ctx, &approvaldv1.SignOutRequest{})
	if sdk.Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_UNAUTHENTICATED {
		return nil
	}
	return err
}

// Logout returns the logout command.
func Logout() *cobra.Command {
	return &cobra.Command{
		Use: "logout", Short: "Revoke and forget the token that login keeps", Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			path, err := cli.LoginFile()
			if err != nil {
				return err
			}
			login, err := cli.ReadLogin()
			if err != nil {
				return err
			}
			if login == nil {
				cli.Stdout(cmd).Linef("You are not signed in.")
				return nil
			}
			// The file stays until the token is void, so that a second try can still revoke it.
			if err := revoke(cmd.Context(), login); err != nil {
				return err
			}
			if err := os.Remove(path); err != nil {
				return err
			}
			cli.Stdout(cmd).Linef("Signed %s out.", login.Person)
			return nil
		},
	}
}
