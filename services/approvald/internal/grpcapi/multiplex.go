package grpcapi

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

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

const (
	// maxUnsentReplies is how many replies may wait for a stream before their calls wait too.
	maxUnsentReplies = 64
	// A message takes no further reply once it holds this much.
	fullMessageBytes = 32 << 10
	// maxIdleGoroutines bounds what a stream keeps of a burst.
	maxIdleGoroutines = 32
)

// multiplexer runs the calls of one Multiplex stream.
type multiplexer struct {
	approvals *lifecycle.Service
	guard     *guard
	stream    pb.GatewayService_MultiplexServer
	replies   chan *pb.MultiplexReply
	// running is held for reading by each call, so that taking it waits for them and admits no more.
	running sync.RWMutex
	idle    atomic.Int32
}

func (g Gateway) Multiplex(stream pb.GatewayService_MultiplexServer) error {
	ctx, cancel := context.WithCancelCause(stream.Context())
	defer cancel(nil)
	// Only a connection is sure to end, and with it this stream, when approvald stops.
	if callerOf(ctx).ConnectionID == "" {
		return fault.New(fault.Forbidden, "this method is for gateway connections", "Call RequestApproval and ResolveApproval instead.")
	}
	m := &multiplexer{approvals: g.Approvals, guard: ctx.Value(guardKey{}).(*guard), stream: stream, replies: make(chan *pb.MultiplexReply, maxUnsentReplies)}
	go func() { cancel(m.receive(ctx)) }()
	context.AfterFunc(ctx, func() {
		m.running.Lock()
		close(m.replies)
	})
	for first := range m.replies {
		if err := stream.Send(m.gather(first)); err != nil {
			cancel(err)
		}
	}
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// gather puts the replies that are waiting in one message with the first.
func (m *multiplexer) gather(first *pb.MultiplexReply) *pb.MultiplexResponse {
	// The other calls of the same commit are ready to run, and to reply.
	runtime.Gosched()
	replies := append(make([]*pb.MultiplexReply, 0, 1+len(m.replies)), first)
	for size := first.SizeVT(); size < fullMessageBytes && len(m.replies) > 0; {
		next := <-m.replies
		replies, size = append(replies, next), size+next.SizeVT()
	}
	return &pb.MultiplexResponse{Replies: replies}
}

func (m *multiplexer) receive(ctx context.Context) error {
	toIdle := make(chan *pb.MultiplexCall)
	defer close(toIdle)
	for {
		message, err := m.stream.Recv()
		if err != nil {
			return err
		}
		for _, call := range message.Calls {
			if !m.running.TryRLock() {
				return nil
			}
			select {
			case toIdle <- call:
			default:
				go m.work(ctx, call, toIdle)
			}
		}
	}
}

// work runs a call and stays for further ones, which are spared a new goroutine and the growing of its stack.
func (m *multiplexer) work(ctx context.Context, call *pb.MultiplexCall, further <-chan *pb.MultiplexCall) {
	heap.GrowStack()
	for call != nil {
		if err := m.run(ctx, call); err != nil {
			failure, _ := proto.Marshal(status.Convert(err).Proto())
			m.replies <- &pb.MultiplexReply{CallId: call.Id, Failure: failure}
		}
		m.running.RUnlock()
		call = nil
		if m.idle.Add(1) <= maxIdleGoroutines {
			call = <-further
		}
		m.idle.Add(-1)
	}
}

func (m *multiplexer) run(ctx context.Context, call *pb.MultiplexCall) (err error) {
	if verdict := call.GetResolve(); verdict != nil {
		_, err = m.guard.unary(ctx, verdict, resolveInfo, func(ctx context.Context, _ any) (any, error) {
			response, err := m.approvals.Resolve(callerOf(ctx), verdict)
			if err == nil {
				m.replies <- &pb.MultiplexReply{CallId: call.Id, Resolved: response}
			}
			return nil, err
		})
		return err
	}
	_, err = m.guard.unary(ctx, nil, legacyRequestInfo, func(ctx context.Context, _ any) (any, error) {
		return nil, m.approvals.RequestLegacy(ctx, callerOf(ctx), call.GetRequest(), func(state *pb.RequestLegacyApprovalResponse) error {
			m.replies <- &pb.MultiplexReply{CallId: call.Id, Requested: state.Approval, Route: state.Route}
			return nil
		})
	})
	return err
}
