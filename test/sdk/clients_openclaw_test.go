//go:build packaging && openclaw

package sdk_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/fakemodel"
	"github.com/approvald/approvald/test/internal/teststack"
)

// openClawConfig keeps OpenClaw on a fake model, and off the network.
const openClawConfig = `{
  "gateway": {"mode": "local", "bind": "loopback"}, "discovery": {"mdns": {"mode": "off"}},
  "update": {"checkOnStart": false}, "telemetry": {"enabled": false},
  "models": {"catalogRefresh": {"enabled": false}, "providers": {"fake": {
    "baseUrl": %q, "api": "anthropic-messages", "apiKey": "none", "models": [{"id": "model", "name": "model"}]}}},
  "agents": {"defaults": {"model": "fake/model", "workspace": %q, "heartbeat": {"every": "0m"}}},
  "plugins": {"allow": ["approvald"], "slots": {"memory": "none"}}
}`

func TestInstalledPluginGatesOpenClaw(t *testing.T) {
	program, err := exec.LookPath("openclaw")
	require.NoError(t, err)
	home, work, model := t.TempDir(), t.TempDir(), fakemodel.New(t)
	config := filepath.Join(home, "openclaw.json")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, openClawConfig, model.URL, work), 0o600))
	stack := teststack.New(t, teststack.Options{})
	url := stack.StartEdge().URL
	openclaw := func(args ...string) *exec.Cmd {
		cmd := in(home, program, args...)
		cmd.Env = []string{"HOME=" + home, "OPENCLAW_STATE_DIR=" + home, "OPENCLAW_CONFIG_PATH=" + config, "npm_config_offline=true"}
		for name := range strings.FieldsSeq("DISABLE_BONJOUR NO_AUTO_UPDATE NO_RESPAWN SKIP_CHANNELS SKIP_CRON") {
			cmd.Env = append(cmd.Env, "OPENCLAW_"+name+"=1")
		}
		return pointAt(cmd, stack, url)
	}
	must(t, openclaw("plugins", "install", "--force", "--accept-capabilities", packTarball(t)))

	inbox, err := stack.Client("admin").Approvals().SubscribeApprovals(t.Context(), &approvaldv1.SubscribeApprovalsRequest{})
	require.NoError(t, err)
	_, err = inbox.Recv()
	require.NoError(t, err)
	prompt := model.Script(
		[]fakemodel.Call{{Tool: "exec", Input: map[string]any{"command": "touch denied", "workdir": work}}},
		[]fakemodel.Call{{Tool: "write", Input: map[string]any{"path": "allowed", "content": "x"}}},
	)
	agent := teststack.Launch(t, openclaw("agent", "--local", "--agent", "main", "--message", prompt))
	// OpenClaw can take longer to start than other tests wait.
	for client := stack.Client("admin").Approvals(); ; time.Sleep(200 * time.Millisecond) {
		require.False(t, agent.Exited(), "OpenClaw asked nothing")
		listed, err := client.ListApprovals(t.Context(), &approvaldv1.ListApprovalsRequest{})
		require.NoError(t, err)
		if len(listed.GetApprovals()) > 0 {
			break
		}
	}
	command := stack.AwaitPending(1)[0]
	assert.Equal(t, "touch denied", command.GetPresentation().GetExec().GetCommand())
	stack.Resolve(command, deny, "Use the write tool.")

	write := stack.AwaitPending(1)[0]
	assert.Equal(t, "write", write.GetPresentation().GetPlugin().GetToolName())
	assert.True(t, model.Received("denied by admin: Use the write tool."))
	time.Sleep(17 * time.Second) // past the 15 seconds that OpenClaw gives a handler by default
	assert.NoFileExists(t, filepath.Join(work, "allowed"))
	stack.Resolve(write, allowOnce, "")
	require.Zero(t, agent.Wait())
	assert.FileExists(t, filepath.Join(work, "allowed"))
	assert.NoFileExists(t, filepath.Join(work, "denied"))
}
