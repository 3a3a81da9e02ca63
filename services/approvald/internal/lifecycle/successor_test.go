package lifecycle

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

func askingAgain(req *pb.RequestApprovalRequest) { req.Id, req.AskAgain = "r7", true }

func TestAllWhoAskAgainGetTheOneSuccessor(t *testing.T) {
	f := newFixture(t)
	last := f.ask(f.agent, command("deploy"), askingAgain)
	for _, allowedFirst := range []bool{false, true, false} {
		if allowedFirst {
			f.decide(last, allowOnce)
		}
		f.restart()
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() { f.ask(f.agent, command("deploy"), askingAgain, needingRoute) })
		}
		group.Wait()
		pending := f.listed(f.admin)
		require.Len(t, pending, 1)
		next := f.get(pending[0])
		assert.Equal(t, last.Id, next.PredecessorId)
		assert.Equal(t, next.Id, f.get(last.Id).Successor.GetId())
		assert.Equal(t, next.UrlPath, f.get(last.Id).Successor.GetUrlPath())
		assert.Error(t, f.consume(f.agent, last.Id, command("deploy")))
		last = next
	}

	f.decide(last, allowOnce)
	require.NoError(t, f.consume(f.agent, last.Id, command("deploy")))
	f.restart()
	assert.Equal(t, last.Id, f.ask(f.agent, command("deploy"), askingAgain).Id)
	requireFault(t, fault.AlreadyConsumed, f.consume(f.agent, last.Id, command("deploy")))
	assert.Empty(t, f.listed(f.admin))
}

func TestOnlyTheSameRequestThatARestartCutShortIsAskedAgain(t *testing.T) {
	f := newFixture(t)
	f.ask(f.agent, command("deploy"), askingAgain)
	f.decide(f.ask(f.agent, command("deploy"), withID("denied")), deny)
	f.restart()
	_, err := f.Request(t.Context(), f.agent, request(command("reboot"), askingAgain))
	requireFault(t, fault.AlreadyExists, err)
	_, err = f.Request(t.Context(), agentToken("other"), request(command("deploy"), askingAgain))
	requireFault(t, fault.AlreadyExists, err)
	requireOutcome(t, "denied user", f.ask(f.agent, command("deploy"), askingAgain, withID("denied")))
	assert.Empty(t, f.listed(f.admin))
}

func TestCancellingTheFirstIDWithdrawsItsSuccessor(t *testing.T) {
	f := newFixture(t)
	f.ask(f.agent, command("deploy"), askingAgain)
	f.restart()
	successor := f.ask(f.agent, command("deploy"), askingAgain)
	response, err := f.Cancel(f.agent, &pb.CancelApprovalRequest{Id: "r7"})
	require.NoError(t, err)
	assert.Equal(t, successor.Id, response.Approval.Id)
	f.restart()
	requireOutcome(t, "cancelled run-aborted", f.ask(f.agent, command("deploy"), askingAgain))
}

func TestAnAllowAlwaysThatStoredAGrantIsSpentOnce(t *testing.T) {
	f := newFixture(t)
	f.decide(f.ask(f.agent, command("deploy"), askingAgain, usingGrants), allowAlways)
	require.NoError(t, f.consume(f.agent, "r7", command("deploy")))
	requireFault(t, fault.AlreadyConsumed, f.consume(f.agent, "r7", command("deploy")))
	requireOutcome(t, "allowed grant", f.ask(f.agent, command("deploy"), usingGrants))
}
