package lifecycle

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

func runIn(cwd, session, text string) *pb.Action {
	return inSession(session, execAction(&pb.ExecAction{Command: text, Cwd: cwd}))
}

func (f *fixture) grant(action *pb.Action, terms *pb.GrantTerms) string {
	f.t.Helper()
	approval := f.ask(f.agent, action, usingGrants)
	response, err := f.Resolve(f.admin, &pb.ResolveApprovalRequest{Id: approval.Id, Kind: approval.Kind, Decision: allowAlways, Grant: terms})
	require.NoError(f.t, err)
	require.NotEmpty(f.t, response.Approval.Outcome.GrantId)
	return response.Approval.Outcome.GrantId
}

func (f *fixture) covered(action *pb.Action) bool {
	return f.ask(f.agent, action, usingGrants, needingRoute).Status == pb.Status_STATUS_ALLOWED
}

func TestAnExactGrantOutlivesARestartAndCoversNothingElse(t *testing.T) {
	f := newFixture(t)
	id := f.grant(runIn("/demo-a", "s1", "rm -r build"), nil)
	f.restart()

	same := runIn("/demo-a", "s2", "rm -r build")
	used := f.ask(f.agent, same, usingGrants, needingRoute)
	requireOutcome(t, "allowed grant", used)
	assert.Equal(t, allowOnce, used.Outcome.Decision)
	assert.Equal(t, id, used.Outcome.GrantId)
	assert.NoError(t, f.consume(f.agent, used.Id, same))

	assert.False(t, f.covered(runIn("/demo-b", "s1", "rm -r build")))
	assert.False(t, f.covered(runIn("/demo-a", "s1", "rm -r src")))
	assert.False(t, f.covered(runIn("/demo-a", "s1", "rm -r build more")))
	assert.False(t, f.covered(execAction(&pb.ExecAction{Command: "rm -r build", Cwd: "/demo-a", Env: map[string]string{"A": ""}})))
	sameAgentOtherToken := agentToken("main")
	sameAgentOtherToken.TokenID = "another"
	requireOutcome(t, "pending", f.ask(sameAgentOtherToken, same, usingGrants))
	requireOutcome(t, "pending", f.ask(f.agent, same))
	requireOutcome(t, "pending", f.ask(f.agent, same, usingGrants, func(req *pb.RequestApprovalRequest) { req.Decisions = []pb.Decision{allowOnce} }))
}

func TestAPrefixGrantHoldsForItsSessionAndTime(t *testing.T) {
	f := newFixture(t)
	f.grant(runIn("/app", "s1", "python3 tools/report.py --day 1"), &pb.GrantTerms{PrefixLength: 2, SessionOnly: true, Lifetime: durationpb.New(time.Minute)})
	for text, want := range map[string]bool{
		"python3 tools/report.py":             true,
		"python3 'tools/report.py' 'a; b' -c": true,
		"python3 tools/report.pyc":            false,
		"python3 -c 'print(1)'":               false,
		"python3 tools/report.py; id":         false,
		"python3 tools/report.py $(id)":       false,
		"python3 tools/report.py > /etc/x":    false,
		"X=1 python3 tools/report.py":         false,
		"python3 tools/report.py\nid":         false,
	} {
		assert.Equal(t, want, f.covered(runIn("/app", "s1", text)), text)
	}
	assert.False(t, f.covered(runIn("/app", "s2", "python3 tools/report.py")))
	assert.False(t, f.covered(runIn("/other", "s1", "python3 tools/report.py")))
	assert.False(t, f.covered(inSession("s1", execAction(&pb.ExecAction{Command: "python3 tools/report.py", Argv: []string{"reboot"}, Cwd: "/app"}))))
	f.advance(time.Minute)
	assert.False(t, f.covered(runIn("/app", "s1", "python3 tools/report.py")))
}

func TestAPrefixGrantCoversNoRiskThatItsReviewerDidNotSee(t *testing.T) {
	f := newFixture(t)
	f.grant(command("git push origin main"), &pb.GrantTerms{PrefixLength: 2})
	f.grant(command("sh build.sh"), &pb.GrantTerms{PrefixLength: 1})
	assert.True(t, f.covered(command("git push origin dev")))
	assert.False(t, f.covered(command("git push --force origin main")))
	assert.False(t, f.covered(command("sh -c 'a; b'")))
}

func TestAToolGrantCoversThatToolOnly(t *testing.T) {
	f := newFixture(t)
	call := func(plugin, tool, arguments string) *pb.Action {
		return pluginAction(&pb.PluginAction{PluginId: plugin, ToolName: tool, ArgumentsJson: arguments})
	}
	f.grant(call("notes", "search", `{"q":"a"}`), &pb.GrantTerms{WholeTool: true})
	f.grant(call("notes", "delete", `{"id":1}`), nil)
	assert.True(t, f.covered(call("notes", "search", `{"q":"b"}`)))
	assert.True(t, f.covered(call("notes", "delete", `{"id":1}`)))
	assert.False(t, f.covered(call("notes", "delete", `{"id":2}`)))
	assert.False(t, f.covered(call("mail", "search", `{"q":"a"}`)))
}

func TestTermsThatAreNotOnOfferChangeNothing(t *testing.T) {
	f := newFixture(t)
	for text, terms := range map[string]*pb.GrantTerms{
		"ls | wc": {PrefixLength: 1}, "ls -l": {PrefixLength: 3}, "ls -a": {PrefixLength: -1},
		"ls": {SessionOnly: true}, "pwd": {WholeTool: true}, "id": {Lifetime: durationpb.New(0)},
	} {
		approval := f.ask(f.agent, command(text), usingGrants)
		_, err := f.Resolve(f.admin, &pb.ResolveApprovalRequest{Id: approval.Id, Kind: approval.Kind, Decision: allowAlways, Grant: terms})
		requireFault(t, fault.NotOffered, err)
		requireOutcome(t, "pending", f.get(approval.Id))
	}
}

func TestARevokedGrantVoidsTheAllowsItGave(t *testing.T) {
	f := newFixture(t)
	f.configure(strings.Replace(routedConfig, "agents: billing", "agents: main", 1))
	id := f.grant(command("git status"), nil)
	unused := f.ask(f.agent, command("git status"), usingGrants)
	list := func(device string, ended bool) []*pb.Grant {
		response, err := f.Grants.List(t.Context(), connection(device), f.Config(), &pb.ListGrantsRequest{IncludeEnded: ended})
		require.NoError(t, err)
		return response.Grants
	}
	assert.Empty(t, list("ben-phone", true))
	_, err := f.Grants.Revoke(connection("ben-phone"), f.Config(), &pb.RevokeGrantRequest{Id: id})
	requireFault(t, fault.NotFound, err)
	require.Len(t, list("ana-phone", false), 1)
	assert.EqualValues(t, 1, list("ana-phone", false)[0].UseCount)

	for _, applied := range []bool{true, false} {
		response, err := f.Grants.Revoke(connection("ana-phone"), f.Config(), &pb.RevokeGrantRequest{Id: id})
		require.NoError(t, err)
		assert.Equal(t, applied, response.Applied)
		assert.Equal(t, "ana", response.Grant.RevokedBy)
	}
	requireFault(t, fault.AllowLapsed, f.consume(f.agent, unused.Id, command("git status")))
	assert.False(t, f.covered(command("git status")))
	assert.Empty(t, list("ana-phone", false))
	assert.Len(t, list("ana-phone", true), 1)
}

func TestAPreviewSaysInPlainWordsWhatIsCovered(t *testing.T) {
	f := newFixture(t)
	id := f.ask(f.agent, runIn("/app", "s1", "git status -s"), usingGrants).Id
	for want, terms := range map[string]*pb.GrantTerms{
		"Lets main run exactly “git status -s” in /app without asking, in any session, until revoked.": nil,
		"Lets main run “git status” with any further arguments in /app without asking, in this session only, for 90 minutes. " +
			"Other commands, new risk flags and writes outside the project will still ask.": {
			PrefixLength: 2, SessionOnly: true, Lifetime: durationpb.New(90 * time.Minute),
		},
	} {
		preview, err := f.PreviewGrant(t.Context(), f.admin, &pb.PreviewGrantRequest{ApprovalId: id, Terms: terms})
		require.NoError(t, err)
		assert.Equal(t, want, preview.Summary)
	}
}

func TestAGrantIsListedByWhatRunsNotByWhatWasClaimed(t *testing.T) {
	f := newFixture(t)
	f.grant(execAction(&pb.ExecAction{Command: "ls", Argv: []string{"rm", "a b"}}), nil)
	list, err := f.Grants.List(t.Context(), f.admin, f.Config(), &pb.ListGrantsRequest{})
	require.NoError(t, err)
	assert.Equal(t, "rm 'a b'", list.Grants[0].Subject)
	assert.Contains(t, list.Grants[0].Summary, "run exactly “rm 'a b'”")
}
