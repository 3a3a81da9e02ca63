package run

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// exitTimedOut is what timeout(1) uses.
const exitTimedOut = 124

func (o *options) runOnNode(cmd *cobra.Command, client *sdk.Client, action *approvaldv1.Action) error {
	action.GetExec().Cwd = o.cwd
	ctx, interrupted := onInterrupt(cmd.Context())
	waiting, allowed := startProgress(cli.Stderr(cmd), time.Duration(o.timeout)), false
	result, err := client.RunOnNode(ctx, sdk.NodeRun{
		Request: o.request(action, waiting), Node: o.node, RunTimeout: time.Duration(o.runTimeout),
		OnAllowed: func(approval *approvaldv1.Approval) {
			waiting.stop()
			allowed = true
			if !o.quiet {
				waiting.allowed(approval)
			}
		},
	})
	o.watchdog.stop()
	waiting.stop()
	switch stopped := interrupted(); {
	case err == nil:
		return passOn(cmd, result)
	case stopped && allowed:
		return cli.Exit(cli.ExitNoAnswer, errors.New("interrupted: the node was told to stop, but the command may have run"))
	case stopped:
		return cli.Exit(cli.ExitNoAnswer, errInterrupted)
	case sdk.Detail(err, "node_code") == "SYSTEM_RUN_DENIED":
		return cli.Exit(cli.ExitDenied, err)
	case !allowed && (sdk.Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_NOT_FOUND || sdk.Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_AMBIGUOUS_ID):
		return cli.Exit(cli.ExitUsage, err)
	}
	return cli.Exit(exitCode(err), err)
}

// passOn makes a command's output and exit status approvalctl's own.
func passOn(cmd *cobra.Command, result *approvaldv1.RunApprovedResponse) error {
	_, outErr := io.WriteString(cmd.OutOrStdout(), result.GetStdout())
	_, errErr := io.WriteString(cmd.ErrOrStderr(), result.GetStderr())
	switch code := result.GetExitCode(); {
	case outErr != nil || errErr != nil:
		return fmt.Errorf("the command ran, but its output could not be written: %w", errors.Join(outErr, errErr))
	case result.GetTimedOut():
		return cli.Exit(exitTimedOut, errors.New("the node stopped the command at its time limit; see --run-timeout"))
	case result.GetError() != "":
		return cli.Exit(exitNotExecutable, fmt.Errorf("the node could not run the command: %s", result.GetError()))
	case result.ExitCode == nil:
		return errors.New("the command ended without an exit status")
	case code < 0 || code > 255:
		// Cut to a byte, it could read as success.
		return fmt.Errorf("the command exited with %d", code)
	default:
		return cli.Exit(int(code), nil)
	}
}
