package lifecycle

import (
	"errors"
	"strings"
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
	"github.com/approvald/approvald/services/approvald/internal/store"
)

func TestReopeningKeepsEveryRecordAndCancelsTheOlderEpoch(t *testing.T) {
	courier := &recorder{}
	f := newFixture(t, courier)
	pending := f.ask(f.agent, deployTo("prod"), withID("pending"), inRun("r"))
	denied := f.decide(f.ask(f.agent, pluginAction(&pb.PluginAction{ToolName: "pay", ArgumentsJson: `{"eur":5}`})), deny)
	allowed := f.decide(f.ask(f.agent, command("ls")), allowOnce)

	f.crash()
	reopened, err := ledger.Open(f.path, time.Now)
	require.NoError(t, err)
	stored, err := store.Approval(reopened.Reader(t.Context()), "pending")
	require.NoError(t, errors.Join(err, reopened.Close()))
	assert.Equal(t, pb.Status_STATUS_PENDING, stored.Status)
	assert.Equal(t, []string{"agent:main:ops"}, stored.Audience)

	f.restart()
	assert.True(t, proto.Equal(denied, f.get(denied.Id)))
	assert.True(t, proto.Equal(allowed, f.get(allowed.Id)))
	requireFault(t, fault.EpochEnded, f.consume(f.agent, allowed.Id, command("ls")))

	orphan := f.get("pending")
	requireOutcome(t, "cancelled gateway-restart", orphan)
	assert.True(t, proto.Equal(pending.Presentation, orphan.Presentation))
	assert.True(t, proto.Equal(pending.Source, orphan.Source))
	assert.Empty(t, f.listed(f.admin))
	assert.Contains(t, courier.told, "pending cancelled")
	assert.Equal(t, 1.0, testutil.ToFloat64(f.observer.orphans))
}

func TestStoppingCancelsWhatIsPendingAndTellsEveryone(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.ask(f.agent, command("ls"), withID("a"))
		sub := f.subscribe(f.admin, &pb.SubscribeApprovalsRequest{})
		sub.drain()
		var waited *pb.WaitApprovalResponse
		go func() { waited, _ = f.Wait(t.Context(), f.agent, &pb.WaitApprovalRequest{Id: "a"}) }()
		synctest.Wait()

		require.NoError(t, f.Stop())
		assert.Equal(t, []string{"a cancelled"}, sub.drain())
		requireFault(t, fault.ShuttingDown, <-sub.ended)
		requireOutcome(t, "cancelled gateway-restart", waited.GetApproval())
		_, err := f.Request(t.Context(), f.agent, request(command("ls")))
		requireFault(t, fault.ShuttingDown, err)
	})
}

func TestOnAFullDiskNothingIsAcknowledgedAndNothingIsLost(t *testing.T) {
	f := newFixture(t)
	limitPages := func(query string) {
		require.NoError(t, f.Ledger.Write(func(tx *ledger.Tx) error {
			_, err := ledger.One(tx, ledger.Column[int], query)
			return err
		}))
	}
	waiting := f.ask(f.agent, command("ls"))
	limitPages(`PRAGMA max_page_count = 1`)

	_, err := f.Request(t.Context(), f.agent, request(command("echo "+strings.Repeat("word ", 4000)), withID("big")))
	require.ErrorContains(t, ledger.AsFault(err), "disk is full")
	_, err = f.Resolve(f.admin, &pb.ResolveApprovalRequest{Id: waiting.Id, Kind: waiting.Kind, Decision: allowOnce, Note: strings.Repeat("界", maxNoteLength)})
	require.ErrorContains(t, ledger.AsFault(err), "disk is full")
	assert.Equal(t, []string{waiting.Id}, f.listed(f.admin))
	requireFault(t, fault.NotAllowed, f.consume(f.agent, waiting.Id, command("ls")))

	limitPages(`PRAGMA max_page_count = 100000`)
	f.decide(waiting, allowOnce)
	requireOutcome(t, "pending", f.ask(f.agent, command("pwd"), withID("big")))
}
