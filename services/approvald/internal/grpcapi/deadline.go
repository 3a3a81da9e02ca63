package grpcapi

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/tap"

	"github.com/approvald/approvald/internal/heap"
)

const (
	// arrivalTimeout bounds what can be done without a token: sending a request, which gRPC reads before
	// the guard is asked, and keeping a public stream open.
	arrivalTimeout = 30 * time.Second
	// idleTimeout closes a connection that has no call. Clients reconnect by themselves.
	idleTimeout = 2 * time.Minute
)

type arrivalKey struct{}

// limitArrival returns the options that cancel a call which has not reached the guard within timeout.
// They must come before the guard's.
func limitArrival(timeout time.Duration) []grpc.ServerOption {
	arrived := func(ctx context.Context) {
		ctx.Value(arrivalKey{}).(*time.Timer).Stop()
		heap.GrowStack()
	}
	return []grpc.ServerOption{
		grpc.InTapHandle(func(ctx context.Context, _ *tap.Info) (context.Context, error) {
			ctx, cancel := context.WithCancel(ctx)
			return context.WithValue(ctx, arrivalKey{}, time.AfterFunc(timeout, cancel)), nil
		}),
		grpc.ChainUnaryInterceptor(func(ctx context.Context, req any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
			arrived(ctx)
			return handle(ctx, req)
		}),
		grpc.ChainStreamInterceptor(func(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			if permissions[info.FullMethod].public {
				defer arrived(stream.Context())
			} else {
				arrived(stream.Context())
			}
			return handle(service, stream)
		}),
	}
}
