package grpcapi

import (
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/conversation"
)

var _ = permit(table{
	pb.ConversationService_HandleMessage_FullMethodName: workers,
	pb.ConversationService_HandlePress_FullMethodName:   workers,
})

// Conversations serves ConversationService.
type Conversations struct {
	pb.UnsafeConversationServiceServer
	Service *conversation.Service
}

func (c Conversations) HandleMessage(ctx context.Context, req *pb.HandleMessageRequest) (*pb.HandleMessageResponse, error) {
	return c.Service.HandleMessage(ctx, callerOf(ctx), req)
}

func (c Conversations) HandlePress(ctx context.Context, req *pb.HandlePressRequest) (*pb.HandlePressResponse, error) {
	return c.Service.HandlePress(ctx, callerOf(ctx), req)
}
