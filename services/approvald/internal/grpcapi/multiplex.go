package grpcapi

import (
	"context"
	"errors"
	"io"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/heap"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
)

var (
	legacyRequestInfo = &grpc.UnaryServerInfo{FullMethod: pb.GatewayService_RequestLegacyApproval_FullMethodName}
	resolveInfo       = &grpc.UnaryServerInfo{FullMethod: pb.ApprovalService_ResolveApproval_FullMethodName}
)

// multiplexer runs the calls of one Multiplex stream.
type multiplexer struct {
	approvals *lifecycle.Service
	guard     *guard
	stream    pb.GatewayService_MultiplexServer
	sending   sync.Mutex
	// running is held for reading by each call, so that taking it waits for them and admits no more.
	running sync.RWMutex
}

func (g Gateway) Multiplex(stream pb.GatewayService_MultiplexServer) error {
	ctx, cancel := context.WithCancelCause(stream.Context())
	defer cancel(nil)
	// Only a connection is sure to end, and with it this stream, when approvald stops.
	if callerOf(ctx).ConnectionID == "" {
		return fault.New(fault.Forbidden, "this method is for gateway connections", "Call RequestApproval and ResolveApproval instead.")
	}
	m := &multiplexer{approvals: g.Approvals, guard: ctx.Value(guardKey{}).(*guard), stream: stream}
	go func() { cancel(m.receive(ctx)) }()
	<-ctx.Done()
	m.running.Lock()
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (m *multiplexer) receive(ctx context.Context) error {
	for {
		call, err := m.stream.Recv()
		if err != nil || !m.running.TryRLock() {
			return err
		}
		go func() {
			defer m.running.RUnlock()
			heap.GrowStack()
			if err := m.run(ctx, call); err != nil {
				failure, _ := proto.Marshal(status.Convert(err).Proto())
				// If this fails, so does the stream, and with it the call.
				_ = m.send(&pb.MultiplexResponse{CallId: call.CallId, Response: &pb.MultiplexResponse_Failure{Failure: failure}})
			}
		}()
	}
}

func (m *multiplexer) run(ctx context.Context, call *pb.MultiplexRequest) (err error) {
	if verdict := call.GetResolve(); verdict != nil {
		_, err = m.guard.unary(ctx, verdict, resolveInfo, func(ctx context.Context, _ any) (any, error) {
			response, err := m.approvals.Resolve(callerOf(ctx), verdict)
			if err != nil {
				return nil, err
			}
			return nil, m.send(&pb.MultiplexResponse{CallId: call.CallId, Response: &pb.MultiplexResponse_Resolved{Resolved: response}})
		})
		return err
	}
	_, err = m.guard.unary(ctx, nil, legacyRequestInfo, func(ctx context.Context, _ any) (any, error) {
		return nil, m.approvals.RequestLegacy(ctx, callerOf(ctx), call.GetRequest(), func(state *pb.RequestLegacyApprovalResponse) error {
			return m.send(&pb.MultiplexResponse{CallId: call.CallId, Response: &pb.MultiplexResponse_Requested{Requested: state}})
		})
	})
	return err
}

func (m *multiplexer) send(response *pb.MultiplexResponse) error {
	m.sending.Lock()
	defer m.sending.Unlock()
	return m.stream.Send(response)
}
