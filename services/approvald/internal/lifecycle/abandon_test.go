package lifecycle

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

func TestARequestEndsWhenItsRequesterStopsWaiting(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		tied := func(req *pb.RequestApprovalRequest) { req.WithdrawIfAbandoned = true }
		waitAndLeave := func(caller *access.Caller, id string, after time.Duration) {
			ctx, cancel := context.WithTimeout(t.Context(), after)
			defer cancel()
			_, _ = f.Wait(ctx, caller, &pb.WaitApprovalRequest{Id: id})
		}
		plain, unawaited, awaited := f.ask(f.agent, command("a")), f.ask(f.agent, command("b"), tied), f.ask(f.agent, command("c"), tied)

		waitAndLeave(f.agent, awaited.Id, time.Minute)
		requireOutcome(t, "cancelled run-aborted", f.get(unawaited.Id))
		time.Sleep(abandonAfter - time.Second)
		waitAndLeave(f.agent, awaited.Id, time.Minute)
		requireOutcome(t, "pending", f.get(awaited.Id))

		waitAndLeave(f.admin, awaited.Id, abandonAfter+time.Second)
		requireOutcome(t, "cancelled run-aborted", f.get(awaited.Id))
		assert.Contains(t, f.get(awaited.Id).Outcome.Note, "stopped waiting")
		requireOutcome(t, "pending", f.get(plain.Id))
	})
}

func TestAWithdrawalKeepsItsNoteSanitizedAndBounded(t *testing.T) {
	f := newFixture(t)
	id := f.ask(f.agent, command("a")).Id
	_, err := f.Cancel(f.agent, &pb.CancelApprovalRequest{Id: id, Note: strings.Repeat("a", maxNoteLength+1)})
	require.ErrorContains(t, err, "note")
	assert.Equal(t, pb.ErrorReason_ERROR_REASON_TOO_LARGE, fault.ReasonOf(err))
	_, err = f.Cancel(f.agent, &pb.CancelApprovalRequest{Id: id, Note: "done\x1b by hand"})
	require.NoError(t, err)
	assert.Equal(t, `done\u{1B} by hand`, f.get(id).Outcome.Note)
}
