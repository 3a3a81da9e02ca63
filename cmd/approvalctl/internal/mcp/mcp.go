// Package mcp is `approvalctl mcp`, a stdio proxy that gates the tool calls of any MCP server.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/shell"
	"github.com/approvald/approvald/sdk"
)

// stopPatience is how long a server has to exit after its input ends, and again after SIGTERM.
const stopPatience = 5 * time.Second

type options struct {
	name          string
	timeout       cli.Duration
	pass          []string
	trustReadOnly bool
}

// Command returns the mcp command.
func Command() *cobra.Command {
	o := &options{timeout: cli.Duration(sdk.DefaultTimeout)}
	cmd := &cobra.Command{
		Use:   "mcp [flags] -- SERVER [ARG...]",
		Short: "Run an MCP server, and ask before each of its tool calls",
		Long: `Run an MCP server over standard input and output, and ask before each of its tool calls. Put this
in front of the server's command in the client's settings. A denial reaches the model as a tool error.`,
		Example:               "  approvalctl mcp --trust-read-only -- npx @modelcontextprotocol/server-filesystem ~/notes",
		DisableFlagsInUseLine: true,
		Args: func(_ *cobra.Command, argv []string) error {
			if len(argv) == 0 {
				return errors.New("SERVER is missing")
			}
			return nil
		},
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.Var(&o.timeout, "timeout", "how long reviewers have")
	flags.StringVar(&o.name, "name", "", "what reviewers and grants call the server (default its command)")
	flags.StringSliceVar(&o.pass, "pass", nil, "forward calls of this `tool` without asking")
	flags.BoolVar(&o.trustReadOnly, "trust-read-only", false, "forward calls of the tools that the server itself marks read-only")
	return cmd
}

func (o *options) run(cmd *cobra.Command, argv []string) error {
	if o.name == "" {
		o.name = shell.Join(argv)
	}
	cwd, err := syscall.Getwd()
	if err != nil {
		return fmt.Errorf("find the working directory: %w", err)
	}
	// SIGPIPE is how a client that has gone shows itself to a writer.
	ctx, terminate := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer terminate()
	server := exec.CommandContext(ctx, argv[0], argv[1:]...)
	server.Cancel, server.WaitDelay = func() error { return server.Process.Signal(syscall.SIGTERM) }, stopPatience
	server.Stderr = cmd.ErrOrStderr()
	server.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "APPROVALD_") })
	toServer, err := server.StdinPipe()
	if err != nil {
		return err
	}
	// Unlike StdoutPipe's, this pipe outlives Wait, so that the server's last words are not lost.
	fromServer, serverOut, err := os.Pipe()
	if err != nil {
		return err
	}
	server.Stdout = serverOut
	err = server.Start()
	serverOut.Close()
	if err != nil {
		return fmt.Errorf("start the MCP server: %w", err)
	}
	p := &proxy{
		options: *o, cwd: cwd, session: "mcp:" + sdk.NewID(), replies: newReplies(), held: map[string]context.CancelFunc{},
		client: outlet{w: cmd.OutOrStdout()}, server: outlet{w: toServer},
	}
	context.AfterFunc(ctx, p.withdrawAll)
	go func() {
		relay(cmd.InOrStdin(), p.fromClient, func() { p.client.line(encode(failure(message{}, codeInvalidRequest, errLongLine))) })
		p.withdrawAll()
		time.AfterFunc(stopPatience, terminate)
		p.waiting.Wait()
		toServer.Close()
	}()
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		relay(fromServer, p.fromServer, func() { cli.Stderr(cmd).Linef("approvalctl: dropped a reply of the server: %v", errLongLine) })
	}()
	_ = server.Wait() // The exit status says it all.
	p.withdrawAll()
	select {
	case <-drained:
	case <-time.After(stopPatience):
	}
	p.waiting.Wait()
	switch code := server.ProcessState.ExitCode(); {
	case code > 0:
		return cli.Exit(code, nil)
	case code < 0 && ctx.Err() == nil:
		return fmt.Errorf("the MCP server ended: %s", server.ProcessState)
	}
	return nil
}
