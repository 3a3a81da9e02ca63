//go:build agents

package agents

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/fakemodel"
	"github.com/approvald/approvald/test/internal/teststack"
)

type object = map[string]any

// world is approvald with a watching reviewer, a fake model, and an agent's own home and project.
type world struct {
	*teststack.Stack
	t                      *testing.T
	model                  *fakemodel.Server
	program, home, project string
	// env is all of the agent's environment.
	env []string
}

func newWorld(t *testing.T, agent string, installFlags ...string) *world {
	program, err := exec.LookPath(agent)
	require.NoError(t, err, "the build tag agents needs this program on PATH")
	project, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	w := &world{Stack: teststack.New(t, teststack.Options{}), t: t, model: fakemodel.New(t), program: program, home: t.TempDir(), project: project}
	w.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.home, "TMPDIR=" + t.TempDir(), "LANG=C.UTF-8", "TERM=xterm-256color",
		"HTTPS_PROXY=" + w.model.URL, "HTTP_PROXY=" + w.model.URL, "NO_PROXY=127.0.0.1",
	}
	install := w.StartProcess("approvalctl", []string{"HOME=" + w.home, "CLAUDE_CONFIG_DIR=", "CODEX_HOME=", "GEMINI_CLI_HOME="}, append([]string{"hook", "install", agent}, installFlags...)...)
	require.Zero(t, install.Wait(), install.Logs())

	stream, err := w.Client("admin").Approvals().SubscribeApprovals(t.Context(), &pb.SubscribeApprovalsRequest{})
	require.NoError(t, err)
	_, err = stream.Recv()
	require.NoError(t, err)
	return w
}

func (w *world) write(path, content string) string {
	require.NoError(w.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (w *world) file(name string) string { return filepath.Join(w.project, name) }

func (w *world) awaitFile(name string) {
	w.t.Helper()
	teststack.Await(w.t, name, func() bool {
		_, err := os.Stat(w.file(name))
		return err == nil
	})
}

func (w *world) awaitModel(text string) {
	w.t.Helper()
	teststack.Await(w.t, "the model to be sent "+text, func() bool { return w.model.Received(text) })
}

func (w *world) launch(args ...string) *teststack.Process {
	cmd := exec.Command(w.program, args...)
	cmd.Dir, cmd.Env = w.project, w.env
	return teststack.Launch(w.t, cmd)
}

func call(tool string, input object) []fakemodel.Call {
	return []fakemodel.Call{{Tool: tool, Input: input}}
}

// terminal is the agent in a tmux server of its own.
type terminal struct {
	*world
	socket string
	pid    int
}

func (w *world) inTerminal(args ...string) terminal {
	// A test's own directory can be too long for a socket.
	dir, err := os.MkdirTemp("", "tmux")
	require.NoError(w.t, err)
	tm := terminal{world: w, socket: filepath.Join(dir, "socket")}
	tm.tmux(append([]string{"new-session", "-d", "-x", "120", "-y", "50", "-c", w.project, "env", w.program}, args...)...)
	tm.pid, err = strconv.Atoi(tm.tmux("display-message", "-p", "#{pane_pid}"))
	require.NoError(w.t, err)
	w.t.Cleanup(func() {
		if screen, err := exec.Command("tmux", "-S", tm.socket, "capture-pane", "-p").Output(); err == nil && w.t.Failed() {
			w.t.Logf("the agent's screen:\n%s", screen)
		}
		// tmux ends with the agent, which writes to its home until then.
		running := func() bool { return exec.Command("tmux", "-S", tm.socket, "has-session").Run() == nil }
		if running() {
			_ = syscall.Kill(tm.pid, syscall.SIGTERM)
		}
		teststack.Await(w.t, "the agent to end", func() bool { return !running() })
		os.RemoveAll(dir)
	})
	return tm
}

func (tm terminal) tmux(args ...string) string {
	cmd := exec.Command("tmux", append([]string{"-S", tm.socket}, args...)...)
	cmd.Env = tm.env
	out, err := cmd.CombinedOutput()
	require.NoError(tm.t, err, "tmux: %s", out)
	return strings.TrimSpace(string(out))
}

func (tm terminal) shows(text string) bool {
	return strings.Contains(tm.tmux("capture-pane", "-p"), text)
}

func (tm terminal) await(text string) {
	tm.t.Helper()
	teststack.Await(tm.t, "the agent to show "+text, func() bool { return tm.shows(text) })
}
