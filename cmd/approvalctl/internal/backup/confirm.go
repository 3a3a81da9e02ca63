package backup

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// confirm lists the restored credentials and grants that wait, and puts them in force if the admin agrees.
func confirm(cmd *cobra.Command, client *sdk.Client, yes bool) error {
	out, service := cli.Stdout(cmd), approvaldv1.NewMaintenanceServiceClient(client.Conn())
	waiting, err := service.ConfirmRestore(cmd.Context(), &approvaldv1.ConfirmRestoreRequest{ListOnly: true})
	if err != nil {
		return err
	}
	if !waiting.GetHeld() {
		out.Linef("Nothing waits to be confirmed.")
		return nil
	}
	var rows [][]cli.Span
	for _, item := range waiting.GetAccess() {
		rows = append(rows, []cli.Span{cli.Plain(item.GetType()), cli.Plain(item.GetName()), cli.Plain(item.GetDetail())})
	}
	out.Table([]string{"TYPE", "NAME", "DETAIL"}, rows)
	if !yes {
		out.Linef("First revoke any of these that was revoked after the backup: `token revoke`, `devices remove`, `reviewers remove`, `grants revoke`.")
		if !cli.Interactive(cmd) {
			return errors.New("nothing is confirmed yet; to put all of these in force, add --yes")
		}
		if !cli.Confirm(cmd, "Put all of these in force?") {
			return errors.New("nothing is confirmed yet")
		}
	}
	if _, err := service.ConfirmRestore(cmd.Context(), &approvaldv1.ConfirmRestoreRequest{}); err != nil {
		return err
	}
	out.Linef("Confirmed. approvald serves everybody again.")
	return nil
}
