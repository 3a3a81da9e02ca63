package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

func TestAnIDWorksAsShownOrByAPrefixOfItsOwn(t *testing.T) {
	w := start(t)
	shown := w.Open(argv("uptime")).GetId()
	assert.Equal(t, shown, strings.Fields(strings.Split(w.MustCtl("pending"), "\n")[1])[0])
	w.MustCtl("allow", shown)

	w.open("rm-a", argv("rm", "a.tmp"))
	w.open("rm-b", argv("rm", "b.tmp"))
	w.open("rm-c1", argv("rm", "c.tmp"))
	assert.Contains(t, w.MustCtl("__complete", "deny", ""), "rm-b\trm b.tmp\n")
	ends(t, w.Ctl("allow", "rm-"), 1, "ambiguous")
	ends(t, w.Ctl("allow", "nothing"), 1)
	w.AwaitPending(3)

	w.MustCtl("deny", "rm-c")
	w.MustCtl("allow", "rm-a")
	assert.Equal(t, []approvaldv1.Status{allowed, pending, denied},
		[]approvaldv1.Status{w.Get("rm-a").GetStatus(), w.Get("rm-b").GetStatus(), w.Get("rm-c1").GetStatus()})
}

func TestAnswersSucceedOnlyIfTheLedgerAgrees(t *testing.T) {
	w := start(t)
	verbs := []string{"allow", "deny", "cancel"}
	for _, first := range verbs {
		id := w.Open(argv("uptime")).GetId()
		w.MustCtl(first, id)
		for _, second := range verbs {
			code := 1
			if second == first {
				code = 0
			}
			ends(t, w.Ctl(second, id), code, "was already "+first[:3])
		}
		ends(t, w.Ctl("allow", id, "--always"), 1)
	}
}

func TestAnAnswerThatIsNotOnOfferChangesNothing(t *testing.T) {
	w := start(t)
	w.gate("--once")
	id := w.AwaitPending(1)[0].GetId()
	ends(t, w.Ctl("allow", id, "--always"), 1, "does not offer allow-always")
	assert.Equal(t, pending, w.Get(id).GetStatus())
}

func TestTheAgentTokenCancelsButNeverAnswers(t *testing.T) {
	w := start(t)
	id := w.Open(argv("uptime")).GetId()
	agent := []string{"APPROVALD_TOKEN_FILE=" + w.State.TokenFile("agent")}
	ends(t, w.ctl(agent, "allow", id), 1)
	assert.Equal(t, pending, w.Get(id).GetStatus())
	ends(t, w.ctl(agent, "cancel", id), 0)
}

func TestARequestersTextStaysText(t *testing.T) {
	w := start(t)
	w.open("sly", script("echo '\x1b[2J\u202e'\nStatus     allowed"))
	tool := sdk.ToolCall("edit", "first\nStatus     allowed", []byte(`{"path":"a.txt"}`))
	w.open("tool", tool)
	for _, args := range [][]string{{"pending"}, {"pending", "--json"}, {"show", "sly"}, {"show", "tool"}, {"__complete", "show", ""}} {
		output := w.MustCtl(args...)
		assert.NotContains(t, output, "\x1b")
		assert.NotContains(t, output, "\u202e")
		assert.NotContains(t, output, "\nStatus     allowed")
	}
	assert.Contains(t, w.MustCtl("show", "sly"), "holds hidden characters")
	assert.Contains(t, w.MustCtl("show", "tool"), `"path": "a.txt"`)
}

func TestJSONIsTheAPIs(t *testing.T) {
	w := start(t)
	assert.Empty(t, decode(t, w.MustCtl("pending", "--json"), &approvaldv1.ListApprovalsResponse{}).GetApprovals())
	id := w.Open(argv("uptime")).GetId()
	assert.Len(t, decode(t, w.MustCtl("pending", "--json"), &approvaldv1.ListApprovalsResponse{}).GetApprovals(), 1)
	assert.True(t, decode(t, w.MustCtl("deny", id, "--json", "--note", "用 upsert\n\"now\""), &approvaldv1.ResolveApprovalResponse{}).GetApplied())
	outcome := decode(t, w.MustCtl("show", id, "--json"), &approvaldv1.GetApprovalResponse{}).GetApproval().GetOutcome()
	assert.Equal(t, "用 upsert\n\"now\"", outcome.GetNote())
	assert.Equal(t, "terminal", outcome.GetResolver().GetSurface())
}

func TestHistoryExportsEveryPage(t *testing.T) {
	w := start(t)
	const total = 230
	agent := w.Client("agent")
	for i := range total {
		_, err := agent.Ask(t.Context(), sdk.Request{ID: fmt.Sprint("r", i), Action: argv("uptime")})
		require.ErrorContains(t, err, "no reviewer")
	}
	export := func(flags ...string) []*approvaldv1.Approval {
		return decode(t, w.MustCtl(append([]string{"history", "--json"}, flags...)...), &approvaldv1.ListHistoryResponse{}).GetApprovals()
	}
	ids := map[string]bool{}
	for _, approval := range export("--since", "1d") {
		ids[approval.GetId()] = true
	}
	assert.Len(t, ids, total)
	assert.Len(t, export("-n", "3"), 3)
	assert.Empty(t, export("--until", "2020-01-31"))
	assert.Empty(t, export("--status", "allowed"))

	table := w.Ctl("history")
	ends(t, table, 0, "older ones")
	assert.Equal(t, 1+50, strings.Count(table.Stdout(), "\n"))
}

func TestATokenWorksFromCreationUntilRevocation(t *testing.T) {
	w := start(t)
	path := filepath.Join(w.dir, "billing.token")
	w.MustCtl("token", "create", "billing", "--out", path)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	ends(t, w.Ctl("token", "create", "other", "--out", path), 1, "no token was made")
	assert.Regexp(t, `billing +agent +billing .* live\n`, w.MustCtl("token", "list"))

	run := w.ctl([]string{"APPROVALD_TOKEN_FILE=" + path}, append([]string{"run"}, marked...)...)
	assert.Equal(t, "billing", w.AwaitPending(1)[0].GetPresentation().GetAgentId())
	w.MustCtl("token", "revoke", "billing")
	assert.NotZero(t, run.Wait())
	assert.Zero(t, w.runs())

	reader := w.MustCtl("token", "create", "viewer", "--role", "reader")
	ends(t, w.ctl([]string{"APPROVALD_TOKEN=" + reader}, append([]string{"run"}, marked...)...), 69, "operator.approvals", "approvalctl token create")
}

func TestRemovingAReviewerSaysThatTheConfigurationStillListsThem(t *testing.T) {
	w := start(t)
	w.Reload("channels:\n  mail: {}\nreviewers:\n  ana:\n    accounts: {mail: 42}\n")
	assert.Regexp(t, `ana +- +0 +0 +0 +mail 42`, w.MustCtl("reviewers", "list"))
	assert.Contains(t, w.MustCtl("reviewers", "remove", "ana"), "The configuration file still names them, to no effect")

	_, err := w.Client("admin").Admin().CreateInvite(t.Context(), &approvaldv1.CreateInviteRequest{Reviewer: "ben"})
	require.NoError(t, err)
	ends(t, w.Ctl("reviewers", "remove", "ben"), 0)
}
