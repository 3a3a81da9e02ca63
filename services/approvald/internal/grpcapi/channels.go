package grpcapi

import (
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/delivery"
)

var _ = permit(table{
	pb.ChannelService_AttachWorker_FullMethodName:     workers,
	pb.ChannelService_RenewLease_FullMethodName:       workers,
	pb.ChannelService_ReportTask_FullMethodName:       workers,
	pb.ChannelService_GetCard_FullMethodName:          workers,
	pb.ChannelService_AdoptCard_FullMethodName:        workers,
	pb.ChannelService_ResendCards_FullMethodName:      workers,
	pb.ChannelService_RedeemChatInvite_FullMethodName: workers,
	pb.ChannelService_ListChannels_FullMethodName:     admins,
})

// Channels serves ChannelService.
type Channels struct {
	pb.UnsafeChannelServiceServer
	Outbox *delivery.Outbox
	Chats  *delivery.Chats
}

func (c Channels) AttachWorker(req *pb.AttachWorkerRequest, stream pb.ChannelService_AttachWorkerServer) error {
	return c.Outbox.AttachWorker(stream.Context(), callerOf(stream.Context()), req, stream.Send)
}

func (c Channels) RenewLease(ctx context.Context, req *pb.RenewLeaseRequest) (*pb.RenewLeaseResponse, error) {
	return c.Outbox.RenewLease(callerOf(ctx), req)
}

func (c Channels) ReportTask(ctx context.Context, req *pb.ReportTaskRequest) (*pb.ReportTaskResponse, error) {
	return c.Outbox.ReportTask(callerOf(ctx), req)
}

func (c Channels) GetCard(ctx context.Context, req *pb.GetCardRequest) (*pb.GetCardResponse, error) {
	return c.Chats.GetCard(ctx, callerOf(ctx), req)
}

func (c Channels) AdoptCard(ctx context.Context, req *pb.AdoptCardRequest) (*pb.AdoptCardResponse, error) {
	return c.Chats.AdoptCard(ctx, callerOf(ctx), req)
}

func (c Channels) ResendCards(ctx context.Context, req *pb.ResendCardsRequest) (*pb.ResendCardsResponse, error) {
	return c.Chats.ResendCards(callerOf(ctx), req)
}

func (c Channels) RedeemChatInvite(ctx context.Context, req *pb.RedeemChatInviteRequest) (*pb.RedeemChatInviteResponse, error) {
	return c.Chats.RedeemChatInvite(callerOf(ctx), req)
}

func (c Channels) ListChannels(ctx context.Context, _ *pb.ListChannelsRequest) (*pb.ListChannelsResponse, error) {
	statuses, err := c.Outbox.Statuses(ctx)
	return &pb.ListChannelsResponse{Channels: statuses}, err
}
