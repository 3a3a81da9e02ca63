package lifecycle_test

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

	"github.com/approvald/approvald/internal/logging"
	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/daemon"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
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

// timeBareSQL replays a record that the service has stored into a new ledger, through the store alone.
func timeBareSQL(b *testing.B, served settings.State) time.Duration {
	source, err := ledger.Open(served.Ledger(), time.Now)
	require.NoError(b, err)
	id, err := ledger.One(source.Reader(b.Context()), ledger.Column[string], `SELECT approval_id FROM operator_approvals LIMIT 1`)
	require.NoError(b, err)
	model, err := store.Approval(source.Reader(b.Context()), id)
	require.NoError(b, errors.Join(err, source.Close()))
	encoded, err := store.Encode(model.Presentation)
	require.NoError(b, err)
	now := timestamp.At(time.Now())
	cycles := make([][2]*approval.Record, cyclesPerRun)
	for i := range cycles {
		allowed := *model
		allowed.ID = keyring.NewID()
		allowed.Ref, allowed.Outcome.Resolved = approval.ResolutionRef(allowed.Kind, allowed.ID), now
		pending := allowed
		pending.Status = approval.Pending
		cycles[i] = [2]*approval.Record{&pending, &allowed}
	}

	target, err := ledger.Open(filepath.Join(b.TempDir(), "bare.db"), time.Now)
	require.NoError(b, err)
	defer target.Close()
	start := time.Now()
	for batch := range slices.Chunk(cycles, bareBatch) {
		// One commit for the batch's requests, and one for its verdicts.
		for _, write := range []func(*ledger.Tx, [2]*approval.Record) (bool, error){
			func(tx *ledger.Tx, cycle [2]*approval.Record) (bool, error) {
				return store.InsertApproval(tx, cycle[0], encoded)
			},
			func(tx *ledger.Tx, cycle [2]*approval.Record) (bool, error) {
				return store.UpdateApproval(tx, cycle[1], approval.Settled)
			},
		} {
			require.NoError(b, target.Write(func(tx *ledger.Tx) error {
				for _, cycle := range batch {
					if changed, err := write(tx, cycle); !changed {
						return fmt.Errorf("a statement changed nothing: %w", err)
					}
				}
				tx.Journaled() // the journal counts as part of the service
				return nil
			}))
		}
	}
	return time.Since(start)
}
