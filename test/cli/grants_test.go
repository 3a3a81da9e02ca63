package cli_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// granted reports whether a grant answers `run`. With no route, anything else ends at once.
func (w *world) granted(args ...string) bool {
	code := w.ctl(nil, append([]string{"run", "--require-route"}, args...)...).Wait()
	require.Contains(w.t, []int{0, 75}, code)
	return code == 0
}

func (w *world) onlyGrant() *approvaldv1.Grant {
	grants := decode(w.t, w.MustCtl("grants", "list", "--json"), &approvaldv1.ListGrantsResponse{}).GetGrants()
	require.Len(w.t, grants, 1)
	return grants[0]
}

func TestAnExactGrantCoversItsArgumentsVariablesAndDirectoryUntilRevoked(t *testing.T) {
	w := start(t)
	first := w.ctl(nil, "run", "-e", "TARGET=staging", "echo", "deploy")
	w.MustCtl("allow", "--always", w.AwaitPending(1)[0].GetId())
	ends(t, first, 0)
	w.Restart()

	assert.True(t, w.granted("-e", "TARGET=staging", "echo", "deploy"))
	assert.False(t, w.granted("-e", "TARGET=prod", "echo", "deploy"))
	assert.False(t, w.granted("-e", "TARGET=staging", "echo", "deploy", "now"))
	elsewhere := *w
	elsewhere.dir = t.TempDir()
	assert.False(t, elsewhere.granted("-e", "TARGET=staging", "echo", "deploy"))

	w.MustCtl("grants", "revoke", w.onlyGrant().GetId())
	assert.False(t, w.granted("-e", "TARGET=staging", "echo", "deploy"))
	assert.Contains(t, w.MustCtl("grants", "list", "--all"), "  revoked by admin\n")
}

func TestRetargetingALinkDoesNotCarryAGrantAlong(t *testing.T) {
	w := start(t)
	link := filepath.Join(w.dir, "current")
	require.NoError(t, os.Symlink(t.TempDir(), link))
	w.dir = link
	first := w.ctl([]string{"PWD=" + link}, "run", "true")
	w.MustCtl("allow", "--always", w.AwaitPending(1)[0].GetId())
	ends(t, first, 0)

	require.NoError(t, os.Remove(link))
	require.NoError(t, os.Symlink(t.TempDir(), link))
	ends(t, w.ctl([]string{"PWD=" + link}, "run", "--require-route", "true"), 75)
}

func TestFlagsShapeAGrantThatIsDescribedFirst(t *testing.T) {
	w := start(t)
	w.ctl(nil, "run", "--id", "r", "--session", "s1", "echo", "the report", "may")
	w.AwaitPending(1)
	ends(t, w.Ctl("allow", "r", "--always", "--prefix", "echo the"), 64, "echo 'the report' may")
	shaped := []string{"allow", "r", "--always", "--prefix", "echo 'the report'", "--session", "--for", "1h"}
	allow := w.Ctl(shaped...)
	ends(t, allow, 0, "allowed always")

	grant := w.onlyGrant()
	assert.Contains(t, allow.Stderr(), "the report")
	assert.Equal(t, time.Hour, grant.GetExpireTime().AsTime().Sub(grant.GetCreateTime().AsTime()))
	assert.True(t, w.granted("--session", "s1", "echo", "the report", "june"))
	assert.False(t, w.granted("--session", "s2", "echo", "the report", "june"))
	assert.False(t, w.granted("--session", "s1", "echo", "other"))

	ends(t, w.Ctl(shaped...), 0, "was already")
	ends(t, w.Ctl("allow", "r", "--always", "--for", "1m"), 1, "your terms were not recorded")
}

func TestAToolGrantCoversEveryCall(t *testing.T) {
	w := start(t)
	w.MustCtl("allow", "--always", "--tool", w.Open(sdk.ToolCall("read", "Read a file", []byte(`{"path":"a"}`))).GetId())
	assert.Equal(t, allowed, w.Open(sdk.ToolCall("read", "Read a file", []byte(`{"path":"b"}`))).GetStatus())
}
