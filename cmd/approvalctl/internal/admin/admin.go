// Package admin holds the commands that manage tokens, reviewers, devices and grants.
package admin

import (
	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
)

func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short}
	cmd.AddCommand(commands...)
	cli.AddJSONFlag(commands...)
	return cmd
}

type revocation interface {
	proto.Message
	GetApplied() bool
}

func reportRevoked(cmd *cobra.Command, resp revocation, what string) error {
	switch out := cli.Stdout(cmd); {
	case cli.WantsJSON(cmd):
		return out.JSON(resp)
	case resp.GetApplied():
		out.Linef("%s is revoked.", what)
	default:
		out.Linef("%s was already revoked.", what)
	}
	return nil
}
