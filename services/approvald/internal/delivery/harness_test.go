package delivery_test

import (
	"context"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/cascade"
	"github.com/approvald/approvald/services/approvald/internal/delivery"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
	"github.com/approvald/approvald/services/approvald/internal/limits"
	"github.com/approvald/approvald/services/approvald/internal/subscriptions"
)

const configuration = `
reviewers:
  ana: {accounts: {chat: [a1], chat/ops: [a1]}}
  ben: {accounts: {chat: [b1]}}
channels:
  chat: {}
  chat/ops: {chats: [room]}
routes:
  - {match: {agents: [both]}, reviewers: [ana, ben], channels: [chat]}
  - {match: {agents: [ops]}, reviewers: [ana], channels: [chat, chat/ops]}
  - {match: {agents: [slow]}, reviewers: [ana], channels: [chat], remind_after: 30m}
  - {match: {agents: [nobody]}, reviewers: [cleo], channels: [chat]}
  - {match: {agents: [solo, other]}, reviewers: [ana], channels: [chat]}
`

// world is approvald without its sockets, on a real ledger and a fake clock.
type world struct {
	*testing.T
	*delivery.Outbox
	*delivery.Chats
	People     *identity.People
	Approvals  *lifecycle.Service
	path       string
	epoch      int64
	clockError atomic.Int64
	config     atomic.Pointer[config.Config]
	registry   *prometheus.Registry
	admin      *access.Caller
	// updatesCards is what the workers that attach next say of themselves.
	updatesCards bool
}

func run(t *testing.T, test func(w *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		defer w.crash()
		test(w)
	})
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, path: filepath.Join(t.TempDir(), "ledger.db"), admin: &access.Caller{
		Role: access.Operator, Scopes: []string{access.ScopeAdmin}, Name: "admin", Surface: "api", TokenID: "t1", Credential: access.NewCredential(),
	}}
	w.start()
	return w
}

func (w *world) start() {
	book, err := ledger.Open(w.path, func() time.Time { return time.Now().Add(time.Duration(w.clockError.Load())) })
	require.NoError(w, err)
	key := keyring.New("a key for tests")
	people, err := identity.OpenDirectory(book.Reader(w.Context()))
	require.NoError(w, err)
	w.epoch, w.registry = w.epoch+1, prometheus.NewRegistry()
	entries, err := journal.Open(w.Context(), book, key, people, w.path+".head")
	require.NoError(w, err)
	w.Cleanup(func() { assert.NoError(w, entries.Close()) })
	w.Outbox, err = delivery.NewOutbox(delivery.Options{
		Ledger: book, Links: settings.Site{}, Reviewers: people, Config: w.config.Load, Log: zap.NewNop(), Metrics: w.registry,
	})
	require.NoError(w, err)
	w.Approvals, err = lifecycle.Open(w.Context(), lifecycle.Options{
		Ledger: book, Journal: entries, Epoch: w.epoch, Key: key, Grants: grants.New(book, entries, key, people), Limits: limits.New(w.config.Load),
		Hub: subscriptions.New(people, settings.Site{}), Couriers: []lifecycle.Courier{w.Outbox}, Names: people,
		Config: w.config.Load, Links: settings.Site{}, Log: zap.NewNop(), Metrics: w.registry,
	})
	require.NoError(w, err)
	w.People = identity.NewPeople(people, identity.Options{
		Ledger: book, Journal: entries, Key: key, Cascade: cascade.Cascade{Directory: people, Grants: w.Approvals.Grants, Approvals: w.Approvals},
	})
	w.Chats = delivery.NewChats(w.Outbox, w.Approvals, w.People)
	w.configure(configuration)
}

// crash closes the ledger first, so that nothing of a graceful shutdown reaches it.
func (w *world) crash() {
	synctest.Wait()
	require.NoError(w, w.Ledger.Close())
	_ = w.Approvals.Stop() // fails, since the ledger is closed
	w.Stop(0)
	synctest.Wait()
}

func (w *world) configure(text string) {
	parsed, err := config.Parse([]byte(text))
	require.NoError(w, err)
	w.config.Store(parsed)
	before := w.Reviewers.Roster()
	w.Reviewers.Configure(parsed.Reviewers)
	w.Reviewers.ConfigureGroups(parsed.Groups)
	require.NoError(w, w.Ledger.Write(func(tx *ledger.Tx) error { return w.Approvals.Reconsider(tx, before, w.Reviewers.Roster()) }))
}

func request(agent, id, command string) *pb.RequestApprovalRequest {
	return &pb.RequestApprovalRequest{
		Id: id, Timeout: durationpb.New(2 * time.Hour),
		Action: &pb.Action{AgentId: agent, Kind: &pb.Action_Exec{Exec: &pb.ExecAction{Command: command}}},
	}
}

func (w *world) send(req *pb.RequestApprovalRequest) *pb.RequestApprovalResponse {
	w.Helper()
	resp, err := w.Approvals.Request(w.Context(), w.admin, req)
	require.NoError(w, err)
	return resp
}

func (w *world) ask(agent, id string) {
	w.Helper()
	req := request(agent, id, "touch "+id)
	req.Delivery = &pb.DeliveryOptions{WaiveRoute: true}
	w.send(req)
}

func (w *world) allow(id string) {
	w.Helper()
	resp, err := w.Approvals.Resolve(w.admin, &pb.ResolveApprovalRequest{Id: id, Kind: pb.Kind_KIND_EXEC, Decision: pb.Decision_DECISION_ALLOW_ONCE})
	require.NoError(w, err)
	require.True(w, resp.GetApplied())
}

func (w *world) status(channel string) *pb.ChannelStatus {
	synctest.Wait()
	statuses, err := w.Statuses(w.Context())
	require.NoError(w, err)
	for _, status := range statuses {
		if status.GetName() == channel {
			return status
		}
	}
	return nil
}

// as returns the holder of a channel's token.
func (w *world) as(channel string) *access.Caller {
	return &access.Caller{Role: access.Channel, Channel: channel, TokenID: channel, Credential: access.NewCredential()}
}

// worker is the far end of an AttachWorker stream.
type worker struct {
	w            *world
	id, channel  string
	kill, freeze func()
	inbox        chan *pb.Task
	active       atomic.Bool
	ended        chan error
}

func (k *worker) Send(message *pb.AttachWorkerResponse) error {
	if task := message.GetTask(); task != nil {
		k.inbox <- task
	} else {
		k.active.Store(message.GetLease().GetActive())
	}
	return nil
}

func (w *world) attach(channel, id string, held ...string) *worker {
	k := &worker{w: w, id: id, channel: channel, inbox: make(chan *pb.Task, 1000), ended: make(chan error, 1)}
	ctx, cancel := context.WithCancel(w.Context())
	alive, freeze := context.WithCancel(ctx)
	k.freeze, k.kill = freeze, func() { cancel(); synctest.Wait() }
	service, updates := w.Outbox, w.updatesCards
	go func() {
		defer freeze()
		k.ended <- service.AttachWorker(ctx, w.as(channel), &pb.AttachWorkerRequest{WorkerId: id, Platform: "chat", HeldDeliveryIds: held, UpdatesCards: updates}, k.Send)
	}()
	go func() {
		for {
			select {
			case <-alive.Done():
				return
			case <-time.After(15 * time.Second):
				_, _ = service.RenewLease(w.as(channel), &pb.RenewLeaseRequest{WorkerId: id}) // a lost lease shows in k.ended
			}
		}
	}()
	synctest.Wait()
	return k
}

// tasks returns what has arrived by now.
func (k *worker) tasks() (tasks []*pb.Task) {
	for synctest.Wait(); len(k.inbox) > 0; {
		tasks = append(tasks, <-k.inbox)
	}
	return tasks
}

// expect checks the tasks that have arrived, each as "<step> <approval> <chat>", and returns the first.
func (k *worker) expect(want ...string) *pb.Task {
	k.w.Helper()
	tasks := k.tasks()
	require.ElementsMatch(k.w, want, describe(tasks))
	if len(tasks) == 0 {
		return nil
	}
	return tasks[0]
}

func describe(tasks []*pb.Task) (lines []string) {
	for _, task := range tasks {
		lines = append(lines, words.Of(task.GetStep())+" "+task.GetCard().GetApproval().GetId()+" "+task.GetChat().GetId())
	}
	return lines
}

func (k *worker) report(task *pb.Task, req *pb.ReportTaskRequest) error {
	req.WorkerId, req.DeliveryId, req.Step = k.id, task.GetDeliveryId(), task.GetStep()
	_, err := k.w.ReportTask(k.w.as(k.channel), req)
	return err
}

func (k *worker) sent(task *pb.Task, key string) {
	k.w.Helper()
	require.NoError(k.w, k.report(task, &pb.ReportTaskRequest{Result: &pb.ReportTaskRequest_Sent{Sent: receipt(key)}}))
}

func receipt(key string) *pb.Receipt { return &pb.Receipt{Locator: `"` + key + `"`, MessageKey: key} }

func (k *worker) finalized(task *pb.Task, how pb.Finalization) {
	k.w.Helper()
	require.NoError(k.w, k.report(task, &pb.ReportTaskRequest{Result: &pb.ReportTaskRequest_Finalization{Finalization: how}}))
}

func (k *worker) failed(task *pb.Task, failure *pb.TaskFailure) {
	k.w.Helper()
	require.NoError(k.w, k.report(task, &pb.ReportTaskRequest{Result: &pb.ReportTaskRequest_Failure{Failure: failure}}))
}

// drain does every task as soon as it comes, and returns them all.
func (k *worker) drain() (all []*pb.Task) {
	for tasks := k.tasks(); len(tasks) > 0; tasks = k.tasks() {
		for _, task := range tasks {
			if task.GetStep() == pb.TaskStep_TASK_STEP_FINALIZE {
				k.finalized(task, pb.Finalization_FINALIZATION_REPLACED)
			} else {
				k.sent(task, task.GetDeliveryId())
			}
		}
		all = append(all, tasks...)
	}
	return all
}

// nextWithin waits for one task and says how long that took.
func (k *worker) nextWithin(limit time.Duration) (*pb.Task, time.Duration) {
	k.w.Helper()
	start := time.Now()
	select {
	case task := <-k.inbox:
		return task, time.Since(start)
	case <-time.After(limit):
		require.FailNow(k.w, "no task came")
		return nil, 0
	}
}
