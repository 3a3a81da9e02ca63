package lifecycle

import (
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

func TestOfManyRacingResolversExactlyOneWins(t *testing.T) {
	f := newFixture(t)
	for range 10 {
		approval := f.ask(f.agent, command("make deploy"), usingGrants)
		responses := make([]*pb.ResolveApprovalResponse, 32)
		var group sync.WaitGroup
		for i := range responses {
			group.Go(func() {
				var err error
				responses[i], err = f.answer(f.admin, approval, []pb.Decision{allowOnce, deny}[i%2])
				assert.NoError(t, err)
			})
		}
		group.Wait()
		winners, recorded := 0, f.get(approval.Id)
		for i, response := range responses {
			assert.True(t, proto.Equal(recorded, response.Approval), "everyone is told the same")
			if response.Applied {
				winners++
				assert.Equal(t, []pb.Decision{allowOnce, deny}[i%2], recorded.Outcome.Decision)
			}
		}
		require.Equal(t, 1, winners)
	}
}

func TestARetrySucceedsAndARivalGetsTheWinner(t *testing.T) {
	f := newFixture(t)
	f.configure("reviewers: {Ana: {devices: phone}}")
	approval := f.ask(f.agent, command("DELETE FROM rides"))
	won, err := f.Resolve(connection("phone"), &pb.ResolveApprovalRequest{Id: approval.Id, Kind: approval.Kind, Decision: deny, Note: "use an upsert\n谢谢"})
	require.NoError(t, err)
	assert.True(t, won.Applied)
	f.advance(time.Second)
	for _, decision := range []pb.Decision{deny, allowOnce, 0} {
		late, err := f.answer(connection("laptop"), approval, decision)
		require.NoError(t, err)
		assert.False(t, late.Applied)
		assert.True(t, proto.Equal(won.Approval, late.Approval))
	}
	outcome := f.get(approval.Id).Outcome
	assert.Equal(t, "use an upsert\n谢谢", outcome.Note)
	assert.True(t, proto.Equal(&pb.Resolver{Kind: pb.ResolverKind_RESOLVER_KIND_DEVICE, Id: "phone", Name: "ana", Surface: "page"}, outcome.Resolver))
	for outcome, count := range map[string]float64{"winner": 1, "idempotent": 1, "conflict": 2} {
		assert.Equal(t, count, testutil.ToFloat64(f.observer.verdicts.WithLabelValues(outcome)), outcome)
	}
}

func TestParallelRequestsOfOneRunAreAnsweredSeparately(t *testing.T) {
	f := newFixture(t)
	a, b, c := f.ask(f.agent, command("rm a.tmp"), inRun("r")), f.ask(f.agent, command("rm b.tmp"), inRun("r")), f.ask(f.agent, command("rm c.tmp"), inRun("r"))
	f.decide(c, deny)
	f.decide(a, allowOnce)
	requireFault(t, fault.BindingMismatch, f.consume(f.agent, a.Id, command("rm b.tmp")))
	assert.NoError(t, f.consume(f.agent, a.Id, command("rm a.tmp")))
	requireFault(t, fault.NotAllowed, f.consume(f.agent, b.Id, command("rm b.tmp")))
	requireFault(t, fault.NotAllowed, f.consume(f.agent, c.Id, command("rm c.tmp")))
	assert.Equal(t, []string{b.Id}, f.listed(f.admin))
}

func TestAMalformedVerdictDeniesUnlessItIsLegacy(t *testing.T) {
	f := newFixture(t)
	exec := pb.Kind_KIND_EXEC
	fromNewerClient := &pb.ResolveApprovalRequest{Kind: exec, Decision: allowOnce}
	fromNewerClient.ProtoReflect().SetUnknown([]byte{0xf8, 0x07, 1})
	for _, req := range []*pb.ResolveApprovalRequest{
		{Decision: allowOnce}, {Kind: pb.Kind_KIND_PLUGIN, Decision: allowOnce}, {Kind: exec}, {Kind: exec, Decision: 99},
		{Kind: exec, Decision: allowAlways}, {Kind: exec, Decision: allowOnce, Grant: &pb.GrantTerms{}}, fromNewerClient,
	} {
		req.Id = f.ask(f.agent, command("ls")).Id
		_, err := f.Resolve(agentToken("stranger"), req)
		requireFault(t, fault.NotFound, err)
		requireOutcome(t, "pending", f.get(req.Id))

		response, err := f.Resolve(f.admin, req)
		require.NoError(t, err)
		assert.True(t, response.Applied)
		requireOutcome(t, "denied malformed-verdict", response.Approval)
	}

	id := f.ask(f.agent, command("ls")).Id
	for reason, req := range map[pb.ErrorReason]*pb.ResolveApprovalRequest{
		fault.InvalidRequest: {Id: id, Kind: exec},
		fault.NotOffered:     {Id: id, Kind: exec, Decision: allowAlways},
		fault.NotFound:       {Id: id, Kind: pb.Kind_KIND_PLUGIN, Decision: deny},
		fault.TooLarge:       {Id: id, Kind: exec, Decision: deny, Note: strings.Repeat("é", maxNoteLength+1)},
	} {
		_, err := f.ResolveLegacy(t.Context(), f.admin, req)
		requireFault(t, reason, err)
	}
	requireOutcome(t, "pending", f.get(id))
}

func TestAtTheDeadlineNothingCanAllow(t *testing.T) {
	// In a bubble no timer fires, so each of these has to apply the deadline by itself.
	bubble(t, func(t *testing.T, f *fixture) {
		overdue := func() *pb.Approval {
			approval := f.ask(f.agent, command("ls"), withTimeout(5*time.Second))
			synctest.Wait()
			f.advance(5 * time.Second)
			return approval
		}
		justInTime := f.ask(f.agent, command("ls"), withTimeout(5*time.Second))
		f.advance(5*time.Second - time.Millisecond)
		f.decide(justInTime, allowOnce)

		late, err := f.answer(f.admin, overdue(), allowOnce)
		require.NoError(t, err)
		assert.False(t, late.Applied)
		requireOutcome(t, "expired timeout", late.Approval)

		requireOutcome(t, "expired timeout", f.get(overdue().Id))
		waited, err := f.Wait(t.Context(), f.agent, &pb.WaitApprovalRequest{Id: overdue().Id})
		require.NoError(t, err)
		requireOutcome(t, "expired timeout", waited.Approval)
		assert.ErrorContains(t, f.consume(f.agent, overdue().Id, command("ls")), "expired")
		overdue()
		assert.Empty(t, f.listed(f.admin))
		last := overdue().Id
		assert.Equal(t, last, f.history(f.admin, &pb.ListHistoryRequest{})[0])
	})
}

func TestTheRowsDeadlineHoldsEvenIfMemoryIsWrong(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		approval := f.ask(f.agent, command("ls"), withTimeout(time.Second))
		synctest.Wait()
		wrong := *f.pending.get(approval.Id).record()
		wrong.Deadline = math.MaxInt64
		f.pending.replace(&wrong)
		f.advance(time.Second)
		late, err := f.answer(f.admin, approval, allowOnce)
		require.NoError(t, err)
		assert.False(t, late.Applied)
		assert.NotEqual(t, pb.Status_STATUS_ALLOWED, late.Approval.Status)
	})
}

func TestAnUnansweredRequestExpiresByItselfHoweverTheClockIsSet(t *testing.T) {
	for name, c := range map[string]struct{ jump, wait time.Duration }{
		"running true": {5 * time.Second, time.Second},
		"set forward":  {24 * time.Hour, time.Second},
		"set back":     {-24 * time.Hour, 6 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, f *fixture) {
				sub := f.subscribe(f.admin, &pb.SubscribeApprovalsRequest{})
				f.ask(f.agent, command("ls"), withID("a"), withTimeout(5*time.Second))
				assert.Equal(t, []string{"a pending"}, sub.drain())
				f.advance(c.jump)
				time.Sleep(c.wait)
				assert.Equal(t, []string{"a expired"}, sub.drain())
			})
		})
	}
}

func TestARevocationBeforeTheVerdictBlocksItEvenInTheSameCommit(t *testing.T) {
	for _, revokeFirst := range []bool{true, false} {
		bubble(t, func(t *testing.T, f *fixture) {
			approval, phone := f.ask(f.agent, command("ls")), connection("phone")
			var (
				response *pb.ResolveApprovalResponse
				err      error
			)
			steps := []func(){
				func() { response, err = f.answer(phone, approval, allowOnce) },
				func() { assert.NoError(t, f.Ledger.Write(func(tx *ledger.Tx) error { phone.Revoke(tx); return nil })) },
			}
			if revokeFirst {
				slices.Reverse(steps)
			}
			release := f.holdWriter()
			for _, step := range steps {
				go step()
				synctest.Wait()
			}
			release()
			synctest.Wait()
			if revokeFirst {
				requireFault(t, fault.Unauthenticated, err)
				assert.Nil(t, response)
				requireOutcome(t, "pending", f.get(approval.Id))
			} else {
				require.NoError(t, err)
				requireOutcome(t, "allowed user", f.get(approval.Id))
			}
		})
	}
}

func TestAPrefixFindsOnePendingApprovalAndKeepsMeaningIt(t *testing.T) {
	f := newFixture(t)
	resolve := func(id string) (*pb.ResolveApprovalResponse, error) {
		return f.ResolveLegacy(t.Context(), f.admin, &pb.ResolveApprovalRequest{Id: id, Kind: pb.Kind_KIND_EXEC, Decision: allowOnce})
	}
	f.ask(f.agent, command("ls"), withID("job-1"))
	f.ask(f.agent, command("ls"), withID("job-2"))
	_, err := resolve("job")
	requireFault(t, fault.AmbiguousID, err)
	_, err = f.Get(t.Context(), f.admin, &pb.GetApprovalRequest{Id: "job", MatchPrefix: true})
	requireFault(t, fault.AmbiguousID, err)
	assert.Len(t, f.listed(f.admin), 2)

	first, err := resolve(" JOB-1 ")
	require.NoError(t, err)
	assert.True(t, first.Applied)
	f.ask(f.agent, command("reboot"), withID("job-10"))
	for _, repeat := range []string{"job-1", "JOB-1"} {
		again, err := resolve(repeat)
		require.NoError(t, err)
		assert.Equal(t, "job-1", again.Approval.Id)
	}
	requireOutcome(t, "pending", f.get("job-10"))
}
