package lifecycle

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

func TestHistoryPagesNewestFirstAndFilters(t *testing.T) {
	f := newFixture(t)
	start := time.UnixMilli(f.clock.Load())
	f.decide(f.ask(f.agent, command("ls"), withID("a")), allowOnce)
	f.decide(f.ask(agentToken("blog"), command("ls"), withID("b")), deny)
	f.advance(time.Minute)
	f.decide(f.ask(connection("desk"), pluginAction(&pb.PluginAction{}), withID("c")), deny)
	f.decide(f.ask(connection("other"), command("ls"), withID("d")), deny)
	f.ask(f.agent, command("ls"), withID("pending"))

	for want, req := range map[string]*pb.ListHistoryRequest{
		"dcba": {}, "c": {Kind: pb.Kind_KIND_PLUGIN}, "a": {Status: pb.Status_STATUS_ALLOWED}, "b": {AgentId: "blog"},
		"db": {Kind: pb.Kind_KIND_EXEC, Status: pb.Status_STATUS_DENIED}, "": {AgentId: "blog", Status: pb.Status_STATUS_ALLOWED},
		"dc": {Since: timestamppb.New(start.Add(time.Minute))}, "ba": {Until: timestamppb.New(start.Add(time.Minute))},
	} {
		req.PageSize = 1
		assert.Equal(t, want, strings.Join(f.history(f.admin, req), ""))
		assert.Equal(t, strings.ReplaceAll(want, "d", ""), strings.Join(f.history(connection("desk"), req), ""))
	}

	first, err := f.History(t.Context(), f.admin, &pb.ListHistoryRequest{PageSize: 2})
	require.NoError(t, err)
	f.decide(f.get("pending"), deny)
	assert.Equal(t, []string{"b", "a"}, f.history(f.admin, &pb.ListHistoryRequest{PageToken: first.NextPageToken}), "a later arrival shifts nothing")

	for _, bad := range []*pb.ListHistoryRequest{{PageToken: "not a cursor"}, {PageToken: "YWJj"}, {PageSize: 1000 + 1}, {Kind: 9}} {
		_, err := f.History(t.Context(), f.admin, bad)
		requireFault(t, fault.InvalidRequest, err)
	}
}

func TestPruningTakesOnlySettledRecordsBeforeTheCutoff(t *testing.T) {
	f := newFixture(t)
	f.ask(f.agent, command("ls"), withID("pending"), withTimeout(time.Hour))
	for range 3 {
		f.decide(f.ask(f.agent, command("ls")), deny)
	}
	f.advance(time.Minute)
	f.decide(f.ask(f.agent, command("ls"), withID("recent")), deny)
	for _, want := range []int64{2, 1, 0} {
		require.NoError(t, f.Ledger.Write(func(tx *ledger.Tx) error {
			deleted, err := store.PruneApprovals(tx, tx.Now, 2)
			assert.Equal(t, want, deleted)
			return err
		}))
	}
	assert.Equal(t, []string{"recent"}, f.history(f.admin, &pb.ListHistoryRequest{}))
	requireOutcome(t, "pending", f.get("pending"))
	viewers, err := ledger.All(f.Ledger.Reader(t.Context()), ledger.Column[string], `SELECT approval_id FROM operator_approval_viewers`)
	require.NoError(t, err)
	assert.Equal(t, []string{"recent"}, viewers)
}
