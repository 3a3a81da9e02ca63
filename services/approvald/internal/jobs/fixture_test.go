package jobs

import (
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/connections"
	"github.com/approvald/approvald/services/approvald/internal/inbox"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// world is a Service for jobs that send text, on a real ledger and a clock that moves only when it is told to.
// Commands are tested with nodes, in test/nodes.
type world struct {
	*Service
	t     testing.TB
	clock atomic.Int64
}

type nobody struct{ access.Names }

func (nobody) ReviewerOf(access.Identity) string { return "" }

var admin = &access.Caller{Role: access.Operator, Scopes: []string{access.ScopeAdmin}, TokenID: "t", Name: "admin", Credential: access.NewCredential()}

func instant(text string) time.Time {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return at
}

func newWorld(t testing.TB, now string) *world {
	w, dir, key := &world{t: t}, t.TempDir(), keyring.New("secret")
	w.clock.Store(instant(now).UnixMilli())
	l, err := ledger.Open(filepath.Join(dir, "ledger.db"), w.now)
	require.NoError(t, err)
	j, err := journal.Open(t.Context(), l, key, nobody{}, filepath.Join(dir, "head"))
	require.NoError(t, err)
	w.open(Options{
		Ledger: l, Journal: j, Key: key, Names: nobody{}, Inbox: inbox.New(inbox.Options{Ledger: l, Journal: j, Key: key, Names: nobody{}}),
		Connections: connections.New(nil), Held: func() bool { return false }, Config: config.Default, Log: zap.NewNop(),
	})
	t.Cleanup(func() {
		require.NoError(t, w.Stop())
		require.NoError(t, l.Close())
		require.NoError(t, j.Close())
	})
	return w
}

func (w *world) open(options Options) {
	var err error
	options.Metrics = prometheus.NewRegistry()
	w.Service, err = Open(w.t.Context(), options)
	require.NoError(w.t, err)
}

// restart lets time pass while no Service is open.
func (w *world) restart(after time.Duration) {
	require.NoError(w.t, w.Stop())
	w.clock.Add(after.Milliseconds())
	w.open(w.Options)
}

func (w *world) now() time.Time { return time.UnixMilli(w.clock.Load()) }

// step moves the wall clock, either way, and fires what is due.
func (w *world) step(by time.Duration) {
	w.clock.Add(by.Milliseconds())
	require.NoError(w.t, w.timers.Fire())
}

func (w *world) pass(total, inSteps time.Duration) {
	for range total / inSteps {
		w.step(inSteps)
	}
}

func every(interval time.Duration) *pb.Schedule {
	return &pb.Schedule{Kind: &pb.Schedule_Every{Every: &pb.IntervalSchedule{Interval: durationpb.New(interval)}}}
}

func cron(expression, zone string) *pb.Schedule {
	return &pb.Schedule{Kind: &pb.Schedule_Cron{Cron: &pb.CronSchedule{Expression: expression, TimeZone: zone, Stagger: &durationpb.Duration{}}}}
}

func once(at time.Time) *pb.Schedule {
	return &pb.Schedule{Kind: &pb.Schedule_At{At: timestamppb.New(at)}}
}

func reminder(when *pb.Schedule) *pb.JobDefinition {
	return &pb.JobDefinition{Schedule: when, Task: &pb.JobDefinition_Text{Text: &pb.JobText{Text: "water the plants"}}}
}

func (w *world) create(d *pb.JobDefinition) *pb.Job {
	response, err := w.Create(w.t.Context(), admin, &pb.CreateJobRequest{Definition: d})
	require.NoError(w.t, err)
	return response.Job
}

// get returns nil for a job that is gone.
func (w *world) get(job *pb.Job) *pb.Job {
	response, _ := w.Get(admin, &pb.GetJobRequest{Id: job.Id})
	return response.GetJob()
}

func (w *world) enable(job *pb.Job, enabled bool) error {
	_, err := w.SetEnabled(w.t.Context(), admin, &pb.SetJobEnabledRequest{Id: job.Id, Enabled: enabled})
	return err
}

func (w *world) runs(job *pb.Job) []*pb.JobRun {
	response, err := w.ListRuns(w.t.Context(), &pb.ListJobRunsRequest{JobId: job.Id, OldestFirst: true, PageSize: maxPageSize})
	require.NoError(w.t, err)
	return response.Runs
}

// slots returns the slots that a job has run, in UTC.
func (w *world) slots(job *pb.Job) (slots []string) {
	for _, run := range w.runs(job) {
		slots = append(slots, run.SlotTime.AsTime().Format("01-02 15:04"))
	}
	return slots
}

func (w *world) messages() *pb.ListMessagesResponse {
	response, err := w.Inbox.List(w.t.Context(), admin, &pb.ListMessagesRequest{})
	require.NoError(w.t, err)
	return response
}

// inOneChange saves the commit that each of many steps would cost.
func (w *world) inOneChange(times int, step func(tx *ledger.Tx, i int) error) {
	require.NoError(w.t, w.Ledger.WriteFor(admin, func(tx *ledger.Tx) error {
		for i := range times {
			if err := step(tx, i); err != nil {
				return err
			}
		}
		return nil
	}))
}
