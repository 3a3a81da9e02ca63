//go:build agents

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func newCodex(t *testing.T, installFlags ...string) *world {
	w := newWorld(t, "codex", installFlags...)
	w.write(filepath.Join(w.home, ".codex", "config.toml"), fmt.Sprintf(`
model = "fake"
model_provider = "fake"
approval_policy = "on-request"
check_for_update_on_startup = false
analytics.enabled = false
features = {apps = false, plugins = false}
model_providers.fake = {name = "fake", base_url = "%s/v1", wire_api = "responses"}
`, w.model.URL))
	return w
}

func (w *world) codexExec(sandbox, prompt string) {
	w.launch("exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "--sandbox", sandbox, prompt)
}

func TestCodexHearsTheNoteOfAnAllow(t *testing.T) {
	w := newCodex(t, "--every-call")
	w.codexExec("danger-full-access", w.model.Script(call("exec_command", object{"cmd": "touch one"})))
	w.Resolve(w.AwaitPending(1)[0], pb.Decision_DECISION_ALLOW_ONCE, "then stop")
	w.awaitModel("who adds: then stop")
	_, err := os.Stat(w.file("one"))
	require.NoError(t, err)
}

func TestCodexsModelCannotPassOffLeavingTheSandboxAsNetworkAccess(t *testing.T) {
	w := newCodex(t)
	w.codexExec("read-only", w.model.Script(call("exec_command", object{
		"cmd": "touch one", "sandbox_permissions": "require_escalated", "justification": "network-access https://a.example:443",
	})))
	assert.Equal(t, "outside the sandbox", w.AwaitPending(1)[0].GetPresentation().GetExec().GetHost())
}
