package channel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const healthAddrSetting = "APPROVALD_CHANNEL_HEALTH_ADDR"

// status is how the worker is doing.
type status struct {
	channel          string
	attached, active bool
	// opening is true until Open has succeeded.
	opening bool
	// problem is why the platform cannot be heard.
	problem string
}

type state struct {
	mu      sync.Mutex
	current status
}

func (s *state) snapshot() status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

func (s *state) update(change func(*status)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.current)
}

func (s *state) serveReady(w http.ResponseWriter, _ *http.Request) {
	switch now := s.snapshot(); {
	case now.problem != "":
		http.Error(w, now.problem, http.StatusServiceUnavailable)
	case !now.attached:
		http.Error(w, "not attached to approvald", http.StatusServiceUnavailable)
	case now.active:
		fmt.Fprintln(w, "active")
	default:
		fmt.Fprintln(w, "standby")
	}
}

func serveHealth(addr string, state *state, registry *prometheus.Registry) (io.Closer, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, Misconfigured(fmt.Errorf("%s: %w; give a free HOST:PORT", healthAddrSetting, err))
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", state.serveReady)
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	server := &http.Server{Handler: mux, ReadTimeout: callTimeout, WriteTimeout: callTimeout, IdleTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // it returns only once closed
	return server, nil
}

// checkHealth asks the worker that runs with the same settings whether it is ready.
func checkHealth(addr string) (string, error) {
	if addr == "" {
		return "", Misconfigured(fmt.Errorf("%s is not set; set it for the worker and for this command", healthAddrSetting))
	}
	client := http.Client{Timeout: 3 * time.Second, Transport: &http.Transport{}} // never through a proxy
	resp, err := client.Get("http://" + addr + "/readyz")
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, 4096))
	text := strings.TrimSpace(string(body))
	if resp.StatusCode != http.StatusOK {
		return "", errors.New(text)
	}
	return text, err
}

// announceReady does nothing outside systemd.
func announceReady() { _, _ = daemon.SdNotify(false, daemon.SdNotifyReady) }

func feedWatchdog(ctx context.Context, state *state) {
	period, _ := daemon.SdWatchdogEnabled(false)
	for period > 0 {
		state.snapshot() // blocks if the worker has locked up
		_, _ = daemon.SdNotify(false, daemon.SdNotifyWatchdog)
		select {
		case <-ctx.Done():
			return
		case <-time.After(period / 3):
		}
	}
}

type metrics struct {
	calls   *prometheus.HistogramVec
	answers *prometheus.CounterVec
}

func newMetrics(registry prometheus.Registerer, state *state) *metrics {
	factory := promauto.With(registry)
	gauge := func(name, help string, holds func(status) bool) {
		factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			if holds(state.snapshot()) {
				return 1
			}
			return 0
		})
	}
	gauge("approvald_worker_attached", "Whether the worker is attached to approvald.", func(s status) bool { return s.attached })
	gauge("approvald_worker_active", "Whether the worker is its channel's active one.", func(s status) bool { return s.active })
	gauge("approvald_worker_platform_problem", "Whether the worker cannot hear its platform.", func(s status) bool { return s.problem != "" })
	return &metrics{
		calls: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "approvald_worker_platform_call_seconds", Help: "Time taken to send or edit a message, by step and result.",
		}, []string{"step", "result"}),
		answers: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "approvald_worker_answers_total", Help: "Answers that people gave, by how they gave them and what came of them.",
		}, []string{"via", "result"}),
	}
}

func (m *metrics) observeCall(step string, took time.Duration, err error) {
	result := "ok"
	if _, limited := RetryDelay(err); limited {
		result = "rate-limited"
	} else if err != nil {
		result = "failed"
	}
	m.calls.WithLabelValues(step, result).Observe(took.Seconds())
}

func (m *metrics) countAnswer(via string, result Result) {
	m.answers.WithLabelValues(via, result.String()).Inc()
}
