package sdk

import (
	"context"
	"iter"
	"time"

	"google.golang.org/protobuf/proto"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// readBackWindow is how long Resolve tries to learn what became of an answer.
const readBackWindow = 3 * time.Second

// Resolve answers an approval. Show the approval that it returns, never the attempted decision: a rival may have won,
// and where several people are needed an allow may be just a vote, which the reply marks as Voted.
//
// If the reply is lost, Resolve reads the record back and returns it with Applied false if it is settled.
// Otherwise the error is an *UnconfirmedError. It never sends the answer twice.
func (c *Client) Resolve(ctx context.Context, req *approvaldv1.ResolveApprovalRequest) (*approvaldv1.ResolveApprovalResponse, error) {
	callCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	resp, err := c.Approvals().ResolveApproval(callCtx, req)
	if err == nil || !transient(err) && ctx.Err() == nil {
		return resp, err
	}
	stored, readErr := retry(ctx, time.Now().Add(readBackWindow), func(ctx context.Context) (*approvaldv1.GetApprovalResponse, error) {
		return c.Approvals().GetApproval(ctx, &approvaldv1.GetApprovalRequest{Id: req.GetId(), MatchRef: true, Sender: req.GetSender()})
	})
	if readErr != nil || stored.GetApproval().GetStatus() == approvaldv1.Status_STATUS_PENDING {
		return nil, &UnconfirmedError{Approval: stored.GetApproval(), Err: err}
	}
	return &approvaldv1.ResolveApprovalResponse{Approval: stored.GetApproval()}, nil
}

// ListPending yields the pending approvals of every page, oldest first. An error ends the sequence.
func (c *Client) ListPending(ctx context.Context, req *approvaldv1.ListApprovalsRequest) iter.Seq2[*approvaldv1.Approval, error] {
	return pages(ctx, req.GetPageToken(), func(ctx context.Context, token string) ([]*approvaldv1.Approval, string, error) {
		page := &approvaldv1.ListApprovalsRequest{}
		proto.Merge(page, req)
		page.PageToken = token
		resp, err := c.Approvals().ListApprovals(ctx, page)
		return resp.GetApprovals(), resp.GetNextPageToken(), err
	})
}

// ListHistory yields the settled approvals of every page, last settled first. An error ends the sequence.
func (c *Client) ListHistory(ctx context.Context, req *approvaldv1.ListHistoryRequest) iter.Seq2[*approvaldv1.Approval, error] {
	return pages(ctx, req.GetPageToken(), func(ctx context.Context, token string) ([]*approvaldv1.Approval, string, error) {
		page := &approvaldv1.ListHistoryRequest{}
		proto.Merge(page, req)
		page.PageToken = token
		resp, err := c.Approvals().ListHistory(ctx, page)
		return resp.GetApprovals(), resp.GetNextPageToken(), err
	})
}

// ListGrants yields the grants of every page, newest first. An error ends the sequence.
func (c *Client) ListGrants(ctx context.Context, req *approvaldv1.ListGrantsRequest) iter.Seq2[*approvaldv1.Grant, error] {
	return pages(ctx, req.GetPageToken(), func(ctx context.Context, token string) ([]*approvaldv1.Grant, string, error) {
		page := &approvaldv1.ListGrantsRequest{}
		proto.Merge(page, req)
		page.PageToken = token
		resp, err := c.Grants().ListGrants(ctx, page)
		return resp.GetGrants(), resp.GetNextPageToken(), err
	})
}

func pages[T any](ctx context.Context, first string, fetch func(context.Context, string) ([]*T, string, error)) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for token := first; ; {
			callCtx, cancel := context.WithTimeout(ctx, callTimeout)
			items, next, err := fetch(callCtx, token)
			cancel()
			if err != nil {
				yield(nil, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			token = next
			if token == "" {
				return
			}
		}
	}
}
