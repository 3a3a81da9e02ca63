package approvals_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/approvald/approvald/internal/logging"
	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approvals"
	"github.com/approvald/approvald/services/approvald/internal/daemon"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const (
	callers      = 64
	bareBatch    = 32
	cyclesPerRun = 16_000
)

// BenchmarkCycleAgainstBareSQL compares request-and-resolve over gRPC with the same SQL and no service around it.
// Callers, service and SQLite share this process and its cores. Both sides use synchronous=FULL.
func BenchmarkCycleAgainstBareSQL(b *testing.B) {
	var service, bare time.Duration
	for b.Loop() {
		state := settings.State(b.TempDir())
		service += timeService(b, state)
		bare += timeBareSQL(b, state)
	}
	rate := func(spent time.Duration) float64 { return float64(b.N*cyclesPerRun) / spent.Seconds() }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(rate(service), "service-cycles/s")
	b.ReportMetric(rate(bare), "bare-cycles/s")
	b.ReportMetric(rate(service)/rate(bare), "service/bare")
}

func timeService(b *testing.B, state settings.State) time.Duration {
	log, err := os.Create(state.Path("log"))
	require.NoError(b, err)
	defer log.Close()
	d, err := daemon.Start(daemon.Options{State: state, Log: zap.Must(logging.NewTo(log, "approvald")), Now: time.Now})
	require.NoError(b, err)
	defer func() { require.NoError(b, d.Close()) }()
	conn, err := grpc.NewClient(d.Addresses()[0], grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(b, err)
	defer conn.Close()
	as := func(name string) context.Context {
		token, err := settings.ReadSecret(state.TokenFile(name))
		require.NoError(b, err)
		return metadata.AppendToOutgoingContext(b.Context(), "authorization", "Bearer "+token)
	}
	client, agent, admin := pb.NewApprovalServiceClient(conn), as("agent"), as("admin")

	var group errgroup.Group
	start := time.Now()
	for range callers {
		group.Go(func() error {
			for range cyclesPerRun / callers {
				id := keyring.NewID()
				exec := &pb.ExecAction{Command: "kubectl -n shop rollout restart deploy/web-" + id, Cwd: "/srv/shop"}
				if _, err := client.RequestApproval(agent, &pb.RequestApprovalRequest{
					Id: id, Action: &pb.Action{Kind: &pb.Action_Exec{Exec: exec}}, Delivery: &pb.DeliveryOptions{WaiveRoute: true},
				}); err != nil {
					return err
				}
				answer, err := client.ResolveApproval(admin, &pb.ResolveApprovalRequest{Id: id, Kind: pb.Kind_KIND_EXEC, Decision: pb.Decision_DECISION_ALLOW_ONCE})
				if !answer.GetApplied() {
					return fmt.Errorf("the verdict did not apply: %w", err)
				}
			}
			return nil
		})
	}
	require.NoError(b, group.Wait())
	return time.Since(start)
}

// timeBareSQL replays a record that the service has stored into a new ledger, with every argument worked out beforehand.
func timeBareSQL(b *testing.B, served settings.State) time.Duration {
	source, err := ledger.Open(served.Ledger(), time.Now)
	require.NoError(b, err)
	id, err := ledger.One(source.Reader(b.Context()), ledger.Column[string], `SELECT approval_id FROM operator_approvals LIMIT 1`)
	require.NoError(b, err)
	model, err := approvals.Load(source.Reader(b.Context()), id)
	require.NoError(b, errors.Join(err, source.Close()))
	presentation, err := protojson.Marshal(model.Presentation)
	require.NoError(b, err)
	cycles := make([][]approvals.Statement, cyclesPerRun)
	for i := range cycles {
		cycles[i] = approvals.CycleStatements(model, string(presentation), keyring.NewID())
		for _, statement := range cycles[i] {
			for j, argument := range statement.Arguments {
				if column, ok := argument.(ledger.JSONColumn); ok {
					statement.Arguments[j], err = column.Value()
					require.NoError(b, err)
				}
			}
		}
	}

	target, err := ledger.Open(filepath.Join(b.TempDir(), "bare.db"), time.Now)
	require.NoError(b, err)
	defer target.Close()
	start := time.Now()
	for batch := range slices.Chunk(cycles, bareBatch) {
		// One commit for the batch's requests, and one for its verdicts.
		for _, phase := range [][2]int{{0, 1}, {1, 3}} {
			require.NoError(b, target.Write(func(tx *ledger.Tx) error {
				for _, cycle := range batch {
					for _, statement := range cycle[phase[0]:phase[1]] {
						if changed, err := tx.Exec(statement.SQL, statement.Arguments...); changed != 1 {
							return fmt.Errorf("a statement changed nothing: %w", err)
						}
					}
				}
				return nil
			}))
		}
	}
	return time.Since(start)
}
