package grpcapi

import (
	"context"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/test/bufconn"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

// slowAnswer takes an hour over a wait.
type slowAnswer struct{ pb.ApprovalServiceServer }

func (slowAnswer) WaitApproval(ctx context.Context, _ *pb.WaitApprovalRequest) (*pb.WaitApprovalResponse, error) {
	time.Sleep(time.Hour)
	return &pb.WaitApprovalResponse{}, ctx.Err()
}

func TestOnlyACallWithATokenHoldsAConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener := bufconn.Listen(1 << 20)
		server, _ := New(zap.NewNop(), prometheus.NewRegistry(), leased, noHold, oneCaller{&access.Caller{Role: access.Agent}})
		server.RegisterService(&pb.ApprovalService_ServiceDesc, slowAnswer{})
		go func() { _ = server.Serve(listener) }()
		defer server.Stop()
		conn, err := grpc.NewClient("passthrough:///test", grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithIdleTimeout(0),
			grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) { return listener.Dial() }))
		require.NoError(t, err)
		defer conn.Close()
		ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour)
		defer cancel()

		began := time.Now()
		silent, err := conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true}, pb.ApprovalService_WaitApproval_FullMethodName)
		require.NoError(t, err)
		watch, err := healthpb.NewHealthClient(conn).Watch(ctx, &healthpb.HealthCheckRequest{})
		for err == nil {
			_, err = watch.Recv()
		}
		require.Error(t, silent.RecvMsg(&pb.WaitApprovalResponse{}))
		assert.Equal(t, arrivalTimeout, time.Since(began))

		_, err = pb.NewApprovalServiceClient(conn).WaitApproval(metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer x"), &pb.WaitApprovalRequest{})
		require.NoError(t, err)

		time.Sleep(2 * idleTimeout)
		assert.Equal(t, connectivity.Idle, conn.GetState())
	})
}
