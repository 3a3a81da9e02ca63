package mcp

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
)

// A client may kill the gate 4 s after it ends the input, so the server has 2 s until SIGTERM and 1 s more until SIGKILL.
const (
	inputEndPatience = 2 * time.Second
	// endGroup leads the server's process group, and ends it when its own input does. That input is a pipe from the gate,
	// so this works also if the gate is killed.
	endGroup = `trap '' TERM HUP INT; read -r _; kill -TERM 0; sleep 1; kill -KILL 0`
	// groupPatience is a little longer than endGroup takes.
	groupPatience = 1500 * time.Millisecond
)

// server is the MCP server's process, with whatever it starts.
type server struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	// out, unlike StdoutPipe's pipe, outlives Wait, so that the server's last words are not lost.
	out      *os.File
	lifeline io.Closer
}

// startServer runs argv in a process group of its own, which ends with ctx.
func startServer(ctx context.Context, argv []string, stderr io.Writer) (_ *server, err error) {
	env := slices.DeleteFunc(cli.Settings().Environment(), func(pair string) bool { return strings.HasPrefix(pair, "APPROVALD_") })
	s := &server{cmd: exec.CommandContext(ctx, argv[0], argv[1:]...)}
	leader := exec.Command("/bin/sh", "-c", endGroup)
	leader.Env, leader.SysProcAttr = env, &syscall.SysProcAttr{Setpgid: true}
	if s.lifeline, err = leader.StdinPipe(); err != nil {
		return nil, err
	}
	if err := leader.Start(); err != nil {
		return nil, fmt.Errorf("start the MCP server's process group: %w", err)
	}
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Process.Pid}
	s.cmd.Cancel, s.cmd.WaitDelay = s.lifeline.Close, groupPatience
	s.cmd.Env, s.cmd.Stderr = env, stderr
	if s.in, err = s.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	var serverOut *os.File
	if s.out, serverOut, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer serverOut.Close()
	s.cmd.Stdout = serverOut
	if err := s.cmd.Start(); err != nil {
		return nil, fmt.Errorf("start the MCP server: %w", err)
	}
	return s, nil
}

// wait returns once the server's own process has ended, and ends what it has left behind.
func (s *server) wait() *os.ProcessState {
	_ = s.cmd.Wait() // The exit status says it all.
	s.lifeline.Close()
	return s.cmd.ProcessState
}
