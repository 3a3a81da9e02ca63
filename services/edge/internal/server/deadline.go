package server

import (
	"context"
	"time"

	"google.golang.org/grpc"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/gateway"
)

// runMargin outlasts the time that approvald gives a node to report a run that it has had to end.
const runMargin = 15 * time.Second

// keepCallersTimeout ends a call soon after the timeout in its request, which a hung approvald would not.
func keepCallersTimeout(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if timeout, limited := callersTimeout(req); limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, time.Now().Add(max(timeout, 0)).Add(gateway.TimeoutMargin))
		defer cancel()
	}
	return invoke(ctx, method, req, reply, conn, options...)
}

func callersTimeout(req any) (timeout time.Duration, limited bool) {
	switch req := req.(type) {
	case *approvaldv1.WaitApprovalRequest:
		return req.GetTimeout().AsDuration(), req.GetTimeout() != nil
	case *approvaldv1.RequestApprovalRequest:
		timeout = req.GetTimeout().AsDuration()
	case *approvaldv1.InvokeNodeRequest:
		timeout = req.GetTimeout().AsDuration()
	case *approvaldv1.RunApprovedRequest:
		return req.GetTimeout().AsDuration() + runMargin, req.GetTimeout().AsDuration() > 0
	}
	return timeout, timeout > 0
}
