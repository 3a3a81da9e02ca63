package gateway

import (
	"context"
	"time"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// maxMultiplexedBytes is the largest frame whose call shares its socket's stream. A larger one could be more than
// gRPC takes, in size or in nesting, which would end the stream for all other calls.
const maxMultiplexedBytes = 8 << 10

func isPending(approval *approvaldv1.Approval) bool {
	return approval.GetStatus() == approvaldv1.Status_STATUS_PENDING
}

// forwardRequest has approvald store a request. Each of its states, or an error, is the call's next step.
// The request's timeout holds even if approvald hangs. It starts again once the request is stored, as approvald's does.
func (c *call) forwardRequest(request *approvaldv1.RequestApprovalRequest, step func(*approvaldv1.MultiplexReply, error) (any, error)) (any, error) {
	patience := request.GetTimeout().AsDuration() + TimeoutMargin
	respond := func(state *approvaldv1.MultiplexReply, err error) {
		c.run(func() (any, error) { return step(state, err) })
	}
	if c.size > maxMultiplexedBytes {
		go c.requestAlone(request, patience, respond)
	} else {
		c.currentMultiplexer().start(&approvaldv1.MultiplexCall{Call: &approvaldv1.MultiplexCall_Request{Request: request}}, patience, respond)
	}
	return awaiting{}, nil
}

func (c *call) requestAlone(request *approvaldv1.RequestApprovalRequest, patience time.Duration, respond func(*approvaldv1.MultiplexReply, error)) {
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	overdue := time.AfterFunc(patience, cancel)
	defer overdue.Stop()
	states, err := c.gateway.RequestLegacyApproval(ctx, &approvaldv1.RequestLegacyApprovalRequest{Request: request})
	if err != nil {
		respond(nil, err)
		return
	}
	for {
		state, err := states.Recv()
		respond(&approvaldv1.MultiplexReply{Requested: state.GetApproval(), Route: state.GetRoute()}, err)
		if !isPending(state.GetApproval()) {
			return
		}
		overdue.Reset(patience)
	}
}

// forwardVerdict sends a verdict to approvald, whose response is the call's next step.
func (c *call) forwardVerdict(request *approvaldv1.ResolveApprovalRequest, step func(*approvaldv1.ResolveApprovalResponse, error) (any, error)) (any, error) {
	if c.size > maxMultiplexedBytes {
		return deferred(func() (any, error) { return step(c.approvals.ResolveApproval(c.ctx, request)) }), nil
	}
	c.currentMultiplexer().start(&approvaldv1.MultiplexCall{Call: &approvaldv1.MultiplexCall_Resolve{Resolve: request}}, 0,
		func(reply *approvaldv1.MultiplexReply, err error) {
			c.run(func() (any, error) { return step(reply.GetResolved(), err) })
		})
	return awaiting{}, nil
}
