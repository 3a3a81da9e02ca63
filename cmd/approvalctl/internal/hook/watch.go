package hook

import (
	"context"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/approvald/approvald/sdk"
)

const watchInterval = 200 * time.Millisecond

// whileNeeded returns a context that ends once the agent no longer needs an answer. Its cause tells reviewers why.
func (c *call) whileNeeded(signalled context.Context) (context.Context, func()) {
	ctx, withdraw := context.WithCancelCause(context.WithoutCancel(signalled))
	parent := os.Getppid()
	answered, stopped := func() bool { return false }, c.agent+" stopped waiting"
	if c.dialect == claude && c.Event == permissionRequestEvent {
		answered, stopped = newClaudePrompt(c).answered, "Refused or interrupted at Claude Code's own prompt"
	}
	go func() {
		for ticks := time.Tick(watchInterval); ctx.Err() == nil; {
			select {
			case <-signalled.Done():
				withdraw(sdk.Withdrawal(fmt.Sprintf("%s (%v).", stopped, context.Cause(signalled))))
			case <-ticks:
				if os.Getppid() != parent || outputIsClosed() {
					withdraw(sdk.Withdrawal(c.agent + " ended before anyone answered."))
				} else if answered() {
					withdraw(answeredAtPrompt)
				}
			case <-ctx.Done():
			}
		}
	}()
	return ctx, func() { withdraw(nil) }
}

// outputIsClosed shows the end of an agent whose shell, the hook's parent, lives on.
func outputIsClosed() bool {
	output := []unix.PollFd{{Fd: int32(unix.Stdout), Events: unix.POLLOUT}}
	_, err := unix.Poll(output, 0)
	return err == nil && output[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
