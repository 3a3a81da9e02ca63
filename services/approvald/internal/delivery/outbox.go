// Package delivery gets approvals into chats, and their outcomes after them. Every message to send or edit is a
// row in the ledger, written by the transaction that calls for it, and leased to its channel's active worker.
package delivery

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Options is what an Outbox needs.
type Options struct {
	Ledger    *ledger.Ledger
	Links     approval.Links
	Reviewers *identity.Directory
	// Config returns the configuration now in force.
	Config  func() *config.Config
	Log     *zap.Logger
	Metrics prometheus.Registerer
}

// Outbox queues the chats' messages and hands them to workers. It is a lifecycle.Courier.
type Outbox struct {
	Options
	tasks *prometheus.CounterVec
	// stopping keeps back new cards and reminders, and stopped ends the workers' streams.
	stopping atomic.Bool
	stopped  chan struct{}

	mu    sync.Mutex
	pools map[string]*workerPool
}

// NewOutbox returns an outbox that carries on with whatever the ledger has left unfinished.
func NewOutbox(options Options) (*Outbox, error) {
	o := &Outbox{Options: options, pools: map[string]*workerPool{}, stopped: make(chan struct{})}
	o.tasks = promauto.With(options.Metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "approvald_delivery_tasks_total", Help: "Attempts to send or edit a chat message, by how they ended.",
	}, []string{"channel", "step", "result"})
	options.Metrics.MustRegister(gauges{o})
	presence, err := store.ChannelPresence(o.Ledger.Reader(context.Background()))
	for channel, seen := range presence {
		o.pool(channel).seen = seen
	}
	return o, err
}

// ShutdownGrace is enough for ten cards in one Telegram chat, and less than the 10 seconds after which Docker kills a process.
const ShutdownGrace = 7 * time.Second

// Stop ends the workers' streams. It first gives them up to grace to show what the shutdown has cancelled,
// since approvald may stay away for long. What is still pending is durable, so its messages wait for the next start.
func (o *Outbox) Stop(grace time.Duration) {
	defer close(o.stopped)
	o.stopping.Store(true)
	for deadline := time.Now().Add(grace); time.Now().Before(deadline) && o.hasWorkWithin(time.Until(deadline)); {
		time.Sleep(20 * time.Millisecond)
	}
}

// hasWorkWithin leaves out what waits for a worker, a rate limit or a late retry, since a shutdown cannot hurry those.
func (o *Outbox) hasWorkWithin(wait time.Duration) bool {
	for channel := range o.Config().Channels {
		next, err := store.NextDeliveries(o.Ledger.Reader(context.Background()), channel, true)
		if err == nil && slices.ContainsFunc(next, func(d *delivery) bool { return o.pool(channel).canStartBy(d, o.now().Add(wait)) }) {
			return true
		}
	}
	return false
}

func (o *Outbox) pool(channel string) *workerPool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.pools[channel] == nil {
		o.pools[channel] = &workerPool{leases: map[string]lease{}, pauses: map[string]timestamp.Due{}}
	}
	return o.pools[channel]
}

func (o *Outbox) now() timestamp.Due { return o.Ledger.Clock() }

// Statuses reports on every channel that is configured or has a worker.
func (o *Outbox) Statuses(ctx context.Context) ([]*pb.ChannelStatus, error) {
	waiting, err := store.DeliveryBacklogs(o.Ledger.Reader(ctx), o.now())
	configured := o.Config().Channels
	o.mu.Lock()
	names := slices.AppendSeq(slices.Collect(maps.Keys(o.pools)), maps.Keys(configured))
	o.mu.Unlock()
	slices.Sort(names)
	var statuses []*pb.ChannelStatus
	for _, name := range slices.Compact(names) {
		status := o.pool(name).status()
		status.Name, status.Backlog = name, int32(waiting[name])
		_, status.Configured = configured[name]
		if status.Configured || len(status.Workers) > 0 {
			statuses = append(statuses, status)
		}
	}
	return statuses, err
}

var (
	backlogGauge = prometheus.NewDesc("approvald_delivery_backlog", "Chat messages that wait to be sent or edited.", []string{"channel"}, nil)
	workersGauge = prometheus.NewDesc("approvald_channel_workers", "Attached workers, the standbys included.", []string{"channel"}, nil)
)

type gauges struct{ outbox *Outbox }

func (gauges) Describe(out chan<- *prometheus.Desc) {
	out <- backlogGauge
	out <- workersGauge
}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	statuses, err := g.outbox.Statuses(context.Background())
	for _, status := range statuses {
		out <- prometheus.MustNewConstMetric(workersGauge, prometheus.GaugeValue, float64(len(status.GetWorkers())), status.GetName())
		// An unreadable ledger must not fail the whole scrape, which is how that fault gets noticed.
		if err == nil {
			out <- prometheus.MustNewConstMetric(backlogGauge, prometheus.GaugeValue, float64(status.GetBacklog()), status.GetName())
		}
	}
}

// label makes a worker's words fit to be shown to an admin.
func label(text string, limit int) string {
	return chattext.Cut(sanitize.Line(chattext.Cut(text, 2*limit)), limit)
}
