package gateway

import (
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/edge/internal/apijson"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

// The bridge offers the gRPC API in protojson, for what the protocol's closed schemas have no room for.
var bridgeMethods = map[string]method{
	"approvald.call":        {role: roleOperator, handle: withParams(bridgeCall)},
	"approvald.subscribe":   {role: roleOperator, ordered: true, handle: withParams(bridgeSubscribe)},
	"approvald.unsubscribe": {role: roleOperator, ordered: true, handle: withParams(bridgeUnsubscribe)},
}

const bridgeEvent = "approvald.stream"

// bridgedServices leaves out what only edge or a channel worker may call.
var bridgedServices = []string{
	"approvald.v1.AdminService",
	"approvald.v1.ApprovalService",
	"approvald.v1.AuditService",
	"approvald.v1.DeviceService",
	"approvald.v1.GrantService",
	"approvald.v1.InboxService",
	"approvald.v1.JobService",
	"approvald.v1.NodeService",
	"approvald.v1.PasskeyService",
	"approvald.v1.PushService",
	"approvald.v1.RuleService",
	"approvald.v1.SessionService",
}

type bridgeParams struct {
	Method  wire.Text      `json:"method" rule:"required max=256"`
	Request jsontext.Value `json:"request"`
}

// bridged is a call that is ready to be sent.
type bridged struct {
	path     string
	request  proto.Message
	response protoreflect.MessageType
}

func (p *bridgeParams) prepare(streaming bool) (*bridged, error) {
	service, name, _ := strings.Cut(string(p.Method), "/")
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(service + "." + name))
	rpc, ok := found.(protoreflect.MethodDescriptor)
	if !ok || !slices.Contains(bridgedServices, service) || rpc.IsStreamingClient() {
		return nil, invalidBridgeCall("unknown method: " + string(p.Method))
	}
	if rpc.IsStreamingServer() != streaming {
		return nil, invalidBridgeCall("use approvald.subscribe for streams, and approvald.call for all other methods")
	}
	input, err := protoregistry.GlobalTypes.FindMessageByName(rpc.Input().FullName())
	if err != nil {
		return nil, err
	}
	b := &bridged{path: "/" + string(p.Method), request: input.New().Interface()}
	if !isAbsent(p.Request) {
		if err := apijson.Unmarshal(p.Request, b.request); err != nil {
			return nil, invalidBridgeCall(cut("invalid request: "+err.Error(), 300))
		}
	}
	b.response, err = protoregistry.GlobalTypes.FindMessageByName(rpc.Output().FullName())
	return b, err
}

// receive fills a new response message and returns its JSON.
func (b *bridged) receive(fill func(any) error) (jsontext.Value, error) {
	response := b.response.New().Interface()
	if err := fill(response); err != nil {
		return nil, err
	}
	return protojson.Marshal(response)
}

func invalidBridgeCall(message string) error {
	return wire.Invalid("%s", message).With(wire.Object{"reason": approvaldv1.ErrorReason_ERROR_REASON_INVALID_REQUEST.String()})
}

// bridgeError keeps approvald's reason and next step apart from the message.
func bridgeError(err error) *wire.Error {
	fault, reason := clientError(err, false), sdk.Reason(err)
	switch reason {
	case approvaldv1.ErrorReason_ERROR_REASON_UNSPECIFIED, approvaldv1.ErrorReason_ERROR_REASON_UNAUTHENTICATED:
		return fault
	case approvaldv1.ErrorReason_ERROR_REASON_FORBIDDEN:
		fault.Code = wire.CodeForbidden
	default:
	}
	fault.Message = status.Convert(err).Message()
	return fault.With(wire.Object{"reason": reason.String(), "nextStep": sdk.NextStep(err)})
}

func bridgeCall(c *call, p *bridgeParams) (any, error) {
	b, err := p.prepare(false)
	if err != nil {
		return nil, err
	}
	response, err := b.receive(func(response any) error { return c.options.Approvald.Invoke(c.ctx, b.path, b.request, response) })
	if err != nil {
		return nil, bridgeError(err)
	}
	return response, nil
}

type streamParams struct {
	Stream wire.Text `json:"stream" rule:"required max=128"`
}

func (p *streamParams) key() streamKey { return streamKey{bridged: true, name: string(p.Stream)} }

func bridgeUnsubscribe(c *call, p *streamParams) (any, error) {
	c.cancelStream(p.key())
	return okPayload, nil
}

func bridgeSubscribe(c *call, p *struct {
	streamParams
	bridgeParams
}) (any, error) {
	b, err := p.prepare(true)
	if err != nil {
		return nil, err
	}
	st, err := c.openStream(p.key())
	if err != nil {
		return nil, err
	}
	s := c.socket
	return followed{okPayload, func() { go s.followBridged(st, b) }}, nil
}

func (s *socket) followBridged(st *stream, b *bridged) {
	defer s.dropStream(st)
	end := wire.Object{"stream": st.key.name, "end": true}
	if err := s.relay(st, b); !errors.Is(err, io.EOF) {
		end["error"] = bridgeError(err)
	}
	s.broadcastOn(st, bridgeEvent, end)
}

func (s *socket) relay(st *stream, b *bridged) error {
	source, err := s.options.Approvald.NewStream(st.ctx, &grpc.StreamDesc{ServerStreams: true}, b.path)
	if err != nil {
		return err
	}
	// io.EOF means that the stream has already failed, and receiving tells why.
	if err := source.SendMsg(b.request); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := source.CloseSend(); err != nil {
		return err
	}
	for {
		message, err := b.receive(source.RecvMsg)
		if err != nil {
			return err
		}
		s.broadcastOn(st, bridgeEvent, wire.Object{"stream": st.key.name, "message": message})
		// An export comes faster than any network takes it, and would get its reader dropped as a slow consumer.
		if b.path == approvaldv1.AuditService_ExportJournal_FullMethodName && !s.out.flush() {
			return net.ErrClosed
		}
	}
}
