package lifecycle

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

func TestAVoteEndsWithItsVotersRight(t *testing.T) {
	reconfigure := func(old, replacement string) func(*fixture) {
		return func(f *fixture) { f.configure(strings.Replace(teamRoute(twoOfBoth), old, replacement, 1)) }
	}
	for name, remove := range map[string]func(*fixture){
		"out of the group":    reconfigure("ben, eve]", "ben]"),
		"off the route":       reconfigure(`"@sre", `, ""),
		"the device given up": reconfigure("eve: {devices: eve}", "eve: {}"),
		"the device revoked": func(f *fixture) {
			require.NoError(t, f.Ledger.Write(func(tx *ledger.Tx) error { return f.EndRequester(tx, access.Requester{DeviceID: "eve"}) }))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newTeam(t, twoOfBoth)
			asked := f.ask(f.agent, command("deploy"))
			f.voteAs("eve", asked)
			remove(f)
			requireWaiting(t, "0 of 2", f.get(asked.Id))
			f.configure(teamRoute(twoOfBoth))
			requireWaiting(t, "1 of 2: cy (page)", f.voteAs("cy", asked))
			_, details := f.entriesOf(asked.Id)
			assert.Equal(t, "eve", details["approval.recounted"]["dropped"])
		})
	}
}

func TestAReloadRaisesAQuorumAndNeverLowersIt(t *testing.T) {
	f := newTeam(t, twoOfBoth)
	asked := f.ask(f.agent, command("deploy"))
	f.configure(teamRoute(`reviewers: [ana, ben, cy, eve]`))
	requireWaiting(t, "1 of 2: ben (page)", f.voteAs("ben", asked))
	_, err := f.answer(f.admin, asked, allowOnce)
	requireFault(t, fault.CannotAllow, err)

	f.configure(teamRoute(`reviewers: ["@sre", "@security"], approvals: 3`))
	requireWaiting(t, "2 of 3: ben (page), cy (page)", f.voteAs("cy", asked))
	f.configure(teamRoute(twoOfBoth))
	requireWaiting(t, "2 of 3: ben (page), cy (page)", f.get(asked.Id))

	f.configure(teamRoute(twoOfBoth + ", step_up: passkey"))
	requireWaiting(t, "0 of 3", f.get(asked.Id))
	assert.True(t, f.get(asked.Id).StepUp)
	_, err = f.answer(connection("eve"), asked, allowOnce)
	require.Error(t, err)

	f.configure(teamRoute(`reviewers: [ana, ben, cy]`))
	requireOutcome(t, "denied no-route", f.get(asked.Id))
}

func TestFollowersHearOfAVoteOnlyIfTheyAsk(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.configure(teamRoute(twoOfBoth))
		plain, updated := f.subscribe(connection("ben"), &pb.SubscribeApprovalsRequest{}), f.subscribe(connection("ben"), &pb.SubscribeApprovalsRequest{Updates: true})
		asked := f.ask(f.agent, command("deploy"), withID("a"))
		waited := make(chan *pb.Approval, 1)
		go func() {
			response, _ := f.Wait(t.Context(), f.agent, &pb.WaitApprovalRequest{Id: "a", AfterRevision: new(asked.Revision)})
			waited <- response.GetApproval()
		}()
		synctest.Wait()
		require.Empty(t, waited)
		f.voteAs("cy", asked)
		requireWaiting(t, "1 of 2: cy (page)", <-waited)
		f.voteAs("eve", asked)
		assert.Equal(t, []string{"a pending", "a allowed"}, plain.drain(), "once, although ben is in both groups")
		assert.Equal(t, []string{"a pending", "a pending", "a allowed"}, updated.drain())
	})
}

func TestEscalationAddsReviewersAcrossARestartAndAllowsNothing(t *testing.T) {
	const route = twoOfBoth + `, durable: true, escalate: [{after: 10m, reviewers: ["@oncall"]}, {after: 20m, reviewers: [zoe]}]`
	f := newTeam(t, route)
	asked := f.ask(f.agent, command("deploy"))
	assert.Equal(t, 30*time.Minute, asked.ExpireTime.AsTime().Sub(asked.CreateTime.AsTime()), "the last to be asked get the default timeout")
	f.voteAs("ben", asked)
	pass := func(d time.Duration) {
		f.advance(d)
		require.NoError(t, f.escalations.Fire())
	}
	pass(9 * time.Minute)
	assert.Empty(t, f.listed(connection("dee")))

	f.restart()
	f.configure(teamRoute(strings.Replace(route, "zoe", "yan", 1)))
	inbox := f.subscribe(connection("dee"), &pb.SubscribeApprovalsRequest{})
	pass(time.Minute)
	event := <-inbox.events
	assert.False(t, event.Quiet)
	assert.NotNil(t, event.Approval.EscalateTime)
	requireWaiting(t, "1 of 2: ben (page)", event.Approval)
	_, details := f.entriesOf(asked.Id)
	assert.Equal(t, "group:oncall", details["approval.escalated"]["reviewers"])

	f.configure(teamRoute(route))
	pass(10 * time.Minute)
	assert.Equal(t, []string{"group:sre", "group:security", "group:oncall"}, f.pending.get(asked.Id).record().Reviewers, "zoe had been taken off the route")
	requireOutcome(t, "allowed user", f.voteAs("dee", asked))
}
