package approvals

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
		"dcba": {}, "c": {Kind: pb.Kind_KIND_PLUGIN}, "a": {Status: statusAllowed}, "b": {AgentId: "blog"},
		"db": {Kind: pb.Kind_KIND_EXEC, Status: statusDenied}, "": {AgentId: "blog", Status: statusAllowed},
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

	for _, bad := range []*pb.ListHistoryRequest{{PageToken: "not a cursor"}, {PageToken: "YWJj"}, {PageSize: maxPageSize + 1}, {Kind: 9}} {
		_, err := f.History(t.Context(), f.admin, bad)
		requireFault(t, fault.InvalidRequest, err)
	}
}

func TestQueriesThatMustStayQuickUseAnIndexAndSortNothing(t *testing.T) {
	f := newFixture(t)
	for query, arguments := range map[string]int{
		allPositions: 4, outcomePositions: 6, agentPositions: 7, viewerPositions: 5, recentWithPrefix: 2, settleApproval: 12,
	} {
		plan, err := ledger.All(f.Ledger.Reader(t.Context()), func(row ledger.Row) (step string, err error) {
			err = row.Scan(new(int), new(int), new(int), &step)
			return step, err
		}, "EXPLAIN QUERY PLAN "+query, make([]any, arguments)...)
		require.NoError(t, err)
		require.NotEmpty(t, plan)
		for _, step := range plan {
			assert.True(t, strings.HasPrefix(step, "SEARCH"), step)
			if strings.HasSuffix(query, positionRange) {
				assert.Equal(t, strings.Count(query, " = ?"), strings.Count(step, "=? AND"), "every filter is part of the seek: %s", step)
			}
		}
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
			deleted, err := Prune(tx, tx.Now, 2)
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
