// Command approvald owns the ledger of approvals and serves it over gRPC.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/approvald/approvald/internal/logging"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/version"
	"github.com/approvald/approvald/services/approvald/internal/daemon"
)

func main() {
	root := &cobra.Command{
		Use: "approvald", Short: "The authority on approvals: the ledger behind gRPC", Version: version.String(),
		SilenceUsage: true, SilenceErrors: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	given := daemon.ReadSettings()
	root.AddCommand(serveCommand(given), initCommand(given), checkCommand(given), healthCommand(given), backupCommand(), moveCommand(given))
	if err := root.Execute(); err != nil {
		logging.PrintError("approvald", err)
		if errors.As(err, new(badSettings)) || errors.As(err, new(daemon.SettingsError)) {
			os.Exit(settings.ExitBadSettings)
		}
		os.Exit(1)
	}
}

// badSettings marks a failure that starting again will not cure.
type badSettings struct{ error }

func healthCommand(given daemon.Settings) *cobra.Command {
	var orStandby bool
	cmd := &cobra.Command{
		Use: "health", Short: "Exit 0 if the local approvald is serving", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			state, err := given.StateDir()
			if err != nil {
				return err
			}
			conn, err := grpc.NewClient("unix:"+given.Socket(state), grpc.WithTransportCredentials(insecure.NewCredentials()))
			if err != nil {
				return err
			}
			defer conn.Close()
			ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
			defer cancel()
			request := &healthpb.HealthCheckRequest{}
			if orStandby {
				request.Service = settings.HealthRunning
			}
			reply, err := healthpb.NewHealthClient(conn).Check(ctx, request)
			if err == nil && reply.Status != healthpb.HealthCheckResponse_SERVING {
				return fmt.Errorf("the status is %s", reply.Status)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&orStandby, "or-standby", false, "also exit 0 if it stands by")
	return cmd
}
