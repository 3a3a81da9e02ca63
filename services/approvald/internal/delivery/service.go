// Package delivery gets approvals into chats, and their outcomes after them. Every message to send or edit is a
// row in the ledger, written by the transaction that calls for it, and leased to its channel's active worker.
package delivery

import (
	"context"
	"maps"
	"slices"
	"sync"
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
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Options is what a Service needs.
type Options struct {
	Ledger    *ledger.Ledger
	Approvals *lifecycle.Service
	Links     approval.Links
	Reviewers *identity.Directory
	People    *identity.People
	// Config returns the configuration now in force.
	Config  func() *config.Config
	Log     *zap.Logger
	Metrics prometheus.Registerer
}

// Service queues the chats' messages, and serves ChannelService.
type Service struct {
	pb.UnsafeChannelServiceServer
	Options
	tasks   *prometheus.CounterVec
	stopped chan struct{}

	mu    sync.Mutex
	pools map[string]*workerPool
}

// New returns a service that carries on with whatever the ledger has left unfinished.
func New(options Options) (*Service, error) {
	s := &Service{Options: options, pools: map[string]*workerPool{}, stopped: make(chan struct{})}
	s.tasks = promauto.With(options.Metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "approvald_delivery_tasks_total", Help: "Attempts to send or edit a chat message, by how they ended.",
	}, []string{"channel", "step", "result"})
	options.Metrics.MustRegister(gauges{s})
	_, err := ledger.All(s.Ledger.Reader(context.Background()), func(row ledger.Row) (channel string, err error) {
		var seen timestamp.Due
		err = row.Scan(&channel, &seen)
		s.pool(channel).seen = seen
		return channel, err
	}, `SELECT channel, seen_at_ms FROM channel_presence`)
	return s, err
}

// ShutdownGrace is enough for ten cards in one Telegram chat, and less than the 10 seconds after which Docker kills a process.
const ShutdownGrace = 7 * time.Second

// Stop ends the workers' streams. It first gives them up to grace to show what the shutdown has cancelled,
// since approvald may stay away for long.
func (s *Service) Stop(grace time.Duration) {
	defer close(s.stopped)
	for deadline := time.Now().Add(grace); time.Now().Before(deadline) && s.hasWorkWithin(time.Until(deadline)); {
		time.Sleep(20 * time.Millisecond)
	}
}

// hasWorkWithin leaves out what waits for a worker, a rate limit or a late retry, since a shutdown cannot hurry those.
func (s *Service) hasWorkWithin(wait time.Duration) bool {
	for channel := range s.Config().Channels {
		next, err := nextPerChat(s.Ledger.Reader(context.Background()), channel)
		if err == nil && slices.ContainsFunc(next, func(d *delivery) bool { return s.pool(channel).canStartBy(d, s.now().Add(wait)) }) {
			return true
		}
	}
	return false
}

func (s *Service) pool(channel string) *workerPool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pools[channel] == nil {
		s.pools[channel] = &workerPool{leases: map[string]lease{}, pauses: map[string]timestamp.Due{}}
	}
	return s.pools[channel]
}

func (s *Service) now() timestamp.Due { return s.Ledger.Clock() }

// ListChannels reports on every channel that is configured or has a worker.
func (s *Service) ListChannels(ctx context.Context, _ *pb.ListChannelsRequest) (*pb.ListChannelsResponse, error) {
	statuses, err := s.statuses(ctx)
	return &pb.ListChannelsResponse{Channels: statuses}, err
}

func (s *Service) statuses(ctx context.Context) ([]*pb.ChannelStatus, error) {
	waiting, err := backlogs(s.Ledger.Reader(ctx), s.now())
	configured := s.Config().Channels
	s.mu.Lock()
	names := slices.AppendSeq(slices.Collect(maps.Keys(s.pools)), maps.Keys(configured))
	s.mu.Unlock()
	slices.Sort(names)
	var statuses []*pb.ChannelStatus
	for _, name := range slices.Compact(names) {
		status := s.pool(name).status(s.Ledger.Reading())
		status.Name, status.Backlog = name, int32(waiting[name])
		if _, status.Configured = configured[name]; status.Configured || len(status.Workers) > 0 {
			statuses = append(statuses, status)
		}
	}
	return statuses, err
}

var (
	backlogGauge = prometheus.NewDesc("approvald_delivery_backlog", "Chat messages that wait to be sent or edited.", []string{"channel"}, nil)
	workersGauge = prometheus.NewDesc("approvald_channel_workers", "Attached workers, the standbys included.", []string{"channel"}, nil)
)

type gauges struct{ service *Service }

func (gauges) Describe(out chan<- *prometheus.Desc) {
	out <- backlogGauge
	out <- workersGauge
}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	statuses, err := g.service.statuses(context.Background())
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
