package daemon

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// served is a daemon in this process, reached over its real socket.
type served struct {
	*Daemon
	t    *testing.T
	conn *grpc.ClientConn
	logs *observer.ObservedLogs
}

// newState is not t.TempDir, whose path can be too long for a socket.
func newState(t *testing.T) settings.State {
	dir, err := os.MkdirTemp("", "state")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	return settings.State(dir)
}

func tryStart(options Options) (*Daemon, error) {
	options.Log = cmp.Or(options.Log, zap.NewNop())
	if options.Now == nil {
		options.Now = time.Now
	}
	return Start(options)
}

func serve(t *testing.T, options Options) *served {
	core, logs := observer.New(zap.InfoLevel)
	options.Log = zap.New(core)
	if options.State == "" {
		options.State = newState(t)
	}
	d, err := tryStart(options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	return &served{Daemon: d, t: t, logs: logs, conn: dial(t, d.Addresses()[0], insecure.NewCredentials())}
}

func dial(t *testing.T, target string, security credentials.TransportCredentials) *grpc.ClientConn {
	conn, err := grpc.NewClient(target, grpc.WithTransportCredentials(security))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, conn.Close()) })
	return conn
}

func (s *served) token(name string) string {
	secret, err := settings.ReadSecret(s.State.TokenFile(name))
	require.NoError(s.t, err)
	return secret
}

func (s *served) bearing(token string) context.Context {
	return metadata.AppendToOutgoingContext(s.t.Context(), "authorization", "Bearer "+token)
}

func (s *served) as(name string) context.Context { return s.bearing(s.token(name)) }

func (s *served) api() pb.ApprovalServiceClient { return pb.NewApprovalServiceClient(s.conn) }

func (s *served) admin() pb.AdminServiceClient { return pb.NewAdminServiceClient(s.conn) }

func (s *served) ask(ctx context.Context) (*pb.Approval, error) {
	response, err := s.api().RequestApproval(ctx, &pb.RequestApprovalRequest{
		Action: &pb.Action{Kind: &pb.Action_Exec{Exec: &pb.ExecAction{Command: "make deploy"}}}, Delivery: &pb.DeliveryOptions{WaiveRoute: true},
	})
	return response.GetApproval(), err
}

func (s *served) mustAsk() *pb.Approval {
	approval, err := s.ask(s.as("agent"))
	require.NoError(s.t, err)
	return approval
}

func (s *served) allow(ctx context.Context, id string) error {
	_, err := s.api().ResolveApproval(ctx, &pb.ResolveApprovalRequest{Id: id, Kind: pb.Kind_KIND_EXEC, Decision: pb.Decision_DECISION_ALLOW_ONCE})
	return err
}

func write(t *testing.T, path, content string) {
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

func TestTheFirstStartMakesPrivateFilesAndServesHealth(t *testing.T) {
	s := serve(t, Options{State: settings.State(newState(t).Path("new"))})
	files := 0
	require.NoError(t, filepath.Walk(string(s.State), func(path string, info fs.FileInfo, err error) error {
		files++
		if err == nil && path != s.State.DefaultSocket() {
			assert.Zero(t, info.Mode().Perm()&0o077, path)
		}
		return err
	}))
	assert.Greater(t, files, 8)
	reply, err := healthpb.NewHealthClient(s.conn).Check(t.Context(), &healthpb.HealthCheckRequest{})
	require.NoError(t, err)
	assert.Equal(t, healthpb.HealthCheckResponse_SERVING, reply.Status)
	assert.NotEqual(t, s.token("admin"), serve(t, Options{}).token("admin"), "there is no default secret")
}

func TestLinksComeOnlyFromTheOperatorsSettings(t *testing.T) {
	plain := serve(t, Options{}).mustAsk()
	assert.Equal(t, "/approve/"+plain.Id, plain.UrlPath)
	assert.Empty(t, plain.Url)
	public := serve(t, Options{Site: settings.Site{Origin: "https://example.com", BasePath: "/gate"}}).mustAsk()
	assert.Equal(t, "https://example.com/gate/approve/"+public.Id, public.Url)
}

func TestAStartThatCannotBeSafeIsRefusedWithItsCause(t *testing.T) {
	for want, spoil := range map[string]func(settings.State){
		"another approvald is using it": func(state settings.State) { serve(t, Options{State: state}) },
		"cannot read the ledger's key":  func(state settings.State) { require.NoError(t, os.Remove(state.Key())) },
		"is not the key of this ledger": func(state settings.State) { write(t, state.Key(), "another") },
		"the ledger is damaged":         func(state settings.State) { write(t, state.Ledger(), strings.Repeat("junk", 2000)) },
		"config.yaml: line 2":           func(state settings.State) { write(t, state.DefaultConfig(), "routes:\n  - reviewer: ana\n") },
		"agent.token is empty":          func(state settings.State) { write(t, state.TokenFile("agent"), "\r\n") },
		"has the same secret as the": func(state settings.State) {
			write(t, state.TokenFile("admin"), "one-secret-for-two")
			write(t, state.TokenFile("agent"), "one-secret-for-two")
		},
	} {
		first := serve(t, Options{})
		require.NoError(t, first.Close())
		spoil(first.State)
		_, err := tryStart(Options{State: first.State})
		assert.ErrorContains(t, err, want)
	}
}

func TestAReloadKeepsTheEpochAndABadFileChangesNothing(t *testing.T) {
	s := serve(t, Options{})
	pending := s.mustAsk()
	write(t, s.State.DefaultConfig(), "channels: {telegram/ops: {}}\nlimits: {pending: 1}\n")
	require.NoError(t, s.Reload())
	assert.NotEmpty(t, s.token("channel-telegram/ops"))

	write(t, s.State.DefaultConfig(), "limits: {pending: 5}\nroutes:\n  - channels: slack\n")
	assert.ErrorContains(t, s.Reload(), `line 3: there is no channel "slack"`)
	_, err := s.ask(s.as("agent"))
	assert.Equal(t, pb.ErrorReason_ERROR_REASON_LIMIT_REACHED, sdk.Reason(err))
	assert.NoError(t, s.allow(s.as("admin"), pending.Id))
}

func TestAReloadDropsItsRestrictionsOnlyWhenToldTo(t *testing.T) {
	const whole = "# Who may answer.\nnodes: {deny: [system.run]}\nroutes:\n  - reviewers: ana\n"
	state := newState(t)
	write(t, state.DefaultConfig(), whole)
	s := serve(t, Options{State: state})
	was := s.config.Load()

	require.NoError(t, os.Remove(state.DefaultConfig()))
	assert.ErrorContains(t, s.Reload(), "write `routes: []`")
	for _, before := range []string{"# Who", "nodes:", "routes:", "  - reviewers"} {
		part, _, _ := strings.Cut(whole, before)
		write(t, state.DefaultConfig(), part)
		assert.ErrorContains(t, s.Reload(), "write `routes: []`", part)
	}
	write(t, state.DefaultConfig(), "routes: []\n")
	assert.ErrorContains(t, s.Reload(), "write `nodes: {deny: []}`")
	assert.Same(t, was, s.config.Load())

	write(t, state.DefaultConfig(), "routes: []\nnodes: {deny: []}\n")
	require.NoError(t, s.Reload())
	assert.Empty(t, s.config.Load().Routes)
}

func TestAStorageFailureIsUnavailableAndSaysWhatToDo(t *testing.T) {
	s := serve(t, Options{})
	require.NoError(t, s.ledger.Write(func(tx *ledger.Tx) error {
		_, err := ledger.One(tx, ledger.Column[int], `PRAGMA max_page_count = 1`)
		return err
	}))
	var err error
	for range 100 {
		_, err = s.ask(s.as("agent"))
	}
	assert.Equal(t, codes.Unavailable, status.Code(err))
	assert.Equal(t, "the ledger's disk is full, and nothing was stored", status.Convert(err).Message())
	assert.Contains(t, sdk.NextStep(err), "Free some space")
	assert.ErrorContains(t, s.Close(), "the next start will")
}

func TestMetricsCountWhatHappened(t *testing.T) {
	s := serve(t, Options{MetricsListen: "127.0.0.1:0"})
	s.mustAsk()
	require.NoError(t, s.allow(s.as("admin"), s.mustAsk().Id))
	require.Eventually(t, func() bool { return s.logs.FilterMessage("approval settled").Len() == 1 }, time.Minute, 10*time.Millisecond, "the settlement's log line")

	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(fmt.Sprintf("http://%s/metrics", s.logs.FilterMessage("serving metrics").All()[0].ContextMap()["address"]))
	require.NoError(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	for _, line := range []string{
		`approvald_requests_total{kind="exec"} 2`, `approvald_pending 1`, `approvald_verdicts_total{outcome="winner"} 1`,
		`approvald_settlements_total{kind="exec",reason="user",status="allowed"} 1`, `approvald_routes_total{route="none"} 2`,
		`approvald_decision_seconds_count 1`, `approvald_audience_size_count 2`, `approvald_orphans_cancelled_total 0`,
	} {
		assert.Contains(t, string(page), line+"\n")
	}
}

func TestSettledRecordsAreKeptThirtyDaysEvenIfTheClockJumpsAhead(t *testing.T) {
	var offset atomic.Int64
	now := func() time.Time { return time.Now().Add(time.Duration(offset.Load())) }
	first := serve(t, Options{Now: now})
	for range 2*rowsPerPrune + 1 {
		require.NoError(t, first.allow(first.as("admin"), first.mustAsk().Id))
	}
	kept := func(s *served) int {
		require.NoError(t, s.prune())
		page, err := s.api().ListHistory(s.as("admin"), &pb.ListHistoryRequest{PageSize: 1000})
		require.NoError(t, err)
		require.NoError(t, s.Close())
		return len(page.Approvals)
	}
	offset.Store(int64(10 * retention))
	assert.Equal(t, 2*rowsPerPrune+1, kept(first))
	offset.Store(int64(retention - time.Hour))
	assert.Equal(t, 2*rowsPerPrune+1, kept(serve(t, Options{State: first.State, Now: now})))
	offset.Store(int64(retention + time.Second))
	assert.Zero(t, kept(serve(t, Options{State: first.State, Now: now})))
}
