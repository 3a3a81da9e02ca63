package lifecycle

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
)

// observer counts and logs what happens to approvals.
type observer struct {
	log                                            *zap.Logger
	requests, settlements, verdicts, routes, calls *prometheus.CounterVec
	orphans                                        prometheus.Counter
	decisionTime, audience                         prometheus.Histogram
}

func newObserver(log *zap.Logger, registry prometheus.Registerer, pending func() int) *observer {
	factory := promauto.With(registry)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "approvald_pending", Help: "Approvals waiting for an answer."}, func() float64 { return float64(pending()) })
	o := &observer{
		log:         log,
		requests:    counters("approvald_requests_total", "Approvals stored.", "kind"),
		settlements: counters("approvald_settlements_total", "Approvals settled.", "kind", "status", "reason"),
		verdicts:    counters("approvald_verdicts_total", "Reviewers' answers, by how their race ended.", "outcome"),
		routes:      counters("approvald_routes_total", "Requests, by the route found for them.", "route"),
		calls:       counters("approvald_calls_total", "Settled calls, by what decided them.", "decided_by"),
		orphans:     factory.NewCounter(prometheus.CounterOpts{Name: "approvald_orphans_cancelled_total", Help: "Approvals that an older epoch left pending."}),
		decisionTime: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "approvald_decision_seconds", Help: "Time from a request to a reviewer's decision.", Buckets: prometheus.ExponentialBuckets(1, 2, 13),
		}),
		audience: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "approvald_audience_size", Help: "Sessions that observe an approval.", Buckets: prometheus.ExponentialBuckets(1, 2, 7),
		}),
	}
	// An alert on an increase needs the series to exist before the first one.
	for _, kind := range words.All[pb.Kind]() {
		o.settlements.WithLabelValues(kind, words.Of(approval.Denied), words.Of(pb.Reason_REASON_NO_ROUTE))
		o.settlements.WithLabelValues(kind, words.Of(approval.Expired), words.Of(pb.Reason_REASON_TIMEOUT))
	}
	o.calls.WithLabelValues(config.SelfGuard)
	return o
}

func (o *observer) countVerdict(r *approval.Record, attempted pb.Decision, applied bool) {
	outcome := "conflict"
	switch {
	case applied:
		outcome = "winner"
	case r.Status == approval.Pending:
		outcome = "vote"
	case r.Status == approval.Expired:
		outcome = "expired"
	case r.Outcome.Reason == pb.Reason_REASON_USER && r.Outcome.Decision == attempted:
		outcome = "idempotent"
	}
	o.verdicts.WithLabelValues(outcome).Inc()
}

// decidedBy names no rule of the configuration, so that the metric has few labels.
func decidedBy(o approval.Outcome) string {
	switch {
	case o.Reason == pb.Reason_REASON_USER || o.Reason == pb.Reason_REASON_MALFORMED_VERDICT:
		return "person"
	case o.Reason == pb.Reason_REASON_GRANT:
		return "grant"
	case o.Reason != pb.Reason_REASON_RULE:
		return "nobody"
	case o.Rules[0] == config.SelfGuard || o.Rules[0] == config.PlainReads:
		return o.Rules[0]
	case o.Decision == approval.Deny:
		return "deny-rule"
	}
	return "allow-rule"
}

// observe counts a transition and logs it, without any of its content.
func (o *observer) observe(r *approval.Record, event approval.Event) {
	kind := words.Of(r.Kind)
	fields := append(make([]zap.Field, 0, 6),
		zap.String("id", r.ID), zap.String("kind", kind), zap.String("session", r.Source.SessionKey), zap.String("status", words.Of(r.Status)))
	switch event {
	case approval.Requested:
		o.requests.WithLabelValues(kind).Inc()
		o.audience.Observe(float64(len(r.Audience)))
		o.log.Info("approval requested", fields...)
	case approval.Settled:
		latency := r.Outcome.Resolved.Sub(r.Created)
		o.settlements.WithLabelValues(kind, words.Of(r.Status), words.Of(r.Outcome.Reason)).Inc()
		o.calls.WithLabelValues(decidedBy(r.Outcome)).Inc()
		if r.Outcome.Reason == pb.Reason_REASON_USER {
			o.decisionTime.Observe(latency.Seconds())
		}
		o.log.Info("approval settled", append(fields, zap.String("reason", words.Of(r.Outcome.Reason)), zap.Duration("latency", latency))...)
	case approval.Voted:
		o.log.Info("approval voted on", append(fields, zap.Int("votes", len(r.Votes)))...)
	case approval.Escalated:
		o.log.Info("approval escalated", fields...)
	case approval.Used:
		o.log.Info("approval consumed", fields...)
	}
}
