package gateway

import (
	"context"
	"slices"
	"sync"
	"time"

	statuspb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// multiplexer carries a socket's requests and verdicts over one stream. That spares each a stream and a goroutine.
type multiplexer struct {
	// life ends with the stream, and its cause is the stream's error.
	life context.Context
	// ready wakes the sender, so that no caller blocks on the stream while approvald hangs.
	ready chan struct{}

	mu     sync.Mutex
	lastID uint64
	open   map[uint64]*multiplexedCall
	unsent []*approvaldv1.MultiplexRequest
}

type multiplexedCall struct {
	// respond runs under the multiplexer's lock, so it must neither block nor start another call.
	respond func(*approvaldv1.MultiplexResponse, error)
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
func (m *multiplexer) start(request *approvaldv1.MultiplexRequest, patience time.Duration, respond func(*approvaldv1.MultiplexResponse, error)) {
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
	request.CallId, m.open[id], m.unsent = id, call, append(m.unsent, request)
	select {
	case m.ready <- struct{}{}:
	default:
	}
}

func (m *multiplexer) run(gateway approvaldv1.GatewayServiceClient) error {
	stream, err := gateway.Multiplex(m.life)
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
		m.deliver(response.GetCallId(), response, failureOf(response))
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
		for request := m.takeUnsent(); request != nil; request = m.takeUnsent() {
			_ = stream.Send(request) // A failure ends the stream, and receiving tells why.
		}
	}
}

// takeUnsent takes one at a time, so that the others can still be given up while it is being sent.
func (m *multiplexer) takeUnsent() (request *approvaldv1.MultiplexRequest) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.unsent) > 0 {
		request, m.unsent[0], m.unsent = m.unsent[0], nil, m.unsent[1:]
	}
	return request
}

func failureOf(response *approvaldv1.MultiplexResponse) error {
	failed, ok := response.GetResponse().(*approvaldv1.MultiplexResponse_Failure)
	if !ok {
		return nil
	}
	var failure statuspb.Status
	if err := proto.Unmarshal(failed.Failure, &failure); err != nil {
		return err
	}
	return status.ErrorProto(&failure)
}

// deliver needs the lock.
func (m *multiplexer) deliver(id uint64, response *approvaldv1.MultiplexResponse, err error) {
	call := m.open[id]
	if call == nil {
		return
	}
	more := isPending(response.GetRequested())
	if !more {
		delete(m.open, id)
	}
	if call.overdue != nil && call.overdue.Stop() && more {
		call.overdue.Reset(call.patience)
	}
	call.respond(response, err)
}

func (m *multiplexer) giveUp(id uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unsent = slices.DeleteFunc(m.unsent, func(request *approvaldv1.MultiplexRequest) bool { return request.GetCallId() == id })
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
