package browser_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/testoidc"
	"github.com/approvald/approvald/test/internal/teststack"
)

// TestTheTeamsGuideLeadsToADeployWithTwoPasskeys follows docs/teams.md, with its own configuration and commands.
func TestTheTeamsGuideLeadsToADeployWithTwoPasskeys(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	text, err := os.ReadFile(filepath.Join(teststack.Root(t), "docs/teams.md"))
	require.NoError(t, err)
	guide, addr := string(text), teststack.FreeAddr(t)
	public := "http://" + strings.Replace(addr, "127.0.0.1", "localhost", 1)
	provider := testoidc.Start(t, public)
	provider.Put(testoidc.Account{Subject: "7", Email: "cy@example.com", Groups: []string{"security"}})
	config := regexp.MustCompile("(?s)```yaml\n(.*?)oidc: ").FindStringSubmatch(guide)[1]
	config = strings.Replace(config, "after: 10m", "after: 1s", 1) + provider.Config()

	s := up(t, teststack.Prepare(t, teststack.Options{Config: config}), "--listen", addr, "--public-url", public)
	s.issuer = provider.Issuer
	ctl := func(command string) string {
		require.Contains(t, guide, "approvalctl "+command)
		return strings.TrimSpace(s.MustCtl(strings.Fields(command)...))
	}
	ben, cy := s.visit("/settings").signIn(ctl("invite ben")), s.visit("/settings")
	cy.atProvider("7", "Continue")
	for person, b := range map[string]*tab{"ben": ben, "cy@example.com": cy} {
		b.plugIn()
		b.click("Add a passkey")
		b.submitPasskey(ctl("passkeys code "+person), "laptop")
		b.awaitText("Passkey, added")
	}

	token := ctl("token create ci-deploy --owner ana --expires 90d")
	run := s.StartProcess("approvalctl", []string{"APPROVALD_TOKEN=" + token}, "run", "--id", "deploy", "--initiator", "ana", "--", "echo", "deployed")
	run.AwaitLog("not counting ana")
	teststack.Await(t, "the escalation", func() bool { return s.Get("deploy").GetEscalateTime() != nil })
	asked := s.Get("deploy")
	assert.Equal(t, 10*time.Minute+time.Second, asked.GetExpireTime().AsTime().Sub(asked.GetCreateTime().AsTime()), "on-call has time to answer")

	ben.open("/").click("Vote with passkey")
	cy.open("/").awaitText("1 of 2")
	assert.Equal(t, pending, s.Get("deploy").GetStatus())
	assert.Empty(t, run.Stdout())
	cy.click("Vote with passkey")
	require.Zero(t, run.Wait())
	assert.Equal(t, "deployed\n", run.Stdout())

	key, export := filepath.Join(t.TempDir(), "audit.pub"), filepath.Join(t.TempDir(), "audit.jsonl")
	lines := ctl("audit export")
	require.NoError(t, os.WriteFile(key, []byte(ctl("audit key")+"\n"), 0o600))
	require.NoError(t, os.WriteFile(export, []byte(lines+"\n"), 0o600))
	s.MustCtl("audit", "verify", export, "--key", key)
	var story []string
	for line := range strings.Lines(lines) {
		var entry struct {
			Type    string
			Details map[string]string
		}
		require.NoError(t, json.Unmarshal([]byte(line), &entry))
		switch details := entry.Details; entry.Type {
		case "approval.escalated":
			story = append(story, "escalated to "+details["reviewers"])
		case "approval.voted":
			assert.NotEmpty(t, details["passkey"])
			story = append(story, details["voter"]+" voted")
		case "approval.allowed":
			story = append(story, details["voters"]+" allowed it for "+details["owner"])
		}
	}
	assert.Equal(t, []string{"escalated to group:oncall", "ben voted", "cy@example.com voted", "ben cy@example.com allowed it for ana"}, story)
}
