package webhooks

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Status says how far each receiver has come.
func (s *Service) Status(ctx context.Context) (all []*pb.WebhookStatus, _ error) {
	q := s.Ledger.Reader(ctx)
	for i, receiver := range *s.receivers.Load() {
		status := &pb.WebhookStatus{Name: receiver.Name, Position: int32(i + 1)}
		if failure := receiver.failure.Load(); failure != nil {
			status.Error = *failure
		}
		cursor, err := store.WebhookCursorOf(q, receiver.Name)
		if err != nil {
			return nil, err
		}
		if cursor == nil {
			continue // a reload has just removed it
		}
		last, err := journal.Last(q)
		if err != nil {
			return nil, err
		}
		oldest, err := timeAfter(q, cursor)
		if err != nil {
			return nil, err
		}
		status.Backlog, status.OldestTime = last-cursor.Seq, oldest.Proto()
		all = append(all, status)
	}
	return all, nil
}

// timeAfter returns the time of the entry that follows a cursor, or zero.
func timeAfter(q ledger.Querier, cursor *store.WebhookCursor) (timestamp.Millis, error) {
	rows, err := store.JournalFrom(q, cursor.Seq+1, 1)
	if len(rows) == 0 {
		return 0, err
	}
	return rows[0].Latest, nil
}

// CaughtUpTo returns the time before which every webhook has dealt with every entry, which is at most now.
// Retention is counted back from it, so that pruning takes nothing that is still to be sent.
func CaughtUpTo(q ledger.Querier, now timestamp.Millis) (timestamp.Millis, error) {
	cursors, err := store.WebhookCursors(q)
	if len(cursors) == 0 {
		return now, err
	}
	oldest, err := timeAfter(q, cursors[0])
	if oldest == 0 {
		return now, err
	}
	return min(now, oldest), nil
}

var (
	backlogMetric = prometheus.NewDesc("approvald_webhook_backlog", "Journal entries that a webhook has yet to be sent or to pass over.", []string{"webhook"}, nil)
	lagMetric     = prometheus.NewDesc("approvald_webhook_lag_seconds", "The age of the oldest entry in a webhook's backlog.", []string{"webhook"}, nil)
)

func (s *Service) registerMetrics() {
	s.attempts = promauto.With(s.Metrics).NewCounterVec(
		prometheus.CounterOpts{Name: "approvald_webhook_attempts_total", Help: "Attempts to send a webhook."}, []string{"webhook", "result"})
	s.Metrics.MustRegister(prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		all, _ := s.Status(context.Background()) // a failing ledger has an alert of its own
		for _, status := range all {
			var lag float64
			if status.OldestTime != nil {
				lag = max(0, s.Ledger.Now().Sub(timestamp.FromProto(status.OldestTime)).Seconds())
			}
			metrics <- prometheus.MustNewConstMetric(backlogMetric, prometheus.GaugeValue, float64(status.Backlog), status.Name)
			metrics <- prometheus.MustNewConstMetric(lagMetric, prometheus.GaugeValue, lag, status.Name)
		}
	}))
}
