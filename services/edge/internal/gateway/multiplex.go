package gateway

import (
	"context"
	"slices"
	"sync"
	"time"

	statuspb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/fastproto"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// maxCallsPerMessage keeps a message of the largest calls well under what approvald takes.
const maxCallsPerMessage = 32

// fastCodec is for the streams that carry every request and verdict.
var fastCodec = grpc.ForceCodecV2(fastproto.Trusting)

// multiplexer carries a socket's requests and verdicts over one stream. That spares each a stream and a goroutine.
type multiplexer struct {
	// life ends with the stream, and its cause is the stream's error.
	life context.Context
	// ready wakes the sender, so that no caller blocks on the stream while approvald hangs.
	ready chan struct{}

	mu     sync.Mutex
	lastID uint64
	open   map[uint64]*multiplexedCall
	unsent []*approvaldv1.MultiplexCall
}

type multiplexedCall struct {
	// respond runs under the multiplexer's lock, so it must neither block nor start another call.
	respond func(*approvaldv1.MultiplexReply, error)
	// overdue fires once patience has passed without a response. It is nil for a call that has no limit.
	overdue  *time.Timer
	patience time.Duration
}

// currentMultiplexer opens a stream for the first call, and for the first after a stream has failed.
func (s *socket) currentMultiplexer() *multiplexer {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.multiplexer == nil || s.multiplexer.life.Err() != nil {
		life, end := context.WithCancelCause(s.ctx)
		m := &multiplexer{life: life, ready: make(chan struct{}, 1), open: map[uint64]*multiplexedCall{}}
		go func() {
			end(m.run(s.gateway))
			m.failAll()
		}()
		s.multiplexer = m
	}
	return s.multiplexer
}

// start sends a call. respond gets each state of a request up to one that is not pending, or a verdict's one response,
// or an error that ends the call.
func (m *multiplexer) start(request *approvaldv1.MultiplexCall, patience time.Duration, respond func(*approvaldv1.MultiplexReply, error)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.life.Err() != nil {
		respond(nil, context.Cause(m.life))
		return
	}
	m.lastID++
	id, call := m.lastID, &multiplexedCall{respond: respond, patience: patience}
	if patience > 0 {
		call.overdue = time.AfterFunc(patience, func() { m.giveUp(id) })
	}
	request.Id, m.open[id], m.unsent = id, call, append(m.unsent, request)
	select {
	case m.ready <- struct{}{}:
	default:
	}
}

func (m *multiplexer) run(gateway approvaldv1.GatewayServiceClient) error {
	stream, err := gateway.Multiplex(m.life, fastCodec)
	if err != nil {
		return err
	}
	go m.send(stream)
	for {
		response, err := stream.Recv()
		if err != nil {
			return err
		}
		m.mu.Lock()
		for _, reply := range response.GetReplies() {
			m.deliver(reply.GetCallId(), reply, failureOf(reply))
		}
		m.mu.Unlock()
	}
}

func (m *multiplexer) send(stream approvaldv1.GatewayService_MultiplexClient) {
	for {
		select {
		case <-m.ready:
		case <-m.life.Done():
			return
		}
		for calls := m.takeUnsent(); len(calls) > 0; calls = m.takeUnsent() {
			_ = stream.Send(&approvaldv1.MultiplexRequest{Calls: calls}) // A failure ends the stream, and receiving tells why.
		}
	}
}

// takeUnsent takes the calls of one message. The others can still be given up while that is being sent.
func (m *multiplexer) takeUnsent() []*approvaldv1.MultiplexCall {
	m.mu.Lock()
	defer m.mu.Unlock()
	taken := slices.Clone(m.unsent[:min(len(m.unsent), maxCallsPerMessage)])
	clear(m.unsent[:len(taken)])
	m.unsent = m.unsent[len(taken):]
	return taken
}

func failureOf(reply *approvaldv1.MultiplexReply) error {
	if len(reply.GetFailure()) == 0 {
		return nil
	}
	var failure statuspb.Status
	if err := proto.Unmarshal(reply.GetFailure(), &failure); err != nil {
		return err
	}
	return status.ErrorProto(&failure)
}

// deliver needs the lock.
func (m *multiplexer) deliver(id uint64, reply *approvaldv1.MultiplexReply, err error) {
	call := m.open[id]
	if call == nil {
		return
	}
	more := isPending(reply.GetRequested())
	if !more {
		delete(m.open, id)
	}
	if call.overdue != nil && call.overdue.Stop() && more {
		call.overdue.Reset(call.patience)
	}
	call.respond(reply, err)
}

func (m *multiplexer) giveUp(id uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unsent = slices.DeleteFunc(m.unsent, func(call *approvaldv1.MultiplexCall) bool { return call.GetId() == id })
	m.deliver(id, nil, context.DeadlineExceeded)
}

func (m *multiplexer) failAll() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unsent = nil
	for id := range m.open {
		m.deliver(id, nil, context.Cause(m.life))
	}
}
