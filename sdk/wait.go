package sdk

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// Submit stores a durable question and returns without waiting. Wait, perhaps in another process, spends its allow.
// A question that is refused at once, by a rule or for lack of a route, is a *RefusedError.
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

// WaitRequest names a question that the same token has asked. Only ID is required.
type WaitRequest struct {
	ID string
	// Attach must find the contents that the question had.
	Attach Attachments
	// OnPending and OnOutage are those of Request.
	OnPending func(*approvaldv1.Approval)
	OnOutage  func(error)
}

// Wait waits for a question's answer and spends the allow. Act if, and only if, the error is nil.
// Unlike Ask it withdraws nothing when ctx ends, so that another Wait can take over.
func (c *Client) Wait(ctx context.Context, req WaitRequest) (*approvaldv1.Approval, error) {
	q, err := c.newQuestion(Request{ID: req.ID, Action: Question(""), Attach: req.Attach, OnPending: req.OnPending, OnOutage: req.OnOutage})
	if err != nil {
		return nil, err
	}
	found, err := retry(ctx, time.Now().Add(firstContact), func(ctx context.Context) (*approvaldv1.WaitApprovalResponse, error) {
		return q.api.WaitApproval(ctx, &approvaldv1.WaitApprovalRequest{Id: req.ID, Kind: approvaldv1.Kind_KIND_QUESTION, Timeout: durationpb.New(time.Millisecond)})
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
