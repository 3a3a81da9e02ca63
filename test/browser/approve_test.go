package browser_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestAllowIsRecordedAndSurvivesAReload(t *testing.T) {
	for name, basePath := range map[string]string{"at the root": "", "under a base path": "/team/approvals"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, siteOptions{basePath: basePath})
			approval := s.ask(command(&pb.ExecAction{
				Command: "git push --force origin main", Cwd: "/srv/shop", Env: map[string]string{"TARGET": "staging-value"},
			}))
			b := s.reviewer("ana", s.pathOf(approval))
			b.awaitState("pending")
			card := b.text("article")
			for _, shown := range []string{"git push --force origin main", "/srv/shop", "TARGET", "claude-code", "Force-pushes"} {
				assert.Contains(t, card, shown)
			}
			assert.NotContains(t, card, "staging-value")
			assert.Equal(t, "git", b.text(".shell-program"))

			b.click("Allow once")
			b.awaitState("allowed")
			outcome := s.awaitStatus(approval, allowed)
			assert.Equal(t, allowOnce, outcome.GetDecision())

			b.reload()
			b.awaitState("allowed")
			assert.Contains(t, b.text(".outcome"), "by ana on the approval page")
			shownTime, err := time.Parse(time.RFC3339, eval[string](b, `$(".outcome time").dateTime`))
			require.NoError(t, err)
			assert.True(t, shownTime.Equal(outcome.GetResolveTime().AsTime()))
			assert.Zero(t, b.count(".actions"))

			for _, id := range []string{"app.js", "sw.js", "data.json", "job:7"} {
				b.open(s.pathOf(s.ask(shell("echo "+id), withID(id))))
				b.awaitState("pending")
				assert.Equal(t, "echo "+id, b.text("pre"))
			}
		})
	}
}

func TestDenialCarriesItsNoteToTheRequester(t *testing.T) {
	s := newSite(t, siteOptions{})
	approval := s.ask(shell(`psql -c "DELETE FROM rides"`))
	b := s.reviewer("ana", s.pathOf(approval))
	b.click("Add a note")
	b.fill("textarea", "use an upsert")
	b.click("Deny")
	b.awaitState("denied")
	assert.Contains(t, b.text(".outcome"), "use an upsert")

	seen, err := s.agent.Approvals().WaitApproval(t.Context(), &pb.WaitApprovalRequest{Id: approval.GetId()})
	require.NoError(t, err)
	assert.Equal(t, denied, seen.GetApproval().GetStatus())
	assert.Equal(t, "use an upsert", seen.GetApproval().GetOutcome().GetNote())
}

func TestOnlyTheDecisionsOnOfferHaveButtons(t *testing.T) {
	s := newSite(t, siteOptions{})
	approval := s.ask(shell("uptime"), func(r *pb.RequestApprovalRequest) { r.Decisions = []pb.Decision{allowOnce} })
	b := s.reviewer("ana", s.pathOf(approval))
	b.awaitState("pending")
	assert.Equal(t, []string{"Add a note", "Deny", "Allow once"}, eval[[]string](b, `$$(".actions button").map((e) => e.innerText)`))
}

func TestEndingsThatNobodyChoseAreShownAsTheyHappen(t *testing.T) {
	s := newSite(t, siteOptions{})
	withdrawn := s.ask(shell("./migrate.sh"))
	b := s.reviewer("ana", s.pathOf(withdrawn))
	b.awaitState("pending")
	s.MustCtl("cancel", withdrawn.GetId())
	b.awaitState("cancelled")
	assert.Contains(t, b.text(".outcome"), "withdrawn")

	b.open(s.pathOf(s.ask(shell("uptime"), withTimeout(2*time.Second))))
	b.awaitState("expired")
	assert.Zero(t, b.count(".actions"))
}

func TestForbiddenLooksExactlyLikeNotFound(t *testing.T) {
	s := newSite(t, siteOptions{config: "routes:\n  - reviewers: [ana]\n"})
	forAna := s.ask(shell("cat payroll.csv"))
	b := s.reviewer("ben", s.pathOf(forAna))
	b.awaitState("not-found")
	forbidden := b.text("body")

	b.open("/approve/no-such-id")
	b.awaitState("not-found")
	assert.Equal(t, forbidden, b.text("body"))
}

func TestCountdownAndSignInIgnoreAWrongDeviceClock(t *testing.T) {
	s := newSite(t, siteOptions{})
	b := s.newDevice()
	b.beforeLoad(`const trueNow = Date.now; Date.now = () => trueNow() + 5 * 3600e3;`)
	b.open(s.pathOf(s.ask(shell("uptime"), withTimeout(30*time.Minute)))).signIn(s.invite("ana", false))
	b.await(`/^2[789]:\d\d/.test($("[role=timer]").innerText)`)
	first := b.text("[role=timer]")
	b.await(`$("[role=timer]").innerText < %s`, first)
}

func TestOnlyARealLineBreakBreaksALine(t *testing.T) {
	s := newSite(t, siteOptions{})
	b := s.reviewer("ana", s.pathOf(s.ask(shell("echo 😀 '\\u{A}typed'\nrm \u202egpj.exe\nTOKEN=hunter2hunter2 make"))))
	b.awaitState("pending")
	lines := eval[[]string](b, `$$("pre code").map((e) => e.textContent)`)
	require.Len(t, lines, 3)
	assert.Equal(t, `echo 😀 '\u{A}typed'`, lines[0])
	assert.Equal(t, `rm \u{202E}gpj.exe`, lines[1])
	assert.NotContains(t, lines[2], "hunter2hunter2")
	assert.Equal(t, []string{`\u{202E}`}, eval[[]string](b, `$$("pre mark").map((e) => e.textContent)`))
	assert.Contains(t, b.text(".risks"), "hidden characters")
}

func TestArgvThatDiffersFromTheTextIsShownFirst(t *testing.T) {
	s := newSite(t, siteOptions{})
	b := s.reviewer("ana", s.pathOf(s.ask(command(&pb.ExecAction{Command: "ls", Argv: []string{"rm", "-r", "my files"}}))))
	b.awaitState("pending")
	assert.Equal(t, []string{"rm", "-r", "my files"}, eval[[]string](b, `[...$("pre").children].map((e) => e.textContent)`))
	assert.Contains(t, b.text(".risks"), "What runs differs from the text")
}

func TestMarkupInEveryFieldStaysText(t *testing.T) {
	s := newSite(t, siteOptions{})
	var fields []string
	markup := func(field string) string {
		fields = append(fields, "<u id=injected>"+field+"</u>")
		return fields[len(fields)-1]
	}
	b := s.administrator("/")
	shownAsText := func(approval *pb.Approval) {
		t.Helper()
		b.await(`$(%s)`, cardOf(approval))
		assert.Zero(t, b.count("#injected"))
		s.Resolve(approval, deny, markup("note"))
		b.open(s.pathOf(approval))
		b.click("More about this request")
		for _, field := range fields {
			assert.Contains(t, b.text("main"), field)
		}
		assert.Zero(t, b.count("#injected"))
		fields = nil
		b.open("/")
	}

	scope, err := structpb.NewStruct(map[string]any{"kind": "external-post", "visibility": "public", "target": markup("scope")})
	require.NoError(t, err)
	shownAsText(s.ask(command(&pb.ExecAction{
		Command: "echo '" + markup("command") + "'", Argv: []string{"echo", markup("argv")}, Cwd: "/" + markup("cwd"),
		Host: markup("host"), Warning: markup("warning"), Policy: &pb.ExecPolicy{ResolvedPath: markup("path")},
	}), inSession(markup("session")), func(r *pb.RequestApprovalRequest) {
		r.Scope, r.Trace = scope, &pb.Trace{RunId: markup("run")}
	}))
	shownAsText(s.ask(plugin(&pb.PluginAction{
		Title: markup("title"), Description: markup("description"), Detail: markup("detail"), PluginId: markup("plugin"),
		ToolName: markup("tool"), ArgumentsJson: `{"text":"` + markup("arguments") + `"}`,
	})))

	b.open("/history")
	b.awaitText("<u id=injected>title</u>")
	assert.Zero(t, b.count("#injected"))
}
