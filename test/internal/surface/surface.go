// Package surface reaches approvald's API over gRPC, a WebSocket or REST, with the same messages and errors on each.
package surface

import (
	"context"

	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// The names of the surfaces.
const (
	NameGRPC   = "gRPC"
	NameSocket = "WebSocket"
	NameREST   = "REST"
)

// Surface is one caller's way to approvald. It connects again after an outage, but never repeats a call.
type Surface interface {
	Name() string
	// Call takes a method's full name. A refusal by approvald has an sdk.Reason.
	Call(ctx context.Context, method string, request, response proto.Message) error
	// Follow passes on each message of one passive subscription, and returns why that ended.
	Follow(ctx context.Context, each func(*pb.SubscribeApprovalsResponse)) error
	Close()
}

// GRPC calls approvald directly.
func GRPC(client *sdk.Client) Surface { return direct{client} }

type direct struct{ client *sdk.Client }

func (direct) Name() string { return NameGRPC }

func (d direct) Close() { _ = d.client.Close() }

func (d direct) Call(ctx context.Context, method string, request, response proto.Message) error {
	return d.client.Conn().Invoke(ctx, method, request, response)
}

func (d direct) Follow(ctx context.Context, each func(*pb.SubscribeApprovalsResponse)) error {
	stream, err := d.client.Approvals().SubscribeApprovals(ctx, &pb.SubscribeApprovalsRequest{Passive: true})
	for err == nil {
		var message *pb.SubscribeApprovalsResponse
		if message, err = stream.Recv(); err == nil {
			each(message)
		}
	}
	return err
}

// At is the address of an edge that does not move.
func At(addr string) func() (string, error) { return func() (string, error) { return addr, nil } }
