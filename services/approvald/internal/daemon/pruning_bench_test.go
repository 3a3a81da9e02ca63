package daemon

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// BenchmarkWritesWhilePruning times one writer's requests on a ledger of 1,000,000 records, before and while
// a day's worth of them is pruned.
func BenchmarkWritesWhilePruning(b *testing.B) {
	dir, err := os.MkdirTemp("", "state") // b.TempDir can make the socket's path too long.
	require.NoError(b, err)
	defer os.RemoveAll(dir)
	state := settings.State(dir)
	require.NoError(b, os.WriteFile(state.DefaultConfig(), []byte("routes: [{reviewers: common}]"), 0o600))
	ask := func(agent *sdk.Client) {
		_, err := agent.Approvals().RequestApproval(b.Context(), &pb.RequestApprovalRequest{
			Action: sdk.Command("/srv/shop", "make", "deploy"), Timeout: durationpb.New(time.Hour), Delivery: &pb.DeliveryOptions{WaiveRoute: true},
		})
		require.NoError(b, err)
	}
	serveAhead := func(offset time.Duration) (*Daemon, *sdk.Client) {
		d, err := tryStart(Options{State: state, Now: func() time.Time { return time.Now().Add(offset) }})
		require.NoError(b, err)
		token, err := settings.ReadSecret(state.TokenFile("agent"))
		require.NoError(b, err)
		agent, err := sdk.Dial(sdk.Config{Addr: "unix:" + state.DefaultSocket(), Token: token})
		require.NoError(b, err)
		return d, agent
	}
	d, agent := serveAhead(0)
	ask(agent)
	require.NoError(b, errors.Join(agent.Close(), d.Close()))
	copyRecord(b, state, 1_000_000)

	d, agent = serveAhead(48 * time.Hour)
	defer func() { require.NoError(b, errors.Join(agent.Close(), d.Close())) }()
	report := func(phase string, during context.Context) {
		var times []time.Duration
		for ; during.Err() == nil; time.Sleep(time.Millisecond) {
			start := time.Now()
			ask(agent)
			times = append(times, time.Since(start))
		}
		b.ReportMetric(quantile(times, 0.5), phase+"-p50-ms")
		b.ReportMetric(quantile(times, 0.99), phase+"-p99-ms")
		b.ReportMetric(quantile(times, 1), phase+"-max-ms")
	}
	quiet, cancel := context.WithTimeout(b.Context(), 3*time.Second)
	defer cancel()
	report("quiet", quiet)

	pruning, finished := context.WithCancelCause(b.Context())
	start := time.Now()
	go func() { finished(d.prune()) }()
	report("pruning", pruning)
	require.ErrorIs(b, context.Cause(pruning), context.Canceled)
	b.ReportMetric(time.Since(start).Seconds(), "pruning-s")
	b.ReportMetric(0, "ns/op")
}

// copyRecord spreads copies of the ledger's one settled record over the last 29 days.
func copyRecord(b *testing.B, state settings.State, count int) {
	db, err := sql.Open("sqlite3", state.Ledger()+"?_synchronous=OFF&_cache_size=-1000000")
	require.NoError(b, err)
	_, err = db.Exec(fmt.Sprintf(`
		CREATE TEMP TABLE copies AS WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < %[1]d)
			SELECT record.* FROM numbers, (SELECT * FROM operator_approvals LIMIT 1) AS record;
		UPDATE copies SET created_at_ms = created_at_ms - (%[1]d + 1 - rowid) * (29 * 86400000 / %[1]d);
		UPDATE copies SET approval_id = printf('%%08x', (rowid - 1) * 2654435761 & 0xffffffff), resolution_ref = substr(hex(randomblob(22)), 1, 43),
			expires_at_ms = created_at_ms + 3600000, deadline_ms = created_at_ms + 3600000,
			updated_at_ms = created_at_ms + 1, resolved_at_ms = created_at_ms + 1;
		UPDATE copies SET search_seq = -1; -- as if indexed, so that no indexing runs beside what is timed
		INSERT INTO operator_approvals SELECT * FROM copies;
		INSERT OR IGNORE INTO operator_approval_viewers SELECT reviewers_json ->> 0, resolved_at_ms, approval_id FROM operator_approvals`,
		count))
	require.NoError(b, errors.Join(err, db.Close()))
}

func quantile(times []time.Duration, q float64) float64 {
	slices.Sort(times)
	return times[int(q*float64(len(times)-1))].Seconds() * 1000
}
