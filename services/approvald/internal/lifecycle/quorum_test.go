package lifecycle

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

func TestAnUnusedAllowEndsWhenItsRouteAsksForMore(t *testing.T) {
	const anyOne = `reviewers: ["@sre", "@security"]`
	for _, c := range []struct {
		was, now string
		want     pb.ErrorReason
	}{
		{anyOne, twoOfBoth, fault.AllowLapsed},
		{anyOne, anyOne + ", step_up: passkey", fault.AllowLapsed},
		{twoOfBoth, anyOne + ", approvals: 3", fault.AllowLapsed},
		{twoOfBoth, "approvals: {sre: 1, oncall: 1}", fault.AllowLapsed},
		{twoOfBoth, twoOfBoth, 0},
		{twoOfBoth, anyOne + ", independent: true", 0},
	} {
		f := newTeam(t, c.was+", durable: true")
		asked := f.ask(f.agent, command("deploy"))
		if f.voteAs("ben", asked).Outcome == nil {
			f.voteAs("cy", asked)
		}
		f.restart()
		f.configure(teamRoute(c.now))
		assert.Equal(t, c.want, fault.ReasonOf(f.consume(f.agent, asked.Id, command("deploy"))), c)
	}
}

func TestHidingACommandShedsNeitherAPasskeyNorAGroup(t *testing.T) {
	const hidden, twoOfSRE = `$(echo kubectl) apply`, `reviewers: ["@sre"], approvals: 2`
	f := newTeam(t, twoOfBoth)
	routes := func(kubectl, rest string) {
		f.configure(teamRoute("match: {commands: [kubectl apply]}, " + kubectl + "}, {" + rest))
	}
	routes(`reviewers: [cy], step_up: passkey`, twoOfSRE)
	assert.False(t, f.ask(f.agent, command("make")).StepUp)
	assert.True(t, f.ask(f.agent, command(hidden)).StepUp)

	routes(twoOfSRE, `reviewers: [cy], step_up: passkey`)
	assert.False(t, f.ask(f.agent, command("kubectl apply")).StepUp)
	assert.True(t, f.ask(f.agent, command(hidden)).StepUp)

	routes(`approvals: {sre: 1, security: 1}`, twoOfSRE)
	assert.Len(t, f.ask(f.agent, command(hidden)).Quorum.Groups, 2)
}

func TestOneFromAGroupIsSomebodyElseUnlessTheRouteSaysOtherwise(t *testing.T) {
	for route, want := range map[string]pb.ErrorReason{"approvals: {sre: 1}": fault.CannotAllow, "approvals: {sre: 1}, independent: false": 0} {
		f := newTeam(t, route)
		_, err := f.answer(connection("ana"), f.ask(f.agent, command("deploy")), allowOnce)
		assert.Equal(t, want, fault.ReasonOf(err), route)
	}
}

func TestAShortNameAndAnAddressLikeItAreOnePersonUntilTheFileTellsThemApart(t *testing.T) {
	const people = `
reviewers: {ben: {devices: ben}, ana@example.com: {devices: ana-sso}, ben@example.com: {devices: ben-sso}}
routes: [{reviewers: [ana@example.com, ben, ben@example.com, cy, dee], approvals: 3}]`
	f := newTeam(t, twoOfBoth)
	f.configure(people)
	asked := f.ask(f.agent, command("deploy"))
	f.voteAs("ben", asked)
	for _, device := range []string{"ana-sso", "ben-sso"} {
		_, err := f.answer(connection(device), asked, allowOnce)
		requireFault(t, fault.CannotAllow, err)
		assert.ErrorContains(t, err, "may be you")
	}
	f.configure(strings.Replace(people, "{devices: ben}", "{devices: ben, email: b@example.org}", 1))
	requireWaiting(t, "2 of 3: ben (page), ben@example.com (page)", f.voteAs("ben-sso", asked))
}

func TestAnInitiatorIsStillExcludedOnceTheirAddressGetsAName(t *testing.T) {
	f := newTeam(t, `reviewers: ["@sre", "@security"], approvals: 2`)
	asked := f.ask(f.agent, command("deploy"), func(req *pb.RequestApprovalRequest) { req.Initiator = "e.smith@example.com" })
	require.Equal(t, "1 of 2: eve (page)", chattext.Progress(f.voteAs("eve", asked), "en"))
	f.configure(strings.Replace(teamRoute(twoOfBoth), "{devices: eve}", "{devices: eve, email: e.smith@example.com}", 1))
	requireWaiting(t, "0 of 2", f.get(asked.Id))
	_, err := f.answer(connection("eve"), asked, allowOnce)
	assert.ErrorContains(t, err, "your own")
}
