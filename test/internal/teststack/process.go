package teststack

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience is how long a test waits for something that should happen at once. It allows for a loaded machine.
const Patience = 60 * time.Second

// Await fails the test unless condition comes true within Patience. It runs condition on the test's goroutine.
func Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// FreeAddr returns a loopback HOST:PORT on which nothing listens. The port is below those that the kernel hands out,
// so that another test's connection or listener does not get it before the caller has used it.
func FreeAddr(t testing.TB) string {
	t.Helper()
	for tries := 0; ; tries++ {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 20000+rand.IntN(12000)))
		if err == nil {
			defer listener.Close()
			return listener.Addr().String()
		}
		require.Less(t, tries, 100, "no port is free: %v", err)
	}
}

// Command prepares one of the project's binaries for Launch. It gets the NAME=VALUE pairs of env,
// and the test's environment without its APPROVALD_ settings.
func Command(t testing.TB, name string, env []string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(Binary(t, name), args...)
	inherited := slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "APPROVALD_") })
	cmd.Env = slices.Concat(inherited, env)
	return cmd
}

// StartProcess is Launch of Command.
func StartProcess(t testing.TB, name string, env []string, args ...string) *Process {
	t.Helper()
	return Launch(t, Command(t, name, env, args...))
}

// Process is a child of a test.
type Process struct {
	t                    testing.TB
	cmd                  *exec.Cmd
	stdout, stderr, logs syncBuffer
	done                 chan struct{}
}

// Launch starts cmd in a process group of its own, which is killed when the test ends.
// It captures standard output and error unless cmd already sends them elsewhere.
func Launch(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = io.MultiWriter(&p.logs, &p.stdout)
	}
	if cmd.Stderr == nil {
		cmd.Stderr = io.MultiWriter(&p.logs, &p.stderr)
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	}
	// A grandchild may hold the pipes open.
	cmd.WaitDelay = 5 * time.Second
	raceDir, err := os.MkdirTemp("", "race")
	require.NoError(t, err)
	cmd.Env = append(cmd.Environ(), "GORACE=atexit_sleep_ms=0 log_path="+filepath.Join(raceDir, "report"))
	require.NoError(t, start(cmd))
	go func() {
		_ = cmd.Wait()
		close(p.done)
	}()
	t.Cleanup(func() { p.finish(raceDir) })
	return p
}

func (p *Process) finish(raceDir string) {
	if !p.Exited() {
		p.Kill()
	}
	defer os.RemoveAll(raceDir)
	reports, _ := filepath.Glob(filepath.Join(raceDir, "report*"))
	for _, report := range reports {
		text, _ := os.ReadFile(report)
		p.t.Errorf("data race in %s:\n%s", p, text)
	}
	if logs := p.Logs(); p.t.Failed() && logs != "" {
		const shown = 16 << 10
		p.t.Logf("output of %s (%s):\n%s", p, p.cmd.ProcessState, logs[max(0, len(logs)-shown):])
	}
}

func (p *Process) String() string {
	return fmt.Sprintf("%.200s", strings.Join(append([]string{filepath.Base(p.cmd.Path)}, p.cmd.Args[1:]...), " "))
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stdout returns the standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns the standard error so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Logs returns both outputs so far, interleaved.
func (p *Process) Logs() string { return p.logs.String() }

// AwaitLog waits until the output holds text.
func (p *Process) AwaitLog(text string) {
	p.t.Helper()
	Await(p.t, p.String()+" to print "+text, func() bool {
		exited := p.Exited()
		found := strings.Contains(p.Logs(), text)
		require.True(p.t, found || !exited, "%s exited without printing %q", p, text)
		return found
	})
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait returns the exit status, or -1 if a signal ended the process.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.t.Fatalf("%s is still running", p)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Signal sends a signal to the process alone.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(signal))
}

// Stop sends SIGTERM and returns the exit status.
func (p *Process) Stop() int {
	p.t.Helper()
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Kill sends SIGKILL to the process and its group, and waits for it to end.
func (p *Process) Kill() {
	if !p.Exited() {
		_ = syscall.Kill(-p.PID(), syscall.SIGKILL)
		_ = p.cmd.Process.Kill()
	}
	<-p.done
}

// Again starts the same program with the same arguments, environment and directory, as a new Process.
func (p *Process) Again() *Process {
	p.t.Helper()
	cmd := exec.Command(p.cmd.Path, p.cmd.Args[1:]...)
	cmd.Env, cmd.Dir = p.cmd.Env, p.cmd.Dir
	return Launch(p.t, cmd)
}

type syncBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *syncBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(data)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}
