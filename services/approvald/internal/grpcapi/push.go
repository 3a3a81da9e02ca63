package grpcapi

import (
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/push"
)

var _ = permit(table{
	pb.PushService_GetPushKey_FullMethodName:             operators,
	pb.PushService_SetPushSubscription_FullMethodName:    operators,
	pb.PushService_DeletePushSubscription_FullMethodName: operators,
	pb.PushService_SendTestPush_FullMethodName:           operators,
})

// Push serves PushService.
type Push struct {
	pb.UnsafePushServiceServer
	Service *push.Service
}

func (p Push) GetPushKey(ctx context.Context, _ *pb.GetPushKeyRequest) (*pb.GetPushKeyResponse, error) {
	return &pb.GetPushKeyResponse{PublicKey: p.Service.PublicKey(), Subscribed: p.Service.Subscribed(callerOf(ctx))}, nil
}

func (p Push) SetPushSubscription(ctx context.Context, req *pb.SetPushSubscriptionRequest) (*pb.SetPushSubscriptionResponse, error) {
	return &pb.SetPushSubscriptionResponse{}, p.Service.Subscribe(callerOf(ctx), req)
}

func (p Push) DeletePushSubscription(ctx context.Context, _ *pb.DeletePushSubscriptionRequest) (*pb.DeletePushSubscriptionResponse, error) {
	return &pb.DeletePushSubscriptionResponse{}, p.Service.Unsubscribe(callerOf(ctx))
}

func (p Push) SendTestPush(ctx context.Context, _ *pb.SendTestPushRequest) (*pb.SendTestPushResponse, error) {
	return &pb.SendTestPushResponse{}, p.Service.SendTest(ctx, callerOf(ctx))
}
