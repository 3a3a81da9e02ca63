package up

import (
	"context"
	"io"
	"os"
	"slices"
	"syscall"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/worker"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
)

const lockName = "up.lock"

// announce holds a lock for as long as the file is open. Unlike a pid file, a lock cannot name a process that has gone.
func announce(state settings.State) (*os.File, error) {
	file, err := os.OpenFile(state.Path(lockName), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	return file, syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK})
}

// Reload tells the `up` that runs on a state directory to reload, and reports whether there is one.
func Reload(state settings.State) bool {
	pid := PID(state)
	return pid != 0 && syscall.Kill(pid, syscall.SIGHUP) == nil
}

// PID returns the process of the `up` that runs on a state directory, or 0.
func PID(state settings.State) int {
	file, err := os.Open(state.Path(lockName))
	if err != nil {
		return 0
	}
	defer file.Close()
	lock := syscall.Flock_t{Type: syscall.F_RDLCK}
	if syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock) != nil || lock.Type == syscall.F_UNLCK {
		return 0
	}
	return max(int(lock.Pid), 0)
}

// Running reports whether approvald runs on a state directory, however it was started.
func Running(state settings.State) bool { return accepts("unix", cli.Settings().Socket(state)) }

// WorkerCommand returns the command that starts a channel's worker as `up` would, for a person to run.
func WorkerCommand(state settings.State, name string, channel config.Channel) []string {
	channel.TokenFile = newPlan(state, cli.Settings().Environment()).channelTokenFile(name, channel)
	planned, _ := newPlan(state, nil).worker(name, channel)
	return slices.Concat([]string{"env"}, planned.env, planned.argv)
}

// Worker returns a channel's worker as `up` would run it, to ask it something.
func Worker(state settings.State, name string, channel config.Channel) worker.Command {
	planned, _ := newPlan(state, cli.Settings().Environment()).worker(name, channel)
	return worker.Command{Argv: planned.argv, Env: planned.env}
}

// Trial is approvald and one channel's worker, run silently for the length of another command.
type Trial struct{ core, worker *child }

// StartTrial returns once approvald serves.
func StartTrial(ctx context.Context, state settings.State, name string, channel config.Channel) (*Trial, error) {
	p, silent := newPlan(state, cli.Settings().Environment()), cli.NewPrinter(io.Discard)
	core := startChild(p.approvald(), silent, false)
	if err := core.awaitAccepting(ctx, "unix", cli.Settings().Socket(state)); err != nil {
		core.stop()
		return nil, err
	}
	planned, _ := p.worker(name, channel)
	return &Trial{core: core, worker: startChild(planned, silent, false)}, nil
}

// Err says why the worker has ended, if it has.
func (t *Trial) Err() error {
	if t.worker.gone() {
		return t.worker.err
	}
	return nil
}

// Stop ends both.
func (t *Trial) Stop() {
	t.worker.stop()
	t.core.stop()
}
