package lifecycle

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

func TestEachKindIsStoredWithItsOwnOffer(t *testing.T) {
	f := newFixture(t)
	proposal := &pb.Action{Kind: &pb.Action_SystemAgent{SystemAgent: &pb.SystemAgentAction{Title: "Change model", Description: "Switches it.", ProposalHash: strings.Repeat("ab", 32)}}}
	for kind, c := range map[pb.Kind]struct {
		action *pb.Action
		offer  []pb.Decision
	}{
		pb.Kind_KIND_EXEC:         {command("uptime"), []pb.Decision{allowOnce, allowAlways, deny}},
		pb.Kind_KIND_PLUGIN:       {pluginAction(&pb.PluginAction{}), []pb.Decision{allowOnce, allowAlways, deny}},
		pb.Kind_KIND_SYSTEM_AGENT: {proposal, []pb.Decision{allowOnce, deny}},
	} {
		approval := f.ask(f.agent, c.action, usingGrants)
		assert.Equal(t, kind, approval.Kind)
		assert.Equal(t, c.offer, approval.Presentation.Decisions)
		assert.Equal(t, defaultTimeout, approval.ExpireTime.AsTime().Sub(approval.CreateTime.AsTime()))
		f.decide(approval, allowOnce)
		assert.NoError(t, f.consume(f.agent, approval.Id, c.action))
	}
	assert.Equal(t, []pb.Decision{allowOnce, deny}, f.ask(f.agent, command("ls")).Presentation.Decisions, "without grants")
	assert.Equal(t, []pb.Decision{allowOnce, deny}, f.ask(connection(""), command("ls"), usingGrants).Presentation.Decisions, "no grant could be stored")
}

func TestARepeatedRequestReturnsTheSameRecord(t *testing.T) {
	f := newFixture(t)
	first := f.ask(f.agent, command("make deploy"), withID("job-1"))
	f.advance(time.Second)
	again, err := f.Request(t.Context(), f.agent, request(command("make deploy"), withID("job-1"), withTimeout(time.Minute)))
	require.NoError(t, err)
	assert.False(t, again.Created)
	assert.True(t, proto.Equal(first, again.Approval))

	_, err = f.Request(t.Context(), f.agent, request(command("make clean"), withID("job-1")))
	requireFault(t, fault.AlreadyExists, err)
	_, err = f.Request(t.Context(), agentToken("other"), request(command("make deploy"), withID("job-1")))
	requireFault(t, fault.AlreadyExists, err)
	assert.NotEqual(t, "job-1", f.ask(f.agent, command("make deploy"), withID("JOB-1")).Id, "ids are compared byte for byte")

	f.restart()
	requireOutcome(t, "cancelled gateway-restart", f.ask(f.agent, command("make deploy"), withID("job-1")))
}

func TestAnIDAndARefAreNeverTheSameText(t *testing.T) {
	f := newFixture(t)
	const ref = "YxKQDaksbnJn4Sw8Ab5kEpt25khpTK5KDJf4jlcFpp8"
	require.Equal(t, ref, approval.ResolutionRef(pb.Kind_KIND_EXEC, "deploy-42"))
	f.ask(f.agent, command("ls"), withID("deploy-42"))
	_, err := f.Request(t.Context(), f.agent, request(command("ls"), withID(ref)))
	requireFault(t, fault.AlreadyExists, err)

	f.ask(f.agent, command("ls"), withID(approval.ResolutionRef(pb.Kind_KIND_EXEC, "later")))
	_, err = f.Request(t.Context(), f.agent, request(command("ls"), withID("later")))
	requireFault(t, fault.AlreadyExists, err)

	_, err = f.answer(f.admin, &pb.Approval{Id: ref[:42], Kind: pb.Kind_KIND_EXEC}, deny)
	requireFault(t, fault.NotFound, err)
	assert.Equal(t, "deploy-42", f.decide(&pb.Approval{Id: ref, Kind: pb.Kind_KIND_EXEC}, deny).Id)
}

func TestAnInvalidRequestIsRefusedByNameAndStoresNothing(t *testing.T) {
	f := newFixture(t)
	long := func(n int) string { return strings.Repeat("x", n) }
	for mention, c := range map[string]struct {
		req    *pb.RequestApprovalRequest
		reason pb.ErrorReason
	}{
		"action needs":    {request(nil), fault.InvalidRequest},
		"command or argv": {request(command(" \n")), fault.InvalidRequest},
		"an id must":      {request(command("ls"), withID("a/b")), fault.InvalidID},
		"not just dots":   {request(command("ls"), withID("..")), fault.InvalidID},
		"1 to 128":        {request(command("ls"), withID(long(129))), fault.InvalidID},
		"plugin:":         {request(command("ls"), withID("plugin:1")), fault.InvalidRequest},
		"millisecond":     {request(command("ls"), withTimeout(-time.Second)), fault.InvalidRequest},
		"25 days":         {request(command("ls"), withTimeout(maxTimeout+time.Second)), fault.TooLarge},
		"command is over": {request(command(long(maxCommandBytes + 1))), fault.TooLarge},
		"argv is over":    {request(execAction(&pb.ExecAction{Argv: make([]string, maxArguments+1)})), fault.TooLarge},
		"name in env":     {request(execAction(&pb.ExecAction{Command: "ls", Env: map[string]string{"A=B": ""}})), fault.InvalidRequest},
		"system run plan": {request(execAction(&pb.ExecAction{Command: "ls", Host: "node", NodeId: "n"})), fault.InvalidRequest},
		"title is over":   {request(pluginAction(&pb.PluginAction{Title: long(81)})), fault.TooLarge},
		"once sanitized":  {request(pluginAction(&pb.PluginAction{Title: strings.Repeat("x\u200b", 40)})), fault.TooLarge},
		"one JSON value":  {request(pluginAction(&pb.PluginAction{ArgumentsJson: "{"})), fault.InvalidRequest},
		"32 levels":       {request(pluginAction(&pb.PluginAction{ArgumentsJson: strings.Repeat("[", 100_000)})), fault.TooLarge},
		"session_key":     {request(inSession(long(513), command("ls"))), fault.TooLarge},
		"another agent":   {request(inSession("agent:billing:x", command("ls"))), fault.Forbidden},
	} {
		_, err := f.Request(t.Context(), f.agent, c.req)
		requireFault(t, c.reason, err)
		assert.ErrorContains(t, err, mention)
	}
	assert.Empty(t, f.listed(f.admin))
	assert.Empty(t, f.history(f.admin, &pb.ListHistoryRequest{}))
}

func TestLimitsOnPendingAndRateAreRefusedByName(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		limit := func(caller *access.Caller) string {
			_, err := f.Request(t.Context(), caller, request(command("ls")))
			requireFault(t, fault.LimitReached, err)
			refusal, _ := errors.AsType[*fault.Error](err)
			return refusal.Metadata["limit"]
		}
		f.configure("limits: {pending: 3, pending_per_requester: 2}")
		first := f.ask(f.agent, command("ls"), withID("first"))
		f.ask(f.agent, command("ls"))
		assert.Equal(t, "pending_per_requester", limit(f.agent))
		assert.Equal(t, "first", f.ask(f.agent, command("ls"), withID("first")).Id, "a retry needs no room")
		f.ask(agentToken("b"), command("ls"))
		assert.Equal(t, "pending", limit(agentToken("c")))
		f.decide(first, deny)
		f.ask(f.agent, command("ls"))
		assert.Len(t, f.listed(f.admin), 3)

		f.configure("limits: {requests_per_second: 1}")
		f.ask(f.agent, command("ls"))
		f.ask(f.agent, command("ls"))
		assert.Equal(t, "requests_per_second", limit(f.agent))
		time.Sleep(time.Second)
		f.ask(f.agent, command("ls"))
	})
}

func TestARequestThatReachesNobodyIsDeniedAndSaysHowToAddARoute(t *testing.T) {
	courier := &recorder{}
	f := newFixture(t, courier)
	asker := connection("desk")
	route := func(options *pb.DeliveryOptions) string {
		response, err := f.Request(t.Context(), asker, &pb.RequestApprovalRequest{Action: command("make deploy"), Delivery: options})
		require.NoError(t, err)
		if response.Approval.Status == pb.Status_STATUS_DENIED {
			requireOutcome(t, "denied no-route", f.get(response.Approval.Id))
			assert.Contains(t, response.NextStep, "a chat set up")
		}
		return words.Of(response.Route) + " " + words.Of(response.Approval.Status)
	}
	assert.Equal(t, "none denied", route(nil))
	assert.Equal(t, "none pending", route(&pb.DeliveryOptions{WaiveRoute: true}))
	assert.Equal(t, "requester pending", route(&pb.DeliveryOptions{RequesterShowsLink: true}))

	f.subscribe(asker, &pb.SubscribeApprovalsRequest{})
	f.subscribe(connection("stranger"), &pb.SubscribeApprovalsRequest{})
	f.subscribe(f.admin, &pb.SubscribeApprovalsRequest{Passive: true})
	f.subscribe(f.admin, &pb.SubscribeApprovalsRequest{SessionKey: "main"})
	f.subscribe(f.admin, &pb.SubscribeApprovalsRequest{Kinds: []pb.Kind{pb.Kind_KIND_PLUGIN}})
	assert.Equal(t, "none denied", route(nil), "none of those subscribers is a route")

	f.subscribe(connection("desk"), &pb.SubscribeApprovalsRequest{})
	assert.Equal(t, "inbox pending", route(nil))
	courier.reaches = true
	assert.Equal(t, "forwarder pending", route(nil))
	assert.Equal(t, "inbox pending", route(&pb.DeliveryOptions{InboxOnly: true}))
	assert.Equal(t, "none denied", route(&pb.DeliveryOptions{Suppress: true}))
}

func TestIdenticalRequestsAreAnnouncedThreeTimesButEachIsItsOwnRecord(t *testing.T) {
	courier := &recorder{reaches: true}
	f := newFixture(t, courier)
	var group sync.WaitGroup
	for range 100 {
		group.Go(func() { f.ask(f.agent, command("df -h"), needingRoute) })
	}
	group.Wait()
	assert.Len(t, courier.told, 3)
	assert.Len(t, f.listed(f.admin), 100)
	other := f.ask(agentToken("other"), command("df -h"), needingRoute)
	assert.Equal(t, other.Id+" pending", courier.told[3])
}

func TestACouriersFailureStoresNothing(t *testing.T) {
	courier := &recorder{fail: errors.New("broken")}
	f := newFixture(t, courier)
	f.configure("limits: {pending: 1}")
	_, err := f.Request(t.Context(), f.agent, request(command("ls"), withID("a")))
	require.ErrorIs(t, err, courier.fail)
	courier.fail = nil
	requireOutcome(t, "pending", f.ask(f.agent, command("pwd"), withID("a")))
	assert.Equal(t, []string{"a pending"}, courier.told)
}

func TestWhatReviewersSeeIsSanitizedAndFlagged(t *testing.T) {
	f := newFixture(t)
	shown := f.ask(f.agent, execAction(&pb.ExecAction{
		Command: "ls", Argv: []string{"sudo", "deploy", "--token", "hunter2hunter2"}, Cwd: "/srv/\u202eapp", Env: map[string]string{"B": "2", "A": "1"},
	})).Presentation
	assert.Equal(t, []string{"sudo", "deploy", "--token", "***"}, shown.GetExec().Argv)
	assert.Equal(t, `/srv/\u{202E}app`, shown.GetExec().Cwd)
	assert.Equal(t, []string{"A", "B"}, shown.GetExec().EnvNames)
	assert.Equal(t, []string{"privilege-change", "hidden-characters", "argv-mismatch"}, words.List(shown.Risks))
	assert.Equal(t, "main", shown.RequesterName)

	shown = f.ask(f.agent, execAction(&pb.ExecAction{Argv: []string{"echo", "a b"}})).Presentation
	assert.Equal(t, "echo 'a b'", shown.GetExec().Command)
	assert.Empty(t, shown.GetExec().Argv)
	assert.Empty(t, shown.Risks)
}

func TestNoSecretReachesTheLedgerOrTheLog(t *testing.T) {
	f := newFixture(t)
	const secret = "ghp_0secret0secret0secret0secret0secret0"
	scope, err := structpb.NewStruct(map[string]any{"target": secret, "recipients": []any{secret}})
	require.NoError(t, err)
	everywhere := func(req *pb.RequestApprovalRequest) {
		req.Action.SessionKey, req.Scope, req.UseGrants = secret, scope, true
		req.Trace = &pb.Trace{RunId: secret, SessionId: secret, ToolCallId: secret, TurnChannel: secret, TurnTo: secret, TurnAccountId: secret, TurnThreadId: secret}
	}
	for _, action := range []*pb.Action{
		execAction(&pb.ExecAction{
			Command: "deploy " + secret, Cwd: secret, Host: secret, Warning: secret, Policy: &pb.ExecPolicy{ResolvedPath: secret},
			Env: map[string]string{"PLAIN": "0secret0-of-no-known-shape"},
		}),
		execAction(&pb.ExecAction{Command: "ls", Argv: []string{"deploy", secret}}),
		pluginAction(&pb.PluginAction{Title: secret, Description: secret, Detail: secret, PluginId: secret, ToolName: secret, ArgumentsJson: `{"password":"0secret0"}`}),
	} {
		action.AgentId = secret
		approval := f.ask(connection("desk"), action, everywhere)
		_, err := f.Resolve(f.admin, &pb.ResolveApprovalRequest{Id: approval.Id, Kind: approval.Kind, Decision: allowAlways, Note: secret})
		require.NoError(t, err)
	}
	require.NoError(t, f.Stop())
	f.crash()
	stored, err := os.ReadFile(f.path)
	require.NoError(t, err)
	assert.True(t, bytes.Contains(stored, []byte("PLAIN")))
	assert.False(t, bytes.Contains(stored, []byte("0secret0")))

	require.Equal(t, 6, f.logs.Len(), "one line for each transition")
	assert.NotContains(t, fmt.Sprint(f.logs.All()), "0secret0")
	assert.NotContains(t, fmt.Sprint(f.logs.All()), "deploy")
}
