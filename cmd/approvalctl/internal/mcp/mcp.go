// Package mcp is `approvalctl mcp`, a stdio proxy that gates the tool calls of any MCP server.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/shell"
	"github.com/approvald/approvald/sdk"
)

// drainPatience is how long the client has to read the last words of a server that has ended.
const drainPatience = 5 * time.Second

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
	server, err := startServer(ctx, argv, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	p := &proxy{
		options: *o, cwd: cwd, session: "mcp:" + sdk.NewID(), replies: newReplies(), held: map[string]context.CancelCauseFunc{},
		client: outlet{w: cmd.OutOrStdout()}, server: outlet{w: server.in}, last: firstTurn(),
	}
	context.AfterFunc(ctx, func() { p.withdrawAll(clientGone) })
	go func() {
		relay(cmd.InOrStdin(), p.fromClient, func() { p.client.line(encode(failure(message{}, codeInvalidRequest, errLongLine))) })
		p.withdrawAll(clientGone)
		time.AfterFunc(inputEndPatience, terminate)
		p.waiting.Wait()
		server.in.Close()
	}()
	warnings, flush := cli.Stderr(cmd).Queued()
	defer flush()
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		relay(server.out, p.fromServer, func() { warnings.Linef("approvalctl: dropped a reply of the server: %v", errLongLine) })
	}()
	state := server.wait()
	p.withdrawAll(serverGone)
	select {
	case <-drained:
	case <-time.After(drainPatience):
	}
	p.waiting.Wait()
	switch code := state.ExitCode(); {
	case code > 0:
		return cli.Exit(code, nil)
	case code < 0 && ctx.Err() == nil:
		// The server may have filled a standard error that nobody reads, where a returned error would block the exit.
		warnings.Linef("approvalctl: the MCP server ended: %s", state)
		return cli.Exit(cli.ExitFailure, nil)
	}
	return nil
}
