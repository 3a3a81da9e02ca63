// Package cli_test runs approvalctl as a user would, against the real services.
package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

const (
	pending   = approvaldv1.Status_STATUS_PENDING
	allowed   = approvaldv1.Status_STATUS_ALLOWED
	denied    = approvaldv1.Status_STATUS_DENIED
	cancelled = approvaldv1.Status_STATUS_CANCELLED
)

type world struct {
	*teststack.Stack
	t   *testing.T
	dir string
}

// prepare makes a state directory and a working directory, but starts nothing.
func prepare(t *testing.T, options teststack.Options) *world {
	t.Parallel()
	return &world{Stack: teststack.Prepare(t, options), t: t, dir: t.TempDir()}
}

func start(t *testing.T) *world {
	w := prepare(t, teststack.Options{})
	w.Start()
	return w
}

func (w *world) command(env []string, args ...string) *exec.Cmd {
	cmd := teststack.Command(w.t, "approvalctl", w.Env(env...), args...)
	cmd.Dir = w.dir
	return cmd
}

func (w *world) ctl(env []string, args ...string) *teststack.Process {
	return teststack.Launch(w.t, w.command(env, args...))
}

// marked is a command whose runs `runs` counts.
var marked = []string{"--", "sh", "-c", "echo ran >> marks"}

// gate starts `run` of the marked command.
func (w *world) gate(flags ...string) *teststack.Process {
	return w.ctl(nil, append(append([]string{"run"}, flags...), marked...)...)
}

func (w *world) runs() int {
	marks, _ := os.ReadFile(filepath.Join(w.dir, "marks"))
	return strings.Count(string(marks), "ran")
}

// open makes a pending approval with this id, and does not wait.
func (w *world) open(id string, action *approvaldv1.Action) {
	w.t.Helper()
	_, err := w.Client("agent").Approvals().RequestApproval(w.t.Context(), &approvaldv1.RequestApprovalRequest{
		Id: id, Action: action, UseGrants: true, Delivery: &approvaldv1.DeliveryOptions{WaiveRoute: true},
	})
	require.NoError(w.t, err)
}

func argv(args ...string) *approvaldv1.Action { return sdk.Command("/srv", args...) }

func script(text string) *approvaldv1.Action {
	action := argv()
	action.GetExec().Command = text
	return action
}

// ends checks a process's exit status, and that it said each of these things.
func ends(t *testing.T, p *teststack.Process, code int, says ...string) {
	t.Helper()
	assert.Equal(t, code, p.Wait(), "exit status of %s", p)
	for _, text := range says {
		assert.Contains(t, p.Logs(), text)
	}
}

// decode reads output strictly as the API's JSON.
func decode[M proto.Message](t *testing.T, output string, message M) M {
	t.Helper()
	require.NoError(t, protojson.Unmarshal([]byte(output), message))
	return message
}
