package hook

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// checkPatience is what an approvald that hangs costs each plain read.
const checkPatience = 5 * time.Second

// underRules returns a call that would pass as it is, or as a question if a deny or ask rule applies to it.
func (c *call) underRules(ctx context.Context) (*call, error) {
	gated := func() (*call, error) {
		return within(ctx, inputPatience-checkPatience, "look at the files", func() (*call, error) { return c.dialect.examine(c.input, false, c.noPass) })
	}
	// Examining a command again may search a whole tree, so that waits until a rule is known to apply.
	if command := c.text("command"); command != "" {
		exec := &approvaldv1.ExecAction{Command: command, Cwd: c.place.Dir()}
		if isRestricted(ctx, &approvaldv1.Action{Kind: &approvaldv1.Action_Exec{Exec: exec}, Workspace: c.place.Workspace()}) {
			return gated()
		}
		return c, nil
	}
	asked, err := gated()
	if err != nil || asked.question != nil && isRestricted(ctx, asked.question.Action) {
		return asked, err
	}
	return c, nil
}

// isRestricted is false while approvald cannot be asked, so that an agent can still read.
func isRestricted(ctx context.Context, action *approvaldv1.Action) bool {
	client, err := sdk.Connect()
	if err != nil {
		return false
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	resp, err := client.Rules().ScreenAction(ctx, &approvaldv1.ScreenActionRequest{Action: action, PlainRead: true}, grpc.WaitForReady(false))
	switch status.Code(err) {
	case codes.OK:
		return resp.GetNeedsApproval()
	case codes.Unavailable, codes.DeadlineExceeded, codes.Unauthenticated, codes.PermissionDenied, codes.FailedPrecondition:
		return false
	}
	return true // Such as a read that was padded past a limit.
}
