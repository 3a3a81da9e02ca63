package channel_test

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

// startProxy passes a worker's calls on to approvald through interceptors, and returns the address for the worker.
// An Empty keeps the fields that it does not know, so it carries any message.
func startProxy(t *testing.T, stack *teststack.Stack, interceptors []grpc.UnaryClientInterceptor) string {
	client, err := sdk.Dial(sdk.Config{
		Addr: stack.Addr, Token: stack.Token("channel-memory"), DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(interceptors...)},
	})
	require.NoError(t, err)
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, worker grpc.ServerStream) error {
		method, _ := grpc.MethodFromServerStream(worker)
		var request, reply emptypb.Empty
		if err := worker.RecvMsg(&request); err != nil {
			return err
		}
		if method == pb.ChannelService_AttachWorker_FullMethodName {
			return relayStream(worker.Context(), client.Conn(), method, &request, worker)
		}
		if err := client.Conn().Invoke(worker.Context(), method, &request, &reply); err != nil {
			return err
		}
		return worker.SendMsg(&reply)
	}))
	addr := stack.Addr + ".proxy"
	listener, err := net.Listen("unix", strings.TrimPrefix(addr, "unix:"))
	require.NoError(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		server.Stop()
		client.Close()
	})
	return addr
}

func relayStream(ctx context.Context, conn grpc.ClientConnInterface, method string, request any, to grpc.ServerStream) error {
	from, err := conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, method)
	if err != nil {
		return err
	}
	for err = errors.Join(from.SendMsg(request), from.CloseSend()); err == nil; {
		var message emptypb.Empty
		if err = from.RecvMsg(&message); err == nil {
			err = to.SendMsg(&message)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
