//go:build openclaw

package browser_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

// offlineOpenClaw keeps the node host away from the network.
const offlineOpenClaw = `{"discovery": {"mdns": {"mode": "off"}}, "update": {"checkOnStart": false}, "telemetry": {"enabled": false},
	"models": {"catalogRefresh": {"enabled": false}}, "plugins": {"enabled": false}}`

// startNodeHost runs OpenClaw's node host as "builder", and returns the id of its surface request.
func (s *site) startNodeHost(program string) (request string) {
	home := s.t.TempDir()
	config := filepath.Join(home, "config.json")
	require.NoError(s.t, os.WriteFile(config, []byte(offlineOpenClaw), 0o600))
	host, port, err := net.SplitHostPort(s.network.addr)
	require.NoError(s.t, err)
	cmd := exec.Command(program, "node", "run", "--host", host, "--port", port, "--display-name", "builder")
	cmd.Dir, cmd.Env = home, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "OPENCLAW_STATE_DIR=" + filepath.Join(home, "state"), "OPENCLAW_CONFIG_PATH=" + config,
		"OPENCLAW_GATEWAY_TOKEN=" + s.Token("gateway"), "OPENCLAW_DISABLE_BONJOUR=1", "OPENCLAW_NO_AUTO_UPDATE=1", "OPENCLAW_NO_RESPAWN=1",
		"OPENCLAW_SKIP_CHANNELS=1", "OPENCLAW_SKIP_CRON=1",
	}
	process := teststack.Launch(s.t, cmd)
	// It can take longer to start than teststack.Await waits.
	for deadline := time.Now().Add(3 * teststack.Patience); request == ""; time.Sleep(200 * time.Millisecond) {
		require.True(s.t, !process.Exited() && time.Now().Before(deadline), "the node host did not connect")
		found, _ := s.admin.Nodes().GetNode(s.t.Context(), &pb.GetNodeRequest{NodeId: "builder", MatchName: true})
		request = found.GetNode().GetPending().GetId()
	}
	return request
}

func TestARealNodeRunsOnceAfterAllowAndNotAfterDeny(t *testing.T) {
	program, err := exec.LookPath("openclaw")
	require.NoError(t, err, "the build tag openclaw needs that program and Node.js on PATH")
	s := newSite(t, siteOptions{})
	s.MustCtl("nodes", "approve", s.startNodeHost(program))
	s.MustCtl("nodes", "policy", "builder", "--ask", "always")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	runs := func() int {
		made, err := os.ReadDir(dir)
		require.NoError(t, err)
		return len(made)
	}
	node, err := s.admin.Nodes().GetNode(t.Context(), &pb.GetNodeRequest{NodeId: "builder", MatchName: true})
	require.NoError(t, err)
	_, err = s.admin.Nodes().InvokeNode(t.Context(), &pb.InvokeNodeRequest{
		NodeId: node.GetNode().GetId(), Command: "system.run", ParamsJson: fmt.Sprintf(`{"command":["mktemp","run.XXXXXX"],"cwd":%q}`, dir),
	})
	require.Equal(t, "SYSTEM_RUN_DENIED", sdk.Detail(err, "node_code"), "%v", err)

	b := s.reviewer("ana", "/")
	answer := func(button string) (ctl *teststack.Process, id string) {
		ctl = s.Ctl("run", "--node", "builder", "--cwd", dir, "--", "mktemp", "run.XXXXXX")
		approval := s.AwaitPending(1)[0]
		b.open(s.pathOf(approval)).awaitState("pending")
		assert.Contains(t, b.text("article"), "builder")
		b.click(button)
		return ctl, approval.GetId()
	}
	ctl, _ := answer("Deny")
	assert.Equal(t, 77, ctl.Wait())
	assert.Zero(t, runs())

	ctl, id := answer("Allow once")
	require.Zero(t, ctl.Wait(), ctl.Logs())
	assert.FileExists(t, filepath.Join(dir, strings.TrimSpace(ctl.Stdout())))
	_, err = s.Client("agent").Nodes().RunApproved(t.Context(), &pb.RunApprovedRequest{NodeId: node.GetNode().GetId(), ApprovalId: id})
	assert.Equal(t, pb.ErrorReason_ERROR_REASON_ALREADY_CONSUMED, sdk.Reason(err))
	assert.Equal(t, 1, runs())
}
