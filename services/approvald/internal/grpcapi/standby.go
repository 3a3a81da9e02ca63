package grpcapi

import (
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/approvald/approvald/internal/settings"
)

// errNotActive has no reason attached, so clients take it as they take a lost connection: the call may have had its effect.
var errNotActive = status.Error(codes.Unavailable, "this approvald is not the active one; list every approvald in APPROVALD_ADDR, between commas")

// NewStandby returns a server that refuses every call, and whose health check leads clients to another.
func NewStandby() (*grpc.Server, *health.Server) {
	s := grpc.NewServer(append(connectionOptions(), grpc.UnknownServiceHandler(func(any, grpc.ServerStream) error { return errNotActive }))...)
	checks := health.NewServer()
	checks.SetServingStatus("", healthpb.HealthCheckResponse_NOT_SERVING)
	checks.SetServingStatus(settings.HealthActive, healthpb.HealthCheckResponse_NOT_SERVING)
	checks.SetServingStatus(settings.HealthRunning, healthpb.HealthCheckResponse_SERVING)
	healthpb.RegisterHealthServer(s, checks)
	return s, checks
}
