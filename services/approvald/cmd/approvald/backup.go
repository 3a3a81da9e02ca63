package main

import (
	"bufio"
	"encoding/json"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/protodelim"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/daemon"
)

// backupCommand reads an unpacked backup for `approvalctl restore`, which cannot open a ledger itself.
func backupCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "read-backup", Hidden: true}
	cmd.AddCommand(&cobra.Command{
		Use: "forecast LEDGER REVOCATIONS", Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			forecast, err := daemon.Forecast(cmd.Context(), args[0], args[1])
			if err != nil {
				return err
			}
			return json.NewEncoder(cmd.OutOrStdout()).Encode(forecast)
		},
	}, &cobra.Command{
		Use: "history LEDGER", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			out := bufio.NewWriter(cmd.OutOrStdout())
			err := daemon.ExportHistory(cmd.Context(), args[0], func(approval *pb.Approval) error {
				_, err := protodelim.MarshalTo(out, approval)
				return err
			})
			if err != nil {
				return err
			}
			return out.Flush()
		},
	})
	return cmd
}
