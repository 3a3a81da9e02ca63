package action

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
)

var (
	testContext = Context{Key: keyring.New("key"), Names: access.NewRoster(nil), NodeName: func(string) string { return "build box" }}
	testAgent   = &access.Caller{Role: access.Agent, TokenID: "t1", Name: "ci", AgentID: "ci"}
)

func execRequest(exec *pb.ExecAction) *pb.RequestApprovalRequest {
	return &pb.RequestApprovalRequest{Action: &pb.Action{Kind: &pb.Action_Exec{Exec: exec}}}
}

func mustPrepare(t *testing.T, req *pb.RequestApprovalRequest) *Request {
	prepared, err := Prepare(testContext, testAgent, req)
	require.NoError(t, err)
	return prepared
}

func TestAllThatChangesWhatRunsChangesTheBinding(t *testing.T) {
	inSession := execRequest(&pb.ExecAction{Command: "make"})
	inSession.Action.SessionKey = "s1"
	seen := map[string]bool{}
	for _, req := range []*pb.RequestApprovalRequest{
		execRequest(&pb.ExecAction{Command: "make"}),
		execRequest(&pb.ExecAction{Command: "make "}),
		execRequest(&pb.ExecAction{Command: "make", Argv: []string{"make"}}),
		execRequest(&pb.ExecAction{Command: "make", Cwd: "/srv"}),
		execRequest(&pb.ExecAction{Command: "make", Env: map[string]string{"A": "1"}}),
		execRequest(&pb.ExecAction{Command: "make", Env: map[string]string{"A": "2"}}),
		execRequest(&pb.ExecAction{Command: "make", Env: map[string]string{"A1": ""}}),
		inSession,
	} {
		binding := string(mustPrepare(t, req).Record.Binding)
		assert.False(t, seen[binding], "%v", req)
		seen[binding] = true
	}
	assert.True(t, seen[string(mustPrepare(t, execRequest(&pb.ExecAction{Command: "make", Warning: "only words"})).Record.Binding)])
}

func TestARecordHoldsNothingRaw(t *testing.T) {
	const secret = "ghp_0secret0secret0secret0secret0secret0"
	req := execRequest(&pb.ExecAction{Command: "deploy --token " + secret, Env: map[string]string{"REGION": "0secret0"}})
	req.Trace = &pb.Trace{RunId: secret}
	r := mustPrepare(t, req).Record
	assert.NotContains(t, fmt.Sprint(r.Presentation, r.Source, string(r.RunDigest), string(r.Binding)), "0secret0")
	assert.Equal(t, []string{"REGION"}, r.Presentation.GetExec().EnvNames)
}

func TestWhatCannotBeDurableIsRefusedAsSuch(t *testing.T) {
	plan, err := structpb.NewStruct(map[string]any{"argv": []any{"ls"}, "commandText": "ls"})
	require.NoError(t, err)
	onNode := execRequest(&pb.ExecAction{Host: "node", NodeId: "n1", SystemRunPlan: plan})
	prepared := mustPrepare(t, onNode)
	assert.False(t, prepared.CanBeDurable())
	assert.Equal(t, "build box", prepared.Record.Presentation.GetExec().NodeName)

	here := execRequest(&pb.ExecAction{Command: "ls"})
	onNode.Durable, here.Durable = true, true
	assert.True(t, mustPrepare(t, here).Record.Durable)
	_, err = Prepare(testContext, testAgent, onNode)
	assert.ErrorContains(t, err, "cannot be durable")
	_, err = Prepare(testContext, &access.Caller{Role: access.Operator, ConnectionID: "c1"}, here)
	assert.ErrorContains(t, err, "cannot be durable")
}

func TestOnlyTheRuntimeChoosesItsReviewers(t *testing.T) {
	req := execRequest(&pb.ExecAction{Command: "ls"})
	req.ReviewerDeviceIds = []string{" phone "}
	for runtime, want := range map[bool][]string{true: {"device:phone"}, false: nil} {
		prepared, err := Prepare(testContext, &access.Caller{Role: access.Operator, ConnectionID: "c1", Runtime: runtime}, req)
		require.NoError(t, err)
		assert.Equal(t, want, prepared.Record.Reviewers)
		assert.Equal(t, !runtime, prepared.Record.Routed)
	}
}
