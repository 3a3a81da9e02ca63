package run

import (
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const (
	withdrawCommand = "withdraw-at-eof"
	withdrawTimeout = 5 * time.Second
)

// watchdog is a process that withdraws the request if run is killed, which closes the pipe between them.
// withdraw_if_abandoned would also end the request of a run that is only suspended, asleep or cut off for a while.
type watchdog struct {
	// env is the environment from before --env changed it.
	env []string
	cmd *exec.Cmd
}

// start does nothing the second time, since cancelling a replaced request withdraws its successor.
func (w *watchdog) start(id string) {
	program, err := os.Executable()
	if w.cmd != nil || err != nil {
		return
	}
	cmd := exec.Command(program, withdrawCommand, "--", id)
	// In a session of its own it outlives a signal to run's whole process group.
	cmd.Env, cmd.SysProcAttr = w.env, &syscall.SysProcAttr{Setsid: true}
	// Without a watchdog, the request's deadline ends it.
	if _, err := cmd.StdinPipe(); err == nil && cmd.Start() == nil {
		w.cmd = cmd
	}
}

// stop leaves no child for the command that run becomes.
func (w *watchdog) stop() {
	if w.cmd != nil {
		_ = w.cmd.Process.Kill()
		_ = w.cmd.Wait()
	}
}

// Watchdog returns the hidden command that run starts beside itself.
func Watchdog() *cobra.Command {
	return &cobra.Command{
		Use: withdrawCommand + " ID", Hidden: true, Args: cli.Args("ID"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := io.Copy(io.Discard, cmd.InOrStdin()); err != nil {
				return err
			}
			client, err := sdk.Connect()
			if err != nil {
				return err
			}
			defer client.Close()
			ctx, cancel := context.WithTimeout(cmd.Context(), withdrawTimeout)
			defer cancel()
			_, err = client.Approvals().CancelApproval(ctx, &approvaldv1.CancelApprovalRequest{Id: args[0], Note: "approvalctl run was killed while it waited."})
			return err
		},
	}
}
