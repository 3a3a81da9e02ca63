package gateway

import (
	"context"
	"sync"

	statuspb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// maxMultiplexedBytes is the largest frame whose call shares its socket's stream. A larger one could be more than
// gRPC takes, in size or in nesting, which would end the stream for all other calls.
const maxMultiplexedBytes = 8 << 10

// requestApproval stores a request. Each call of the result gives its next state, until ctx ends.
func (c *call) requestApproval(ctx context.Context, request *approvaldv1.RequestApprovalRequest) (func() (*approvaldv1.RequestLegacyApprovalResponse, error), error) {
	if c.size > maxMultiplexedBytes {
		states, err := c.gateway.RequestLegacyApproval(ctx, &approvaldv1.RequestLegacyApprovalRequest{Request: request})
		if err != nil {
			return nil, err
		}
		return states.Recv, nil
	}
	started, err := c.currentMultiplexer().start(ctx, &approvaldv1.MultiplexRequest{Call: &approvaldv1.MultiplexRequest_Request{Request: request}})
	return func() (*approvaldv1.RequestLegacyApprovalResponse, error) {
		response, err := started.next(ctx)
		return response.GetRequested(), err
	}, err
}

func (c *call) resolve(request *approvaldv1.ResolveApprovalRequest) (*approvaldv1.ResolveApprovalResponse, error) {
	if c.size > maxMultiplexedBytes {
		return c.approvals.ResolveApproval(c.ctx, request)
	}
	started, err := c.currentMultiplexer().start(c.ctx, &approvaldv1.MultiplexRequest{Call: &approvaldv1.MultiplexRequest_Resolve{Resolve: request}})
	if err != nil {
		return nil, err
	}
	response, err := started.next(c.ctx)
	return response.GetResolved(), err
}

// multiplexer carries a socket's requests and verdicts over one stream, which costs less than a stream for each.
type multiplexer struct {
	// outgoing keeps callers from blocking on the stream, so that their timeouts hold while approvald hangs.
	outgoing chan *approvaldv1.MultiplexRequest
	// life ends with the stream, and its cause is the stream's error.
	life context.Context

	mu     sync.Mutex
	lastID uint64
	open   map[uint64]*multiplexedCall
}

type multiplexedCall struct {
	life context.Context
	// responses has room for all of a call's, so that a caller who has given up blocks nobody.
	responses chan *approvaldv1.MultiplexResponse
}

// currentMultiplexer opens a stream for the first call, and for the first after a stream has failed.
func (s *socket) currentMultiplexer() *multiplexer {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.multiplexer == nil || s.multiplexer.life.Err() != nil {
		life, end := context.WithCancelCause(s.ctx)
		m := &multiplexer{outgoing: make(chan *approvaldv1.MultiplexRequest, 16), life: life, open: map[uint64]*multiplexedCall{}}
		go func() { end(m.run(s.gateway)) }()
		s.multiplexer = m
	}
	return s.multiplexer
}

func (m *multiplexer) run(gateway approvaldv1.GatewayServiceClient) error {
	stream, err := gateway.Multiplex(m.life)
	if err != nil {
		return err
	}
	go func() {
		for {
			select {
			case request := <-m.outgoing:
				_ = stream.Send(request) // A failure ends the stream, and receiving tells why.
			case <-m.life.Done():
				return
			}
		}
	}()
	for {
		response, err := stream.Recv()
		if err != nil {
			return err
		}
		m.deliver(response)
	}
}

func (m *multiplexer) deliver(response *approvaldv1.MultiplexResponse) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if call := m.open[response.GetCallId()]; call != nil {
		call.responses <- response
	}
	if response.GetRequested().GetApproval().GetStatus() != approvaldv1.Status_STATUS_PENDING {
		delete(m.open, response.GetCallId())
	}
}

func (m *multiplexer) start(ctx context.Context, request *approvaldv1.MultiplexRequest) (*multiplexedCall, error) {
	call := &multiplexedCall{life: m.life, responses: make(chan *approvaldv1.MultiplexResponse, 2)}
	m.mu.Lock()
	m.lastID++
	request.CallId, m.open[m.lastID] = m.lastID, call
	m.mu.Unlock()
	select {
	case m.outgoing <- request:
		return call, nil
	case <-m.life.Done():
		return nil, context.Cause(m.life)
	case <-ctx.Done():
		m.deliver(&approvaldv1.MultiplexResponse{CallId: request.GetCallId()})
		return nil, ctx.Err()
	}
}

func (c *multiplexedCall) next(ctx context.Context) (*approvaldv1.MultiplexResponse, error) {
	var response *approvaldv1.MultiplexResponse
	select {
	case response = <-c.responses:
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-c.life.Done():
		// The verdict may have come just before the stream's end.
		if len(c.responses) == 0 {
			return nil, context.Cause(c.life)
		}
		response = <-c.responses
	}
	failed, ok := response.GetResponse().(*approvaldv1.MultiplexResponse_Failure)
	if !ok {
		return response, nil
	}
	var failure statuspb.Status
	if err := proto.Unmarshal(failed.Failure, &failure); err != nil {
		return nil, err
	}
	return nil, status.ErrorProto(&failure)
}
