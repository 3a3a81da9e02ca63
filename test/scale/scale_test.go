package scale_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	_ "github.com/mattn/go-sqlite3"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

const (
	samples = 500
	// The rare reviewer may see this many settled records, spread over the whole ledger, whatever its size.
	rareRecords = 60
	// One socket in this many is an admin's, and is sent every event. The others may see none of them.
	socketsPerAdmin = 100
)

// installation is approvald and an edge as processes, with a ledger and sockets of some size.
type installation struct {
	*teststack.Stack
	settled     int
	edge        *teststack.Edge
	admin, rare *gatewaytest.Client
	watchers    int
	told        sync.WaitGroup
	pending     []string
}

func install(b *testing.B, settled, pending, sockets int) *installation {
	rareDevice := gatewaytest.NewDevice()
	in := &installation{settled: settled, Stack: teststack.New(b, teststack.Options{
		Env:    []string{"APPROVALD_LOG_LEVEL=warn"},
		Config: fmt.Sprintf("reviewers: {rare: {devices: %q}}\nroutes: [{reviewers: common}]\nlimits: {pending_per_requester: 20000}", rareDevice.ID),
	})}
	in.fill(b)
	agent := in.Client("agent").Approvals()
	in.pending = make([]string, pending+samples)
	inParallel(b, len(in.pending), func(i int) error {
		response, err := agent.RequestApproval(b.Context(), restartRequest(i))
		in.pending[i] = response.GetApproval().GetId()
		return err
	})

	in.edge = in.StartEdge()
	auth := map[string]string{"token": in.Token("gateway")}
	in.watchers = sockets / socketsPerAdmin
	inParallel(b, sockets, func(i int) error {
		options := gatewaytest.Options{Device: gatewaytest.NewDevice(), Scopes: gatewaytest.Scopes("approvals"), Caps: []string{"approvals"}, Auth: auth}
		options.OnEvent = func(_ *gatewaytest.Conn, event gatewaytest.Event) {
			if event.Name == "exec.approval.resolved" {
				in.told.Done()
			}
		}
		if i < in.watchers {
			options.Device, options.Scopes = nil, gatewaytest.Scopes("admin")
		}
		conn, err := gatewaytest.Connect(b.Context(), in.edge.SocketURL(), options)
		if err == nil {
			b.Cleanup(conn.Close)
		}
		return err
	})
	in.admin = in.edge.Operator("admin")
	in.rare = in.edge.Connect(gatewaytest.Options{Device: rareDevice, Scopes: gatewaytest.Scopes("approvals")})
	return in
}

func restartRequest(i int) *pb.RequestApprovalRequest {
	exec := &pb.ExecAction{Command: fmt.Sprint("kubectl -n shop rollout restart deploy/web-", i), Cwd: "/srv/shop"}
	return &pb.RequestApprovalRequest{
		Action: &pb.Action{Kind: &pb.Action_Exec{Exec: exec}, SessionKey: "ops"}, Timeout: durationpb.New(time.Hour), Delivery: &pb.DeliveryOptions{WaiveRoute: true},
	}
}

func inParallel(b *testing.B, count int, do func(i int) error) {
	var group errgroup.Group
	group.SetLimit(32)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	require.NoError(b, group.Wait())
}

// settledID scatters the ids of the copies, as real ones are scattered over the index.
func settledID(n int) string { return fmt.Sprintf("%08x", uint32(n*2654435761)) }

// fill has approvald settle one record, and copies it by SQL over the last 29 days.
func (in *installation) fill(b *testing.B) {
	_, err := in.Client("agent").Approvals().RequestApproval(b.Context(), restartRequest(0))
	require.NoError(b, err)
	in.Stop()
	db, err := sql.Open("sqlite3", in.State.Ledger()+"?_synchronous=OFF&_cache_size=-1000000")
	require.NoError(b, err)
	_, err = db.Exec(fmt.Sprintf(`
		CREATE TEMP TABLE copies AS WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < %[1]d)
			SELECT record.* FROM numbers, (SELECT * FROM operator_approvals LIMIT 1) AS record;
		UPDATE copies SET created_at_ms = created_at_ms - (%[1]d + 1 - rowid) * (29 * 86400000 / %[1]d);
		UPDATE copies SET approval_id = printf('%%08x', (rowid - 1) * 2654435761 & 0xffffffff), resolution_ref = substr(hex(randomblob(22)), 1, 43),
			reviewers_json = iif((rowid - 1) %% (%[1]d / %[2]d) = 0, '["reviewer:rare"]', reviewers_json),
			expires_at_ms = created_at_ms + 3600000, deadline_ms = created_at_ms + 3600000,
			updated_at_ms = created_at_ms + 1, resolved_at_ms = created_at_ms + 1;
		UPDATE copies SET search_seq = -1; -- as if indexed, so that no indexing runs beside what is timed
		INSERT INTO operator_approvals SELECT * FROM copies;
		INSERT OR IGNORE INTO operator_approval_viewers SELECT reviewers_json ->> 0, resolved_at_ms, approval_id FROM operator_approvals`,
		in.settled, rareRecords))
	require.NoError(b, errors.Join(err, db.Close()))
	in.Start()
}

func quantile(times []time.Duration, q float64) float64 {
	slices.Sort(times)
	return times[int(q*float64(len(times)-1))].Seconds() * 1000
}

// BenchmarkScale times calls through edge at 1,000,000 settled records, 10,000 pending ones and 5,000 sockets, and at
// a tenth of that. Both installations run at once and take turns, so that a noisy machine slows them alike.
func BenchmarkScale(b *testing.B) {
	small, large := install(b, 100_000, 1000, 500), install(b, 1_000_000, 10_000, 5000)
	random := rand.New(rand.NewPCG(1, 2))
	page := func(client *gatewaytest.Client) {
		require.Len(b, client.Must("approval.history", gatewaytest.Params{}).List("items"), 50)
	}
	for _, call := range []struct {
		name string
		do   func(in *installation)
	}{
		{"get", func(in *installation) {
			in.admin.Must("approval.get", gatewaytest.Params{"id": settledID(random.IntN(in.settled))})
		}},
		{"resolve", func(in *installation) {
			in.told.Add(in.watchers)
			in.admin.Must("approval.resolve", gatewaytest.Params{"id": in.pending[0], "kind": "exec", "decision": "deny"})
			in.pending = in.pending[1:]
		}},
		{"history", func(in *installation) { page(in.admin) }},
		{"rare-history", func(in *installation) { page(in.rare) }},
	} {
		times := map[*installation][]time.Duration{}
		for range samples {
			for _, in := range []*installation{small, large} {
				start := time.Now()
				call.do(in)
				times[in] = append(times[in], time.Since(start))
				in.told.Wait()
			}
		}
		b.ReportMetric(quantile(times[small], 0.5), call.name+"-tenth-ms")
		b.ReportMetric(quantile(times[large], 0.5), call.name+"-full-ms")
	}
	b.ReportMetric(residentMB(b, large.Approvald), "approvald-full-MB")
	b.ReportMetric(residentMB(b, large.edge.Process), "edge-full-MB")
	b.ReportMetric(0, "ns/op")
}
