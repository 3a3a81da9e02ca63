// Package grpcapi puts approvald's packages behind gRPC. It decides who may call what, and nothing else.
package grpcapi

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	"github.com/approvald/approvald/internal/fastproto"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/words"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const (
	maxRequestBytes = 4 << 20
	// A fixed window spares a ping for every burst of messages, which gRPC sends to size it.
	flowWindowBytes = 1 << 20
)

// New returns a server with health and reflection, whose every RPC is behind the permission table.
// Callers are tried against the authenticators in order.
func New(log *zap.Logger, metrics prometheus.Registerer, leased func() bool, unconfirmed Unconfirmed, authenticators ...Authenticator) (*grpc.Server, *health.Server) {
	g := &guard{
		authenticators: authenticators, leased: leased, unconfirmed: unconfirmed, log: log,
		refusals: promauto.With(metrics).NewCounterVec(
			prometheus.CounterOpts{Name: "approvald_errors_total", Help: "Calls that were refused or failed."}, []string{"reason"}),
	}
	g.refusals.WithLabelValues(words.Of(fault.Storage))
	g.refusals.WithLabelValues(words.Of(fault.Internal))
	g.refusals.WithLabelValues(words.Of(fault.Unauthenticated))
	s := grpc.NewServer(append(slices.Concat(limitArrival(arrivalTimeout), connectionOptions()),
		grpc.ChainUnaryInterceptor(limitSize, g.unary), grpc.ChainStreamInterceptor(g.stream),
		grpc.MaxRecvMsgSize(maxRequestBytes+settings.MaxAttachmentBytes), grpc.ForceServerCodecV2(fastproto.Encoding),
	)...)
	checks := health.NewServer()
	checks.SetServingStatus(settings.HealthActive, healthpb.HealthCheckResponse_SERVING)
	checks.SetServingStatus(settings.HealthRunning, healthpb.HealthCheckResponse_SERVING)
	healthpb.RegisterHealthServer(s, checks)
	reflection.Register(s)
	return s, checks
}

func connectionOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.ConnectionTimeout(15 * time.Second),
		grpc.StaticStreamWindowSize(flowWindowBytes), grpc.StaticConnWindowSize(16 * flowWindowBytes),
		// A peer that has vanished must stop counting as a route.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 20 * time.Second, Timeout: 20 * time.Second, MaxConnectionIdle: idleTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
	}
}
