package sdk

import (
	"context"
	"time"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// Rules returns the generated client for trying rules out.
func (c *Client) Rules() approvaldv1.RuleServiceClient {
	return approvaldv1.NewRuleServiceClient(c.conn)
}

// Screen says whether an action needs Ask even where the caller's own permissions would let it through.
// It stores nothing, and waits out a restart as Ask does. After an error, do not act.
func (c *Client) Screen(ctx context.Context, req *approvaldv1.ScreenActionRequest) (*approvaldv1.ScreenActionResponse, error) {
	return retry(ctx, time.Now().Add(firstContact), func(ctx context.Context) (*approvaldv1.ScreenActionResponse, error) {
		return c.Rules().ScreenAction(ctx, req)
	})
}
