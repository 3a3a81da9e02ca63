package admin

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/pass"
	"github.com/approvald/approvald/internal/shell"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

func addGrantCommand() *cobra.Command {
	req, lifetime := &approvaldv1.CreateGrantRequest{}, cli.Duration(0)
	cmd := &cobra.Command{
		Use:   "add [flags] -- PREFIX…",
		Short: "Make a grant for a project before anybody asks",
		Example: `  approvalctl grants add --for 8h -- go test
  approvalctl grants add --agent ci --project /srv/shop --edits
  approvalctl grants add --domain pkg.go.dev`,
		Args: func(_ *cobra.Command, args []string) error {
			if (len(args) > 0) == (req.GetEdits() || req.GetDomain() != "") {
				return errors.New("give one of a prefix after --, --edits and --domain")
			}
			return nil
		},
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, args []string) error {
			if lifetime > 0 {
				req.Lifetime = durationpb.New(time.Duration(lifetime))
			}
			return addGrant(cmd, client, req, args)
		}),
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&req.Token, "agent", "", "the `name` of the agent token that it is for (default agent)")
	flags.StringVar(&req.Project, "project", "", "the `directory` that it reaches, with all below (default the project that you are in)")
	flags.Var(&lifetime, "for", "end the grant after this long, such as 8h or 7d")
	flags.BoolVar(&req.Edits, "edits", false, "cover edits of the project's ordinary files")
	flags.StringVar(&req.Domain, "domain", "", "cover fetches from this `host`")
	cmd.MarkFlagsMutuallyExclusive("edits", "domain")
	return cmd
}

func addGrant(cmd *cobra.Command, client *sdk.Client, req *approvaldv1.CreateGrantRequest, args []string) error {
	req.Prefix = args
	if len(args) == 1 {
		var simple bool
		req.Prefix, simple = shell.SimpleCommand(args[0])
		if !simple {
			return cli.Usagef("%q is not the start of one command; give whole words, like go test", args[0])
		}
	}
	dir, err := filepath.Abs(req.GetProject())
	if err != nil {
		return fmt.Errorf("find the working directory: %w", err)
	}
	// Requesters name their directories with symbolic links resolved.
	if req.GetProject() == "" {
		req.Project = pass.Project(dir).Root()
	} else {
		req.Project = pass.At(dir).Dir()
	}
	resp, err := client.Grants().CreateGrant(cmd.Context(), req)
	if err != nil {
		return err
	}
	if cli.WantsJSON(cmd) {
		return cli.Stdout(cmd).JSON(resp)
	}
	if !resp.GetCreated() {
		cli.Stderr(cmd).Linef("A grant already covers this.")
	}
	cli.Stdout(cmd).Paragraph(cli.Plain(""), resp.GetGrant().GetSummary())
	cli.Stderr(cmd).Line(cli.Plain("End the grant with: "), cli.Suggest("grants", "revoke", resp.GetGrant().GetId()))
	return nil
}
