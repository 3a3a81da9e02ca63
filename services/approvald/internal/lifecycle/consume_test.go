package lifecycle

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

func deployTo(target string, extra ...string) *pb.Action {
	return inSession("ops", execAction(&pb.ExecAction{Argv: append([]string{"./deploy.sh"}, extra...), Cwd: "/srv", Env: map[string]string{"TARGET": target}}))
}

func TestAllowOnceIsConsumedOnceAndKeepsItsAuditState(t *testing.T) {
	f := newFixture(t)
	allowed := f.decide(f.ask(f.agent, deployTo("staging")), allowOnce)
	f.advance(time.Second)
	var (
		group     sync.WaitGroup
		successes atomic.Int32
	)
	for range 20 {
		group.Go(func() {
			if err := f.consume(f.agent, allowed.Id, deployTo("staging")); err == nil {
				successes.Add(1)
			} else {
				assert.Equal(t, fault.AlreadyConsumed, fault.ReasonOf(err))
			}
		})
	}
	group.Wait()
	assert.EqualValues(t, 1, successes.Load())

	f.restart()
	requireFault(t, fault.AlreadyConsumed, f.consume(f.agent, allowed.Id, deployTo("staging")))
	after := f.get(allowed.Id)
	assert.Equal(t, time.Second, after.Outcome.ConsumeTime.AsTime().Sub(after.Outcome.ResolveTime.AsTime()))
	after.Outcome.ConsumeTime = nil
	assert.True(t, proto.Equal(allowed, after))
}

func TestOnlyTheRequesterConsumesAndOnlyWhatWasApproved(t *testing.T) {
	f := newFixture(t)
	id := f.decide(f.ask(f.agent, deployTo("staging")), allowOnce).Id
	changed := func(edit func(*pb.ExecAction)) *pb.Action {
		action := deployTo("staging")
		edit(action.GetExec())
		return action
	}
	for _, other := range []*pb.Action{
		deployTo("prod"), deployTo("staging", "--force"), inSession("other", deployTo("staging")), pluginAction(&pb.PluginAction{}),
		changed(func(e *pb.ExecAction) { e.Cwd = "/" }),
		changed(func(e *pb.ExecAction) { e.Env["MORE"] = "" }),
		changed(func(e *pb.ExecAction) { e.Env = nil }),
		changed(func(e *pb.ExecAction) { e.Command = "ls" }),
	} {
		requireFault(t, fault.BindingMismatch, f.consume(f.agent, id, other))
	}
	requireFault(t, fault.NotFound, f.consume(agentToken("other"), id, deployTo("staging")))
	requireFault(t, fault.NotFound, f.consume(f.admin, id, deployTo("staging")))
	assert.NoError(t, f.consume(f.agent, id, deployTo("staging")), "the refusals spent nothing")
}

func TestMaskingDoesNotLoosenTheBinding(t *testing.T) {
	f := newFixture(t)
	call := func(arguments string) *pb.Action {
		return pluginAction(&pb.PluginAction{ToolName: "login", ArgumentsJson: arguments})
	}
	for _, pair := range [][2]*pb.Action{
		{command("deploy --token aaaaaaaaaaaa"), command("deploy --token bbbbbbbbbbbb")},
		{call(`{"password":"aaaaaaaa"}`), call(`{"password":"bbbbbbbb"}`)},
		{pluginAction(&pb.PluginAction{Detail: "10 EUR"}), pluginAction(&pb.PluginAction{Detail: "99 EUR"})},
	} {
		id := f.decide(f.ask(f.agent, pair[0]), allowOnce).Id
		requireFault(t, fault.BindingMismatch, f.consume(f.agent, id, pair[1]))
		assert.NoError(t, f.consume(f.agent, id, pair[0]))
	}
}

func TestAnAllowLastsUntilItsDeadlineOrFiveMinutes(t *testing.T) {
	for timeout, window := range map[time.Duration]time.Duration{time.Minute: approval.UseWindow, time.Hour: time.Hour} {
		f := newFixture(t)
		early := f.decide(f.ask(f.agent, command("ls"), withTimeout(timeout)), allowOnce)
		late := f.decide(f.ask(f.agent, command("ls"), withTimeout(timeout)), allowOnce)
		f.advance(window - time.Millisecond)
		assert.NoError(t, f.consume(f.agent, early.Id, command("ls")))
		f.advance(time.Millisecond)
		requireFault(t, fault.AllowLapsed, f.consume(f.agent, late.Id, command("ls")))
	}
}

func TestAClockSetBackDoesNotProlongAnAllow(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		allowed := f.decide(f.ask(f.agent, command("ls"), withTimeout(time.Minute)), allowOnce)
		f.advance(-time.Hour)
		time.Sleep(approval.UseWindow + time.Minute)
		requireFault(t, fault.AllowLapsed, f.consume(f.agent, allowed.Id, command("ls")))
	})
}

func TestAnAbortedRunStaysCancelled(t *testing.T) {
	f := newFixture(t)
	waiting := f.ask(f.agent, command("./migrate.sh"), inRun("r1"))
	unused := f.decide(f.ask(f.agent, command("ls"), inRun("r1")), allowOnce)
	otherRun, otherAgent := f.ask(f.agent, command("ls"), inRun("r2")), f.ask(agentToken("other"), command("ls"), inRun("r1"))

	cancelled, err := f.CancelRun(f.agent, &pb.CancelRunRequest{RunId: "r1"})
	require.NoError(t, err)
	assert.Equal(t, []string{waiting.Id}, cancelled.CancelledIds)
	late, err := f.answer(f.admin, waiting, allowOnce)
	require.NoError(t, err)
	requireOutcome(t, "cancelled run-aborted", late.Approval)
	requireFault(t, fault.NotAllowed, f.consume(f.agent, waiting.Id, command("./migrate.sh")))
	requireFault(t, fault.AllowLapsed, f.consume(f.agent, unused.Id, command("ls")))
	assert.Equal(t, []string{otherRun.Id, otherAgent.Id}, f.listed(f.admin))

	cancelled, err = f.CancelRun(f.admin, &pb.CancelRunRequest{RunId: "r1"})
	require.NoError(t, err)
	assert.Equal(t, []string{otherAgent.Id}, cancelled.CancelledIds)
}

func TestCancelIsForTheRequesterAndAdmins(t *testing.T) {
	f := newFixture(t)
	cancel := func(caller *access.Caller, id string) (applied bool, _ error) {
		response, err := f.Cancel(caller, &pb.CancelApprovalRequest{Id: id})
		return response.GetApplied(), err
	}
	for _, entitled := range []*access.Caller{f.agent, f.admin} {
		id := f.ask(f.agent, command("ls")).Id
		_, err := cancel(agentToken("other"), id)
		requireFault(t, fault.NotFound, err)
		_, err = cancel(connection("phone"), id)
		requireFault(t, fault.Forbidden, err)
		for _, want := range []bool{true, false} {
			applied, err := cancel(entitled, id)
			require.NoError(t, err)
			assert.Equal(t, want, applied)
		}
	}
	allowed := f.decide(f.ask(f.agent, command("ls")), allowOnce)
	_, err := cancel(f.agent, allowed.Id)
	require.NoError(t, err)
	requireOutcome(t, "allowed user", f.get(allowed.Id))
	requireFault(t, fault.AllowLapsed, f.consume(f.agent, allowed.Id, command("ls")))
}

func TestAWithdrawalBlocksAConsumeInTheSameCommit(t *testing.T) {
	for _, wholeRun := range []bool{false, true} {
		bubble(t, func(t *testing.T, f *fixture) {
			id := f.decide(f.ask(f.agent, command("ls"), inRun("r1")), allowOnce).Id
			release := f.holdWriter()
			var cancelErr, consumeErr error
			go func() {
				if wholeRun {
					_, cancelErr = f.CancelRun(f.admin, &pb.CancelRunRequest{RunId: "r1"})
				} else {
					_, cancelErr = f.Cancel(f.admin, &pb.CancelApprovalRequest{Id: id})
				}
			}()
			synctest.Wait()
			go func() { consumeErr = f.consume(f.agent, id, command("ls")) }()
			synctest.Wait()
			release()
			synctest.Wait()
			require.NoError(t, cancelErr)
			requireFault(t, fault.AllowLapsed, consumeErr)
		})
	}
}
