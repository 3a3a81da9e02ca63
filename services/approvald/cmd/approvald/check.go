package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/approvald/internal/daemon"
)

// statusTimeout outlasts the wait for a locked ledger.
const statusTimeout = 15 * time.Second

func checkCommand(given daemon.Settings) *cobra.Command {
	return &cobra.Command{
		Use: "check [FILE]", Short: "Check a configuration file without applying it", Args: cobra.MaximumNArgs(1),
		Long: "Check a configuration file and the token files without applying them, and warn of names that stand for nothing.\n" +
			"Without FILE, also check the token files.\n" +
			"If approvald is running on that file, also ask whether it would reload the file and its certificates.",
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := given.StateOptions()
			// systemd hides a unit's credentials, such as the database's URL, from its reload command.
			// The running service still compares the file with the ledger.
			hidden := errors.Is(err, fs.ErrPermission)
			if err != nil && !hidden {
				return err
			}
			state := options.State
			path := append(args, given.ConfigPath(state))[0]
			if _, err := os.Stat(path); err != nil {
				return badSettings{err}
			}
			status := runningStatus(cmd.Context(), given.Shared, state)
			// A shell seldom has the service's variables, so the running service is believed in their absence.
			options.Site, err = settings.ParseSite(cmp.Or(given.PublicURL, status.GetPublicUrl()), "")
			if err != nil {
				return badSettings{err}
			}
			options.LocalOrigin = state.EdgeOrigin()
			loaded, warnings, err := daemon.Check(cmd.Context(), options, path)
			if err != nil {
				return badSettings{err}
			}
			if len(args) == 0 {
				if err := checkTokens(given.Shared, state, loaded.Channels); err != nil {
					return badSettings{err}
				}
			}
			if status.GetConfigPath() == path && status.GetConfigError() != "" {
				return badSettings{errors.New(status.GetConfigError())}
			}
			if hidden && status.GetConfigPath() == path {
				warnings = []config.Warning{{
					Message:  "Names were not looked up, as the database's URL cannot be read here.",
					NextStep: "After the reload, `approvalctl doctor` reports those that stand for nothing.",
				}}
			}
			for _, warning := range warnings {
				cmd.PrintErrln("warning:", warning.Message, warning.NextStep)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "ok: reviewers %d, channels %d, routes %d\n", len(loaded.Reviewers), len(loaded.Channels), len(loaded.Routes))
			return err
		},
	}
}

// runningStatus is nil if approvald cannot be asked. That must not fail the check: a reload is how a lost token is replaced.
func runningStatus(ctx context.Context, given settings.Shared, state settings.State) *pb.GetStatusResponse {
	token, _ := given.Token(state, "admin")
	client, err := sdk.Dial(sdk.Config{Addr: "unix:" + given.Socket(state), Token: token})
	if err != nil {
		return nil
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	status, _ := pb.NewMaintenanceServiceClient(client.Conn()).GetStatus(ctx, &pb.GetStatusRequest{})
	return status
}
