package up

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/signals"
)

const (
	firstRestart = 250 * time.Millisecond
	lastRestart  = 30 * time.Second
	// steadyRun is how long a child must have lived for its crash to be retried quickly again.
	steadyRun = time.Minute
	// stopGrace is how long a child has between SIGTERM and SIGKILL.
	stopGrace = signals.StopTimeout
)

// program is what a child runs.
type program struct {
	name      string
	argv, env []string
}

func (p program) equal(other program) bool {
	return slices.Equal(p.argv, other.argv) && slices.Equal(p.env, other.env)
}

// child keeps one program running.
type child struct {
	program
	log     *cli.Printer
	process atomic.Pointer[os.Process]
	// proven is set once a crash is worth a restart. Until then it is a failure to start.
	proven atomic.Bool
	cancel context.CancelFunc
	// done is closed when the child has been stopped, or given up on. Then err says why.
	done chan struct{}
	err  error
}

func startChild(p program, log *cli.Printer, proven bool) *child {
	ctx, cancel := context.WithCancel(context.Background())
	c := &child{program: p, log: log, cancel: cancel, done: make(chan struct{})}
	c.proven.Store(proven)
	go func() {
		defer close(c.done)
		c.err = c.supervise(ctx)
	}()
	return c
}

func (c *child) supervise(ctx context.Context) error {
	delays := backoff.ExponentialBackOff{InitialInterval: firstRestart, Multiplier: 2, MaxInterval: lastRestart}
	for {
		started := time.Now()
		ended, lastMessage, err := c.runOnce(ctx)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // Being stopped is no failure, however the process took it.
		case err != nil:
			return fmt.Errorf("cannot start %s: %w", c.name, err)
		case ended.ExitCode() == cli.ExitSettings:
			return cli.Exit(cli.ExitSettings, fmt.Errorf("%s cannot run with its settings: %s", c.name, lastMessage))
		case !c.proven.Load():
			return fmt.Errorf("%s did not start (%s): %s", c.name, ended, lastMessage)
		case time.Since(started) > steadyRun:
			delays.Reset()
		}
		delay := delays.NextBackOff()
		c.log.Line(cli.Yellow(fmt.Sprintf("%s ended (%s); starting it again in %s.", c.name, ended, delay)))
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return nil
		}
	}
}

func (c *child) runOnce(ctx context.Context) (ended *os.ProcessState, lastMessage string, err error) {
	path, err := cli.Locate(c.argv[0])
	if err != nil {
		return nil, "", err
	}
	output, input := io.Pipe()
	cmd := exec.CommandContext(ctx, path, c.argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = c.env, input, input
	// In a group of its own a child misses the terminal's Ctrl-C, so that children can be stopped in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = stopGrace
	if err := startService(cmd); err != nil {
		return nil, "", err
	}
	if runtime.GOOS != "linux" {
		release, err := watchOver(cmd.Process.Pid)
		if err != nil {
			c.log.Linef("%s will keep running if this process is killed: %v", c.name, err)
		} else {
			defer release()
		}
	}
	c.process.Store(cmd.Process)
	go func() {
		_ = cmd.Wait()
		// A worker's command may be a wrapper, whose own children would pile up with each restart.
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		input.Close()
	}()
	lastMessage = c.relay(output)
	return cmd.ProcessState, lastMessage, nil
}

// relay copies output to the log as text, line by line, and returns the last message.
func (c *child) relay(output io.Reader) (last string) {
	var arrived []cli.Line
	for lines := bufio.NewReaderSize(output, 64<<10); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			return last
		}
		if text := strings.ReplaceAll(string(line), "\t", "    "); text != "" {
			arrived, last = append(arrived, cli.Line{cli.Plain(text)}), text
		}
		// Lines that came together leave together, and none waits for the next read.
		if ahead, _ := lines.Peek(lines.Buffered()); !bytes.Contains(ahead, []byte{'\n'}) {
			c.log.Lines(arrived)
			arrived = arrived[:0]
		}
	}
}

func (c *child) hangUp() {
	if process := c.process.Load(); process != nil {
		_ = process.Signal(syscall.SIGHUP)
	}
}

func (c *child) stop() {
	c.cancel()
	<-c.done
}

func (c *child) gone() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}
