package grpcapi

import (
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/inbox"
)

var inboxReaders = rule{scope: access.ScopeAdmin, roles: []access.Role{access.Agent}}

var _ = permit(table{
	pb.InboxService_SendMessage_FullMethodName:  writers,
	pb.InboxService_ListMessages_FullMethodName: inboxReaders,
	pb.InboxService_AckMessages_FullMethodName:  inboxReaders,
})

// Inbox serves InboxService.
type Inbox struct {
	pb.UnsafeInboxServiceServer
	Service *inbox.Service
}

func (i Inbox) SendMessage(ctx context.Context, req *pb.SendMessageRequest) (*pb.SendMessageResponse, error) {
	return i.Service.Send(callerOf(ctx), req)
}

func (i Inbox) ListMessages(ctx context.Context, req *pb.ListMessagesRequest) (*pb.ListMessagesResponse, error) {
	return i.Service.List(ctx, callerOf(ctx), req)
}

func (i Inbox) AckMessages(ctx context.Context, req *pb.AckMessagesRequest) (*pb.AckMessagesResponse, error) {
	return i.Service.Ack(callerOf(ctx), req)
}
