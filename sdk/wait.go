package sdk

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// Submit stores a durable request and returns without waiting. Wait, perhaps in another process, spends its allow.
// A request that is refused at once, by a rule or for lack of a route, is a *RefusedError.
func (c *Client) Submit(ctx context.Context, req Request) (*approvaldv1.Approval, error) {
	req.Durable, req.WithdrawIfAbandoned = true, false
	q, err := c.newQuestion(req)
	if err != nil {
		return nil, err
	}
	opened, err := q.open(ctx)
	if err != nil {
		return nil, err
	}
	approval := opened.GetApproval()
	if status := approval.GetStatus(); status != approvaldv1.Status_STATUS_PENDING && status != approvaldv1.Status_STATUS_ALLOWED {
		return nil, &RefusedError{Approval: approval, nextStep: opened.GetNextStep()}
	}
	return approval, nil
}

// WaitRequest names a request that the same token has made.
type WaitRequest struct {
	ID string
	// Action is what will be done, which must be what was asked. A question needs none.
	Action *approvaldv1.Action
	// Attach must find the contents that the request had.
	Attach Attachments
	// OnPending, OnProgress and OnOutage are those of Request.
	OnPending, OnProgress func(*approvaldv1.Approval)
	OnOutage              func(error)
}

// Wait waits for the answer to a submitted request and spends the allow. Act if, and only if, the error is nil.
// When ctx ends it returns the context's cause and, unlike Ask, withdraws nothing, so that another Wait can take over.
func (c *Client) Wait(ctx context.Context, req WaitRequest) (*approvaldv1.Approval, error) {
	approval, err := c.waitAndSpend(ctx, req)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return approval, err
}

func (c *Client) waitAndSpend(ctx context.Context, req WaitRequest) (*approvaldv1.Approval, error) {
	kind := approvaldv1.Kind_KIND_UNSPECIFIED
	if req.Action == nil {
		req.Action, kind = Question(""), approvaldv1.Kind_KIND_QUESTION
	}
	q, err := c.newQuestion(Request{ID: req.ID, Action: req.Action, Attach: req.Attach, OnPending: req.OnPending, OnProgress: req.OnProgress, OnOutage: req.OnOutage})
	if err != nil {
		return nil, err
	}
	found, err := retry(ctx, time.Now().Add(firstContact), func(ctx context.Context) (*approvaldv1.WaitApprovalResponse, error) {
		return q.api.WaitApproval(ctx, &approvaldv1.WaitApprovalRequest{Id: req.ID, Kind: kind, Timeout: durationpb.New(time.Millisecond)})
	})
	if err != nil {
		return nil, err
	}
	approval := found.GetApproval()
	q.deadline = approval.GetExpireTime().AsTime()
	if approval.GetStatus() == approvaldv1.Status_STATUS_PENDING {
		q.announce(approval)
		if approval, err = q.wait(ctx); err != nil {
			return nil, err
		}
	}
	if approval.GetStatus() != approvaldv1.Status_STATUS_ALLOWED {
		return nil, &RefusedError{Approval: approval}
	}
	return q.consume(ctx)
}
