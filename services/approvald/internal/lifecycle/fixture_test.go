package lifecycle

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	zapobserver "go.uber.org/zap/zaptest/observer"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/history"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/limits"
	"github.com/approvald/approvald/services/approvald/internal/sessions"
	"github.com/approvald/approvald/services/approvald/internal/subscriptions"
)

const (
	allowOnce   = approval.AllowOnce
	allowAlways = approval.AllowAlways
	deny        = approval.Deny
)

// The limits as the documentation states them.
const (
	defaultTimeout  = 10 * time.Minute
	maxTimeout      = 25 * 24 * time.Hour
	maxCommandBytes = 64 << 10
	maxArguments    = 4096
	maxDetailBytes  = 512 << 10
	maxScopeBytes   = 16 << 10
	maxNoteLength   = 2000
	quotaPeriod     = 24 * time.Hour
)

// fixture is a service on a real ledger file, with a wall clock that only the test moves.
type fixture struct {
	*Service
	t    *testing.T
	path string
	// database is the URL of PostgreSQL, or empty for SQLite.
	database string
	clock    atomic.Int64
	// runningSince is set in a bubble, where the clock also runs while the test sleeps.
	runningSince atomic.Pointer[time.Time]
	config       atomic.Pointer[config.Config]
	people       *identity.Directory
	logs         *zapobserver.ObservedLogs

	admin, agent *access.Caller
}

func newFixture(t *testing.T, couriers ...Courier) *fixture { return newFixtureOn(t, "", couriers...) }

func newFixtureOn(t *testing.T, database string, couriers ...Courier) *fixture {
	f := &fixture{t: t, database: database, path: filepath.Join(t.TempDir(), "ledger.db"), agent: agentToken("main")}
	f.admin = &access.Caller{Role: access.Operator, Scopes: []string{access.ScopeAdmin}, TokenID: "admin", Name: "admin", Surface: "api", Credential: access.NewCredential()}
	f.clock.Store(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC).UnixMilli())
	f.config.Store(config.Default())
	f.start(1, couriers)
	t.Cleanup(f.crash)
	return f
}

func (f *fixture) openLedger() (*ledger.Ledger, error) {
	if f.database == "" {
		return ledger.Open(f.path, f.now)
	}
	database, err := ledger.ParseDatabase(f.database, true)
	require.NoError(f.t, err)
	return database.Open(f.t.Context(), f.path, func(ledger.Standby) error { return nil }, f.now)
}

func (f *fixture) start(epoch int64, couriers []Courier) {
	l, err := f.openLedger()
	require.NoError(f.t, err)
	key := keyring.New("test key")
	f.people, err = identity.OpenDirectory(l.Reader(context.Background()))
	require.NoError(f.t, err)
	f.people.Configure(f.config.Load().Reviewers)
	f.people.ConfigureGroups(f.config.Load().Groups)
	core, logs := zapobserver.New(zap.InfoLevel)
	entries, err := journal.Open(context.Background(), l, key, f.people, f.path+".head")
	require.NoError(f.t, err)
	f.logs = logs
	f.Service, err = Open(context.Background(), Options{
		Ledger: l, Journal: entries, Epoch: epoch, Key: key, Grants: grants.New(l, entries, key, f.people), Limits: limits.New(f.config.Load),
		Hub: subscriptions.New(f.people, settings.Site{}), Couriers: couriers, Names: f.people, NodeName: func(string) string { return "" },
		Config: f.config.Load, Links: settings.Site{}, Log: zap.New(core), Metrics: prometheus.NewRegistry(),
	})
	require.NoError(f.t, err)
}

func (f *fixture) History(ctx context.Context, caller *access.Caller, req *pb.ListHistoryRequest) (*pb.ListHistoryResponse, error) {
	require.NoError(f.t, f.ExpireOverdue())
	return history.New(f.Ledger, f.Names, f.Links).List(ctx, caller, req)
}

func (f *fixture) ReportSession(caller *access.Caller, req *pb.ReportSessionRequest) (*pb.ReportSessionResponse, error) {
	return sessions.New(f.Ledger, f.Journal, f.Limits).Report(caller, req)
}

// crash ends the service without letting it write anything more.
func (f *fixture) crash() {
	require.NoError(f.t, f.Ledger.Close())
	_ = f.Journal.Close() // fails if this is the second crash
	select {
	case <-f.running.Done():
	default:
		require.ErrorIs(f.t, f.Stop(), fault.ErrShuttingDown)
	}
}

func (f *fixture) restart() {
	f.crash()
	f.start(f.Epoch+1, f.Couriers)
}

func (f *fixture) now() time.Time {
	now := time.UnixMilli(f.clock.Load())
	if since := f.runningSince.Load(); since != nil {
		return now.Add(time.Since(*since))
	}
	return now
}

func (f *fixture) advance(d time.Duration) {
	f.clock.Add(d.Milliseconds())
	f.Ledger.Reading() // without a monotonic clock, only a reading shows that the step was one
}

func (f *fixture) configure(text string) {
	parsed, err := config.Parse([]byte(text))
	require.NoError(f.t, err)
	require.NoError(f.t, f.Ledger.Write(func(tx *ledger.Tx) error {
		before := f.people.Roster()
		f.people.Configure(parsed.Reviewers)
		f.people.ConfigureGroups(parsed.Groups)
		f.config.Store(parsed)
		return f.Reconsider(tx, before, f.people.Roster())
	}))
}

func agentToken(name string) *access.Caller {
	return &access.Caller{Role: access.Agent, TokenID: "token-" + name, Name: name, AgentID: name, Credential: access.NewCredential()}
}

// connection is a new gateway socket with operator.approvals, and with a device unless its id is empty.
func connection(device string) *access.Caller {
	return &access.Caller{
		Role: access.Operator, Scopes: []string{access.ScopeApprovals}, Name: "client", ClientID: "cli", Surface: "page",
		ConnectionID: keyring.NewID(), DeviceID: device, Credential: access.NewCredential(),
	}
}

func approvalRuntime() *access.Caller {
	caller := connection("")
	caller.Runtime = true
	return caller
}

func channelToken(channel string) *access.Caller {
	return &access.Caller{Role: access.Channel, TokenID: "token-" + channel, Channel: channel, Credential: access.NewCredential()}
}

func command(text string) *pb.Action { return execAction(&pb.ExecAction{Command: text}) }

func execAction(exec *pb.ExecAction) *pb.Action { return &pb.Action{Kind: &pb.Action_Exec{Exec: exec}} }

func pluginAction(plugin *pb.PluginAction) *pb.Action {
	plugin.Title, plugin.Description = cmp.Or(plugin.Title, "Send invoice"), cmp.Or(plugin.Description, "Emails the customer.")
	return &pb.Action{Kind: &pb.Action_Plugin{Plugin: plugin}}
}

func inSession(key string, action *pb.Action) *pb.Action {
	action.SessionKey = key
	return action
}

// request waives the need for a route, unless an edit says otherwise.
func request(action *pb.Action, edits ...func(*pb.RequestApprovalRequest)) *pb.RequestApprovalRequest {
	req := &pb.RequestApprovalRequest{Action: action, Delivery: &pb.DeliveryOptions{WaiveRoute: true}}
	for _, edit := range edits {
		edit(req)
	}
	return req
}

func withID(id string) func(*pb.RequestApprovalRequest) {
	return func(req *pb.RequestApprovalRequest) { req.Id = id }
}

func withTimeout(d time.Duration) func(*pb.RequestApprovalRequest) {
	return func(req *pb.RequestApprovalRequest) { req.Timeout = durationpb.New(d) }
}

func inRun(id string) func(*pb.RequestApprovalRequest) {
	return func(req *pb.RequestApprovalRequest) { req.Trace = &pb.Trace{RunId: id} }
}

func needingRoute(req *pb.RequestApprovalRequest) { req.Delivery = nil }

func usingGrants(req *pb.RequestApprovalRequest) { req.UseGrants = true }

func (f *fixture) ask(caller *access.Caller, action *pb.Action, edits ...func(*pb.RequestApprovalRequest)) *pb.Approval {
	f.t.Helper()
	response, err := f.Request(f.t.Context(), caller, request(action, edits...))
	require.NoError(f.t, err)
	return response.Approval
}

func (f *fixture) answer(caller *access.Caller, asked *pb.Approval, decision pb.Decision) (*pb.ResolveApprovalResponse, error) {
	return f.Resolve(caller, &pb.ResolveApprovalRequest{Id: asked.Id, Kind: asked.Kind, Decision: decision})
}

// decide settles an approval as the admin.
func (f *fixture) decide(asked *pb.Approval, decision pb.Decision) *pb.Approval {
	f.t.Helper()
	response, err := f.answer(f.admin, asked, decision)
	require.NoError(f.t, err)
	require.True(f.t, response.Applied)
	return response.Approval
}

func (f *fixture) get(id string) *pb.Approval {
	f.t.Helper()
	response, err := f.Get(f.t.Context(), f.admin, &pb.GetApprovalRequest{Id: id})
	require.NoError(f.t, err)
	return response.Approval
}

func (f *fixture) consume(caller *access.Caller, id string, action *pb.Action) error {
	_, err := f.Consume(f.t.Context(), caller, &pb.ConsumeApprovalRequest{Id: id, Action: action})
	return err
}

func (f *fixture) listed(caller *access.Caller) []string {
	response, err := f.List(caller, &pb.ListApprovalsRequest{PageSize: 1000})
	require.NoError(f.t, err)
	return idsOf(response.Approvals)
}

func (f *fixture) history(caller *access.Caller, req *pb.ListHistoryRequest) (ids []string) {
	for {
		response, err := f.History(f.t.Context(), caller, req)
		require.NoError(f.t, err)
		ids, req.PageToken = append(ids, idsOf(response.Approvals)...), response.NextPageToken
		if req.PageToken == "" {
			return ids
		}
	}
}

func idsOf(approvals []*pb.Approval) (ids []string) {
	for _, each := range approvals {
		ids = append(ids, each.Id)
	}
	return ids
}

// holdWriter makes the writes that follow wait, in order and in one batch, until release is called.
func (f *fixture) holdWriter() (release func()) {
	entered, released := make(chan struct{}), make(chan struct{})
	go func() {
		assert.NoError(f.t, f.Ledger.Write(func(*ledger.Tx) error {
			close(entered)
			<-released
			return nil
		}))
	}()
	<-entered
	return func() { close(released) }
}

type subscription struct {
	replay *pb.Replay
	events chan *pb.ApprovalEvent
	ended  chan error
}

func (f *fixture) subscribe(caller *access.Caller, req *pb.SubscribeApprovalsRequest) *subscription {
	f.t.Helper()
	sub := &subscription{events: make(chan *pb.ApprovalEvent, 4096), ended: make(chan error, 1)}
	replayed, service := make(chan *pb.Replay, 1), f.Service
	go func() {
		sub.ended <- service.Subscribe(f.t.Context(), caller, req, func(message *pb.SubscribeApprovalsResponse) error {
			if message.GetReplay() != nil {
				replayed <- message.GetReplay()
			} else {
				sub.events <- message.GetEvent()
			}
			return nil
		})
	}()
	select {
	case sub.replay = <-replayed:
	case err := <-sub.ended:
		require.NoError(f.t, err)
	}
	return sub
}

func (s *subscription) replayed() (ids []string) {
	for _, event := range s.replay.Pending {
		ids = append(ids, event.Approval.Id)
	}
	return ids
}

// drain returns "<id> <status>" for each event so far. It must run inside a synctest bubble.
func (s *subscription) drain() (seen []string) {
	synctest.Wait()
	for len(s.events) > 0 {
		told := (<-s.events).Approval
		seen = append(seen, told.Id+" "+words.Of(told.Status))
	}
	return seen
}

// bubble runs a test in which time is fake, and synctest.Wait returns once everything has come to rest.
func bubble(t *testing.T, test func(t *testing.T, f *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.runningSince.Store(new(time.Now()))
		test(t, f)
	})
}

func requireFault(t *testing.T, reason pb.ErrorReason, err error) {
	t.Helper()
	require.Equal(t, reason, fault.ReasonOf(err), "error: %v", err)
}

func requireOutcome(t *testing.T, want string, got *pb.Approval) {
	t.Helper()
	require.Equal(t, want, strings.TrimSpace(words.Of(got.Status)+" "+words.Of(got.Outcome.GetReason())))
}

// recorder is a courier that notes what it is told.
type recorder struct {
	reaches bool
	fail    error
	told    []string
}

func (r *recorder) Reaches(*approval.Record) bool { return r.reaches }

func (r *recorder) Opened(tx *ledger.Tx, record *approval.Record) error { return r.Settled(tx, record) }

func (r *recorder) Settled(tx *ledger.Tx, record *approval.Record) error {
	tx.OnCommit(func() { r.told = append(r.told, record.ID+" "+words.Of(record.Status)) })
	return r.fail
}
