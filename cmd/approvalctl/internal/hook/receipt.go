package hook

import (
	"context"
	"os"

	"google.golang.org/protobuf/proto"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// An agent may prompt for a call that has just been allowed on PreToolUse. A receipt tells that prompt's hook which
// approval it was, so that nobody is asked twice. The agent could write one too, so approvald has to confirm it.

func (c *call) receiptPath() string {
	action := c.question.Action
	input := action.GetExec().GetCommand()
	if input == "" {
		input = action.GetPlugin().GetDetail() + action.GetPlugin().GetArgumentsJson()
	}
	return cachePath("receipt", action.GetSessionKey(), c.place.Dir(), c.ToolName, input, string(c.seen.Sum(nil)))
}

func (c *call) leaveReceipt(id string) {
	path := c.receiptPath()
	_ = os.Remove(path) // ext4 writes a file to the disk at once if it replaces another's content.
	writeCache(path, []byte(id))
}

// takeReceipt reports whether this call has been allowed already. A receipt works once.
func (c *call) takeReceipt(ctx context.Context) bool {
	path := c.receiptPath()
	id, err := os.ReadFile(path)
	if err != nil || os.Remove(path) != nil {
		return false
	}
	action := proto.CloneOf(c.question.Action)
	c.includePromptRight(action)
	screened, err := c.screen(ctx, action, string(id))
	return err == nil && screened.GetJustSpent()
}

// includePromptRight names the widest right that a prompt for this command could ask for. Codex does not tell
// PreToolUse whether a command is to leave the sandbox, and an allow must not give more than its card showed.
func (c *call) includePromptRight(action *approvaldv1.Action) {
	if exec := action.GetExec(); exec != nil && c.dialect.promptRight != nil && c.Mode != "bypassPermissions" {
		exec.Host = outsideSandbox
	}
}
