package lifecycle

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// Each person's device has their name as its id. ben is in two groups, and has a second device and a chat account.
const team = `
reviewers:
  ana: {devices: ana}
  ben: {devices: [ben, ben-laptop], accounts: {telegram: "2"}}
  cy: {devices: cy, accounts: {telegram: "3"}}
  dee: {devices: dee}
  eve: {devices: eve}
groups: {sre: [ana, ben, eve], security: [ben, cy], oncall: [dee]}
channels: {telegram: {}}
`

const twoOfBoth = `reviewers: ["@sre", "@security"], channels: telegram, approvals: 2`

func teamRoute(route string) string { return team + "routes: [{" + route + "}]\n" }

func newTeam(t *testing.T, route string) *fixture {
	f := newFixture(t)
	f.agent.Owner = "ana"
	f.configure(teamRoute(route))
	return f
}

func allowFrom(asked *pb.Approval, sender string) *pb.ResolveApprovalRequest {
	req := &pb.ResolveApprovalRequest{Id: asked.Id, Kind: asked.Kind, Decision: allowOnce}
	if sender != "" {
		req.Sender = &pb.ChatSender{Channel: "telegram", SenderId: sender}
	}
	return req
}

// voteAs gives a device's allow, and returns the approval as it then stands.
func (f *fixture) voteAs(device string, asked *pb.Approval) *pb.Approval {
	f.t.Helper()
	response, err := f.answer(connection(device), asked, allowOnce)
	require.NoError(f.t, err)
	require.NotEqual(f.t, response.Applied, response.Voted)
	return response.Approval
}

func requireWaiting(t *testing.T, progress string, got *pb.Approval) {
	t.Helper()
	requireOutcome(t, "pending", got)
	require.Equal(t, progress, chattext.Progress(got, "en"))
}

func (f *fixture) entriesOf(id string) (types []string, details map[string]map[string]string) {
	listed, err := f.Journal.List(f.t.Context(), &pb.ListJournalRequest{Subject: id})
	require.NoError(f.t, err)
	details = map[string]map[string]string{}
	for _, entry := range listed.Entries {
		types, details[entry.Type] = append(types, entry.Type), entry.Details
	}
	return types, details
}

func TestTwoOtherPeopleAllowAndTheJournalNamesEverybody(t *testing.T) {
	f := newTeam(t, twoOfBoth)
	asked := f.ask(f.agent, command("deploy"), usingGrants, func(req *pb.RequestApprovalRequest) { req.Initiator = " @Eve" })
	assert.Equal(t, []pb.Decision{allowOnce, deny}, asked.Presentation.Decisions)
	assert.Equal(t, "2 different people, not counting ana, eve", chattext.Need(asked, "en"))

	first := allowFrom(asked, "2")
	first.Note = "after six"
	response, err := f.Resolve(channelToken("telegram"), first)
	require.NoError(t, err)
	assert.True(t, response.Voted && !response.Applied)
	requireWaiting(t, "1 of 2: ben (telegram)", response.Approval)
	requireFault(t, fault.NotAllowed, f.consume(f.agent, asked.Id, command("deploy")))

	allowed := f.voteAs("cy", asked)
	requireOutcome(t, "allowed user", allowed)
	assert.Equal(t, "ben: after six", allowed.Outcome.Note)
	assert.Equal(t, "ben (telegram), cy (page)", chattext.Resolver(f.get(asked.Id)))
	require.NoError(t, f.consume(f.agent, asked.Id, command("deploy")))

	types, details := f.entriesOf(asked.Id)
	assert.ElementsMatch(t, []string{"approval.requested", "approval.voted", "approval.voted", "approval.allowed", "approval.consumed"}, types)
	assert.Subset(t, details["approval.allowed"], map[string]string{"voters": "ben cy", "owner": "ana", "initiator": "eve", "needed": "2"})
	assert.Equal(t, []string{asked.Id}, f.history(connection("eve"), &pb.ListHistoryRequest{}), "a group's members have its history")
	assert.Equal(t, []string{asked.Id}, f.history(f.admin, &pb.ListHistoryRequest{Reviewer: "ben"}))
	assert.Empty(t, f.history(connection("dee"), &pb.ListHistoryRequest{}))
}

func TestNoneOfTheseIsASecondPerson(t *testing.T) {
	f := newTeam(t, twoOfBoth)
	adminDevice, ownedAdmin, runtimeDevice := connection("dee"), *f.admin, connection("cy")
	adminDevice.Scopes, ownedAdmin.Owner, runtimeDevice.Runtime = []string{access.ScopeAdmin}, "cy", true
	for name, c := range map[string]struct {
		caller  *access.Caller
		sender  string
		refusal pb.ErrorReason
	}{
		"the same device":               {caller: connection("ben")},
		"their other device":            {caller: connection("ben-laptop")},
		"their chat account":            {caller: channelToken("telegram"), sender: "2"},
		"their device, naming another":  {caller: connection("ben"), sender: "3"},
		"the owner":                     {caller: connection("ana"), refusal: fault.CannotAllow},
		"the initiator":                 {caller: connection("eve"), refusal: fault.CannotAllow},
		"somebody unlisted":             {caller: connection("dee"), refusal: fault.NotFound},
		"an unlisted admin":             {caller: adminDevice, refusal: fault.CannotAllow},
		"the admin token":               {caller: f.admin, refusal: fault.CannotAllow},
		"a reviewer's admin token":      {caller: &ownedAdmin, refusal: fault.CannotAllow},
		"an admin, naming a reviewer":   {caller: f.admin, sender: "3", refusal: fault.CannotAllow},
		"the runtime":                   {caller: approvalRuntime(), refusal: fault.CannotAllow},
		"the runtime on a device":       {caller: runtimeDevice, refusal: fault.CannotAllow},
		"the runtime naming a reviewer": {caller: approvalRuntime(), sender: "3", refusal: fault.CannotAllow},
		"the agent":                     {caller: f.agent, refusal: fault.NotFound},
	} {
		asked := f.ask(f.agent, command("deploy"), func(req *pb.RequestApprovalRequest) { req.Initiator = "EVE" })
		f.voteAs("ben", asked)
		_, err := f.Resolve(c.caller, allowFrom(asked, c.sender))
		assert.Equal(t, c.refusal, fault.ReasonOf(err), name)
		if c.caller.Role != access.Channel {
			_, err = f.ResolveLegacy(t.Context(), c.caller, allowFrom(asked, c.sender))
			assert.Equal(t, c.refusal, fault.ReasonOf(err), name)
		}
		requireWaiting(t, "1 of 2: ben (page)", f.get(asked.Id))
		if c.refusal != fault.NotFound {
			denial := allowFrom(asked, c.sender)
			denial.Decision = deny
			response, err := f.Resolve(c.caller, denial)
			require.NoError(t, err, name)
			requireOutcome(t, "denied user", response.Approval)
		}
	}
}

func TestOneFromEachGroupTakesTwoPeopleInAnyOrder(t *testing.T) {
	f := newTeam(t, `reviewers: ["@sre", "@security", dee], approvals: {sre: 1, security: 1}`)
	for _, other := range []string{"cy", "eve"} {
		asked := f.ask(f.agent, command("deploy"))
		f.voteAs("ben", asked)
		assert.EqualValues(t, 1, f.voteAs("ben-laptop", asked).Quorum.Counted, "ben is in both groups")
		requireOutcome(t, "allowed user", f.voteAs(other, asked))
	}
	asked := f.ask(agentToken("other"), command("deploy"))
	f.voteAs("ana", asked)
	requireWaiting(t, "1 of 2: ana (page), eve (page); still needs 1 from security", f.voteAs("eve", asked))
	_, err := f.answer(connection("dee"), asked, allowOnce)
	requireFault(t, fault.CannotAllow, err)
}

func TestIndependentAsksItOfASingleApproval(t *testing.T) {
	f := newTeam(t, `reviewers: ["@sre"], independent: true`)
	for _, requester := range []*access.Caller{f.agent, connection("ana")} {
		asked := f.ask(requester, command("deploy"))
		for _, caller := range []*access.Caller{connection("ana"), f.admin} {
			_, err := f.answer(caller, asked, allowOnce)
			requireFault(t, fault.CannotAllow, err)
		}
		requireOutcome(t, "allowed user", f.voteAs("ben", asked))
	}
}

func TestNoGrantRuleOrRuntimeListGetsAroundAQuorum(t *testing.T) {
	const rule = "rules: [{name: deploys, match: {commands: deploy}, decision: allow}]"
	f := newTeam(t, `reviewers: ["@sre"]`)
	f.configure(teamRoute(`reviewers: ["@sre"]`) + rule)
	granted, earlier := f.ask(f.agent, command("release"), usingGrants), f.ask(f.agent, command("ship"), usingGrants)
	_, err := f.answer(connection("ben"), granted, allowAlways)
	require.NoError(t, err)
	requireOutcome(t, "allowed grant", f.ask(f.agent, command("release"), usingGrants))
	byRule := f.ask(f.agent, command("deploy"), usingGrants)
	requireOutcome(t, "allowed rule", byRule)

	f.configure(teamRoute(twoOfBoth) + rule)
	requireFault(t, fault.AllowLapsed, f.consume(f.agent, byRule.Id, command("deploy")))
	for _, text := range []string{"release", "deploy"} {
		requireWaiting(t, "0 of 2", f.ask(f.agent, command(text), usingGrants))
	}
	_, err = f.answer(connection("ben"), earlier, allowAlways)
	requireFault(t, fault.NotOffered, err)
	assert.Equal(t, []pb.Decision{allowOnce, deny}, f.get(earlier.Id).Presentation.Decisions)

	listed := f.ask(approvalRuntime(), command("deploy"), func(req *pb.RequestApprovalRequest) { req.ReviewerDeviceIds = []string{"dee"} })
	_, err = f.answer(connection("dee"), listed, allowOnce)
	requireFault(t, fault.NotFound, err)
	requireWaiting(t, "1 of 2: ben (page)", f.voteAs("ben", listed))
}

func TestARequestThatTooFewCouldAllowHasNoRoute(t *testing.T) {
	f := newTeam(t, `reviewers: ["@sre"], approvals: 2`)
	requireOutcome(t, "pending", f.ask(f.agent, command("deploy")))
	response, err := f.Request(t.Context(), f.agent, request(command("deploy"), func(req *pb.RequestApprovalRequest) { req.Initiator = "ben" }))
	require.NoError(t, err)
	requireOutcome(t, "denied no-route", response.Approval)
	assert.Equal(t, tooFewPeopleAdvice, response.NextStep)
}

func TestVotersMustAgreeOnAQuestionsAnswer(t *testing.T) {
	f := newTeam(t, twoOfBoth)
	asked := f.ask(f.agent, &pb.Action{Kind: &pb.Action_Question{Question: &pb.QuestionAction{Title: "Where?", Choices: []*pb.Choice{{Label: "eu"}, {Label: "us"}}}}})
	answer := func(device, choice string) error {
		req := allowFrom(asked, "")
		req.Answer = &pb.Answer{Choices: []string{choice}}
		_, err := f.Resolve(connection(device), req)
		return err
	}
	require.NoError(t, answer("ben", "us"))
	require.NoError(t, answer("ben", "eu"), "the only voter may think again")
	requireFault(t, fault.Conflict, answer("cy", "us"))
	require.NoError(t, answer("cy", "eu"))
	assert.Equal(t, []string{"eu"}, f.get(asked.Id).Outcome.Answer.Choices)
}

func TestVotesThatShareACommitAreEachCountedOnce(t *testing.T) {
	for want, devices := range map[string][]string{"pending": {"ben", "ben-laptop"}, "allowed user": {"ben", "cy", "eve"}, "denied user": {"ben", "deny", "cy"}} {
		bubble(t, func(t *testing.T, f *fixture) {
			f.configure(teamRoute(twoOfBoth))
			asked := f.ask(f.agent, command("deploy"))
			release := f.holdWriter()
			var voters sync.WaitGroup
			for _, device := range devices {
				caller, decision := connection(device), allowOnce
				if device == "deny" {
					caller, decision = f.admin, deny
				}
				voters.Go(func() {
					_, err := f.answer(caller, asked, decision)
					assert.NoError(t, err)
				})
				synctest.Wait()
			}
			release()
			voters.Wait()
			requireOutcome(t, want, f.get(asked.Id))
			assert.Len(t, f.get(asked.Id).Quorum.Votes, 1+strings.Count(want, "allowed"))
		})
	}
}
