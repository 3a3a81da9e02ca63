package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/approvald/approvald/services/approvald/internal/daemon"
)

// moveCommand does the work of `approvalctl ledger copy`, which cannot open a ledger itself.
func moveCommand(given daemon.Settings) *cobra.Command {
	var ifAny bool
	cmd := &cobra.Command{
		Use: "move-ledger postgres|sqlite", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := given.StateOptions()
			if err != nil {
				return badSettings{err}
			}
			options.Log = zap.NewNop()
			if args[0] == "postgres" {
				aside, err := daemon.MoveToPostgres(cmd.Context(), options)
				if err != nil {
					return err
				}
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "Copied the ledger to %s, and moved its file to %s.\n", options.Database, aside)
				return err
			}
			err = daemon.MoveToSQLite(cmd.Context(), options)
			if ifAny && errors.Is(err, daemon.ErrNoLedger) {
				return nil
			}
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Copied the ledger from %s to %s.\n", options.Database, options.State.Ledger())
			return err
		},
	}
	cmd.Flags().BoolVar(&ifAny, "if-any", false, "do nothing if the database holds no ledger")
	return cmd
}
