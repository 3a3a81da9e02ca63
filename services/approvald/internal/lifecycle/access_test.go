package lifecycle

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const routedConfig = `
channels: {telegram: {}, qq: {}}
reviewers:
  ana: {devices: ana-phone, accounts: {telegram: 1, qq: OPENID_A}}
  ben: {devices: ben-phone, accounts: {telegram: 2}}
routes:
  - {match: {agents: billing}, reviewers: ana, channels: telegram}
  - {match: {agents: locked}, channels: telegram}
  - {match: {kinds: exec, risks: force-push}, reviewers: [ana, ben]}
`

// rights returns a letter for each way in which a caller gets at a pending approval, which it then settles:
// get, list, event replay, session replay, legacy lookup (o), wait, resolve and history.
func rights(t *testing.T, f *fixture, caller *access.Caller, approval *pb.Approval) string {
	var found strings.Builder
	note := func(letter string, visible bool) {
		if visible {
			found.WriteString(letter)
		}
	}
	succeeds := func(_ any, err error) bool {
		if err != nil {
			require.Same(t, errNotFound, err, "a hidden record looks exactly like a missing one")
		}
		return err == nil
	}
	note("g", succeeds(f.Get(t.Context(), caller, &pb.GetApprovalRequest{Id: approval.Id})))
	note("l", slices.Contains(f.listed(caller), approval.Id))
	inbox := f.subscribe(caller, &pb.SubscribeApprovalsRequest{})
	note("e", slices.Contains(inbox.replayed(), approval.Id))
	inSession := &pb.SubscribeApprovalsRequest{SessionKey: approval.Source.SessionKey}
	if caller.IsAdmin() || caller.DeviceID != "" && !caller.Runtime {
		note("s", slices.Contains(f.subscribe(caller, inSession).replayed(), approval.Id))
	}
	note("o", succeeds(f.FindLegacy(t.Context(), caller, approval.Kind, approval.Id)))
	note("w", succeeds(f.Wait(t.Context(), caller, &pb.WaitApprovalRequest{Id: approval.Id, Timeout: durationpb.New(0)})))
	note("r", succeeds(f.answer(caller, approval, deny)))
	_, err := f.answer(f.admin, approval, deny)
	require.NoError(t, err)
	note("h", slices.Contains(f.history(caller, &pb.ListHistoryRequest{}), approval.Id))
	told := slices.DeleteFunc(inbox.drain(), func(event string) bool { return event != approval.Id+" denied" })
	assert.Len(t, told, strings.Count(found.String(), "e"), "live events go where the replay does, once")
	return found.String()
}

func TestWhoMayReviewWhat(t *testing.T) { bubble(t, whoMayReviewWhat) }

func whoMayReviewWhat(t *testing.T, f *fixture) {
	const everything, nothing = "glesowrh", ""
	f.configure(routedConfig)
	bare, billing := connection(""), agentToken("billing")
	reader := connection("ana-phone")
	reader.Scopes = []string{access.ScopeRead, access.ScopeWrite, access.ScopePairing}
	listing := func(device string) func(*pb.RequestApprovalRequest) {
		return func(req *pb.RequestApprovalRequest) { req.ReviewerDeviceIds = []string{device} }
	}
	asAgent := func(id string) func(*pb.RequestApprovalRequest) {
		return func(req *pb.RequestApprovalRequest) { req.Action.AgentId = id }
	}
	plain := withID("")
	for name, c := range map[string]struct {
		requester *access.Caller
		edit      func(*pb.RequestApprovalRequest)
		caller    *access.Caller
		want      string
	}{
		"an admin, whatever the list":             {billing, plain, f.admin, everything},
		"a listed reviewer's device":              {billing, plain, connection("ana-phone"), everything},
		"another reviewer's device":               {billing, plain, connection("ben-phone"), nothing},
		"a listed device without the scope":       {billing, plain, reader, nothing},
		"any device, if the route lists nobody":   {agentToken("locked"), plain, connection("ana-phone"), nothing},
		"the requesting device, if not listed":    {connection("desk"), asAgent("Billing"), connection("desk"), "w"},
		"a device that the runtime lists":         {approvalRuntime(), listing("desk"), connection("desk"), everything},
		"a device that the runtime does not list": {approvalRuntime(), listing("desk"), connection("ana-phone"), nothing},
		"a device that another caller lists":      {connection("desk"), listing("ana-phone"), connection("ana-phone"), nothing},
		"the requesting device, with no list":     {connection("desk"), plain, connection("desk"), everything},
		"another device, with no list":            {connection("desk"), plain, connection("ana-phone"), nothing},
		"any device, for a token with no route":   {f.agent, plain, connection("desk"), nothing},
		"any device, for a bare connection":       {bare, plain, connection("desk"), nothing},
		"the bare connection that asked":          {bare, plain, bare, "leow"},
		"another bare connection of that client":  {bare, plain, connection(""), nothing},
		"a bare connection, for an agent token":   {f.agent, plain, bare, nothing},
		"the runtime":                             {billing, plain, approvalRuntime(), "leowr"},
		"the agent token that asked":              {f.agent, plain, f.agent, "glewh"},
		"another agent token":                     {f.agent, plain, billing, nothing},
		"an agent that names another's route":     {billing, asAgent("main"), connection("desk"), nothing},
	} {
		approval := f.ask(c.requester, inSession("ops", command("ls")), c.edit)
		assert.Equal(t, c.want, rights(t, f, c.caller, approval), name)
	}
	_, err := f.Get(t.Context(), f.admin, &pb.GetApprovalRequest{Id: "missing"})
	assert.Same(t, errNotFound, err)
}

func TestABareConnectionKeepsItsOwnApprovalOnceSettled(t *testing.T) {
	f := newFixture(t)
	bare := connection("")
	for _, decision := range []pb.Decision{allowOnce, deny} {
		id := f.decide(f.ask(bare, command("ls")), decision).Id
		waited, err := f.Wait(t.Context(), bare, &pb.WaitApprovalRequest{Id: id})
		require.NoError(t, err)
		assert.Equal(t, decision, waited.Approval.Outcome.Decision)
		_, err = f.Wait(t.Context(), connection(""), &pb.WaitApprovalRequest{Id: id})
		requireFault(t, fault.NotFound, err)
	}
}

func TestAChatSenderMustBeListedAndTheRecordRoutedToThatChannel(t *testing.T) {
	f := newFixture(t)
	f.configure(routedConfig)
	billing := agentToken("billing")
	for name, c := range map[string]struct {
		requester, caller *access.Caller
		channel, sender   string
		want              pb.ErrorReason
	}{
		"a listed reviewer":                 {billing, channelToken("telegram"), "", "1", 0},
		"the same, through the runtime":     {billing, approvalRuntime(), "telegram", "1", 0},
		"an unlisted reviewer":              {billing, channelToken("telegram"), "", "2", fault.NotFound},
		"the same, through an admin":        {billing, f.admin, "telegram", "2", fault.NotFound},
		"through a device that may not see": {billing, connection("ben-phone"), "telegram", "1", fault.NotFound},
		"a stranger":                        {billing, channelToken("telegram"), "", "3", fault.NotAReviewer},
		"no sender":                         {billing, channelToken("telegram"), "", "", fault.InvalidRequest},
		"a channel outside the route":       {billing, channelToken("qq"), "", "OPENID_A", fault.NotFound},
		"a worker naming another channel":   {billing, channelToken("qq"), "telegram", "1", fault.NotAReviewer},
		"a route that lists nobody":         {agentToken("locked"), channelToken("telegram"), "", "1", fault.NotFound},
		"a record without a route":          {f.agent, channelToken("telegram"), "", "1", fault.NotFound},
	} {
		t.Run(name, func(t *testing.T) {
			approval, sender := f.ask(c.requester, command("ls")), &pb.ChatSender{Channel: c.channel, SenderId: c.sender}
			list, _ := f.List(c.caller, &pb.ListApprovalsRequest{Sender: sender})
			assert.Equal(t, c.want == 0, slices.Contains(idsOf(list.GetApprovals()), approval.Id))
			response, err := f.Resolve(c.caller, &pb.ResolveApprovalRequest{Id: approval.Id, Kind: approval.Kind, Decision: allowOnce, Sender: sender})
			requireFault(t, c.want, err)
			if c.want != 0 {
				requireOutcome(t, "pending", f.get(approval.Id))
				return
			}
			assert.True(t, response.Applied)
			want := &pb.Resolver{Kind: pb.ResolverKind_RESOLVER_KIND_CHANNEL, Id: "telegram:default", Name: "ana", Surface: "telegram"}
			assert.True(t, proto.Equal(want, f.get(approval.Id).Outcome.Resolver))
		})
	}
}

func TestRemovingAReviewerAppliesToPendingRecordsAndAddingOneDoesNot(t *testing.T) {
	for name, changed := range map[string]string{
		"from the route":  strings.Replace(routedConfig, "reviewers: ana,", "reviewers: ben,", 1),
		"with the route":  strings.Replace(routedConfig, "agents: billing", "agents: other", 1),
		"as the owner of": strings.Replace(routedConfig, "ana-phone", "new-phone", 1),
	} {
		bubble(t, func(t *testing.T, f *fixture) {
			f.configure(routedConfig)
			first, second := f.ask(agentToken("billing"), inSession("s", command("ls"))), f.ask(agentToken("billing"), inSession("s", command("ls")))
			f.configure(changed)
			assert.Empty(t, rights(t, f, connection("ana-phone"), first), name)
			assert.Empty(t, rights(t, f, connection("ben-phone"), second), name)
		})
	}
}

func TestTheFirstMatchingRouteGivesTheList(t *testing.T) {
	f := newFixture(t)
	f.configure(routedConfig)
	risky, both := f.ask(f.agent, command("git push --force")), f.ask(agentToken("billing"), command("git push --force"))
	f.ask(f.agent, command("git push"))
	assert.Equal(t, []string{risky.Id, both.Id}, f.listed(connection("ana-phone")))
	assert.Equal(t, []string{risky.Id}, f.listed(connection("ben-phone")))
	assert.Empty(t, f.listed(connection("desk")))
}

func TestOnlyAdminsSeeAnothersSourceAndTheResolversID(t *testing.T) {
	f := newFixture(t)
	phone := connection("phone")
	response, err := f.answer(phone, f.ask(f.agent, inSession("Ops ", command("ls"))), deny)
	require.NoError(t, err)
	assert.Nil(t, response.Approval.Source)
	assert.Empty(t, response.Approval.Outcome.Resolver.Id)
	assert.Equal(t, "client “client”", response.Approval.Outcome.Resolver.Name)

	full := f.get(response.Approval.Id)
	assert.Equal(t, "agent:main:ops", full.Source.SessionKey)
	assert.Equal(t, "phone", full.Outcome.Resolver.Id)
}

func TestRevokingEndsWaitsAndSubscriptions(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		approval, phone := f.ask(f.agent, command("ls")), connection("phone")
		sub, waited := f.subscribe(phone, &pb.SubscribeApprovalsRequest{}), make(chan error, 1)
		go func() {
			_, err := f.Wait(t.Context(), phone, &pb.WaitApprovalRequest{Id: approval.Id})
			waited <- err
		}()
		synctest.Wait()
		require.NoError(t, f.Ledger.Write(func(tx *ledger.Tx) error { phone.Revoke(tx); return nil }))
		requireFault(t, fault.Unauthenticated, <-waited)
		requireFault(t, fault.Unauthenticated, <-sub.ended)
	})
}
