package surface

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	gw "github.com/approvald/approvald/test/internal/gatewaytest"
)

// Socket is a gateway client. It reaches the API through the bridge.
type Socket struct {
	addr    func() (string, error)
	options gw.Options

	mu   sync.Mutex
	conn *gw.Conn
}

// NewSocket connects, when it has to, to the edge whose HOST:PORT addr returns at the time.
func NewSocket(addr func() (string, error), options gw.Options) *Socket {
	return &Socket{addr: addr, options: options}
}

// Admin returns the handshake of a new local device with the admin scope.
func Admin(sharedToken string) gw.Options {
	return gw.Options{Device: gw.NewDevice(), Scopes: gw.Scopes("admin"), Auth: map[string]string{"token": sharedToken}}
}

// Name implements Surface.
func (*Socket) Name() string { return NameSocket }

// Close drops the connection without a goodbye.
func (s *Socket) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil {
		s.conn.Close()
		s.conn = nil
	}
}

// Conn returns the connection, which is new if the last one has closed.
func (s *Socket) Conn(ctx context.Context) (_ *gw.Conn, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil && s.conn.IsOpen() {
		return s.conn, nil
	}
	s.conn, err = s.connect(ctx, s.options)
	return s.conn, err
}

func (s *Socket) connect(ctx context.Context, options gw.Options) (*gw.Conn, error) {
	addr, err := s.addr()
	if err != nil {
		return nil, err
	}
	conn, err := gw.Connect(ctx, "ws://"+addr, options)
	return conn, asStatus(err)
}

// Send calls one of the gateway protocol's own methods.
func (s *Socket) Send(ctx context.Context, method string, params gw.Params) (gw.Value, error) {
	conn, err := s.Conn(ctx)
	if err != nil {
		return gw.Value{}, err
	}
	payload, err := conn.Call(ctx, method, params)
	return payload, asStatus(err)
}

// Call implements Surface.
func (s *Socket) Call(ctx context.Context, method string, request, response proto.Message) error {
	payload, err := s.Send(ctx, "approvald.call", gw.Params{"method": method[1:], "request": json.RawMessage(protojson.Format(request))})
	if err != nil {
		return err
	}
	return protojson.Unmarshal([]byte(payload.String()), response)
}

// Follow implements Surface, on a connection of its own.
func (s *Socket) Follow(ctx context.Context, each func(*pb.SubscribeApprovalsResponse)) error {
	var ended error
	options := s.options
	options.OnEvent = func(conn *gw.Conn, event gw.Event) {
		if event.Name != "approvald.stream" || ended != nil {
			return
		}
		message := &pb.SubscribeApprovalsResponse{}
		if event.Payload.Get("end") == true {
			ended = errors.New("the stream ended: " + event.Payload.String())
		} else {
			ended = protojson.Unmarshal([]byte(event.Payload.At("message").String()), message)
		}
		if ended == nil {
			each(message)
			return
		}
		conn.Close()
	}
	conn, err := s.connect(ctx, options)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, conn.Close)()
	if _, err = conn.Call(ctx, "approvald.subscribe", Subscription("inbox")); err != nil {
		conn.Close()
	}
	// Only once the reader has ended is each called no more.
	_, _ = conn.Closed(context.Background())
	return cmp.Or(ended, asStatus(err), errors.New("the socket closed"))
}

// Subscription returns the parameters with which approvald.subscribe follows approvals passively.
func Subscription(label string) gw.Params {
	return gw.Params{"stream": label, "method": pb.ApprovalService_SubscribeApprovals_FullMethodName[1:], "request": gw.Params{"passive": true}}
}

// asStatus gives an error frame the form of a gRPC error. A refusal that names no reason of the API counts as invalid.
func asStatus(err error) error {
	frame, ok := errors.AsType[*gw.Error](err)
	if !ok {
		return err
	}
	reason := frame.Details.Str("reason")
	switch {
	case strings.HasPrefix(reason, "ERROR_REASON_"):
	case reason == "APPROVAL_NOT_FOUND":
		reason = pb.ErrorReason_ERROR_REASON_NOT_FOUND.String()
	case frame.Code == "UNAVAILABLE":
		return err
	default:
		reason = pb.ErrorReason_ERROR_REASON_INVALID_REQUEST.String()
	}
	detailed, err := status.New(codes.Unknown, frame.Message).WithDetails(&errdetails.ErrorInfo{
		Domain: "approvald", Reason: reason, Metadata: map[string]string{"next_step": frame.Details.Str("nextStep")},
	})
	return cmp.Or(err, detailed.Err())
}
