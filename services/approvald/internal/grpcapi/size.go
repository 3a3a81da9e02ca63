package grpcapi

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// limitSize keeps the room for attachments to the calls that take them. It refuses as gRPC itself does.
func limitSize(ctx context.Context, req any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	switch message := req.(type) {
	case *pb.RequestApprovalRequest, *pb.ConsumeApprovalRequest:
	case proto.Message:
		if proto.Size(message) > maxRequestBytes {
			return nil, status.Errorf(codes.ResourceExhausted, "received message larger than max (%d bytes)", maxRequestBytes)
		}
	}
	return next(ctx, req)
}
