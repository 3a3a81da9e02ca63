package hook

import (
	"bytes"
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/cmd/approvalctl/internal/gate"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// judge returns the answer to a call that does not pass as a plain read.
func (c *call) judge(ctx context.Context, e event) object {
	answer, err := c.decide(ctx, e)
	if bool(c.options.promptWhenDown) && sdk.IsUnreachable(err) {
		if prompt, ok := c.ownPrompt(); ok {
			return prompt
		}
	}
	if err != nil && !errors.Is(err, answeredAtPrompt) {
		return e.deny(gate.Explain(err))
	}
	return answer
}

func (c *call) decide(ctx context.Context, e event) (object, error) {
	if c.options.promptWhenDown {
		if err := checkListening(); err != nil {
			return nil, err
		}
	}
	if e.prompts && c.takeReceipt(ctx) {
		return e.allow, nil
	}
	if c.options.screen {
		screened, err := c.screen(ctx, c.question.Action, "")
		if err != nil {
			return nil, err
		}
		if !screened.GetNeedsApproval() {
			return c.noOpinion(e), nil
		}
		c.includePromptRight(c.question.Action)
	}
	c.question.Timeout, c.question.IgnoresAllowNote = time.Duration(c.options.Timeout), e.allowWithNote == nil
	approval, err := c.ask(ctx)
	if err != nil {
		return nil, err
	}
	if _, promptMayFollow := c.dialect.event(permissionRequestEvent); promptMayFollow && !e.prompts {
		c.leaveReceipt(approval.GetId())
	}
	if note := gate.Note(approval); note != "" && e.allowWithNote != nil {
		return e.allowWithNote(note), nil
	}
	return e.allow, nil
}

// noOpinion is silence for Cursor, which gets here only through Claude Code's settings, and whose allow may skip a prompt.
func (c *call) noOpinion(e event) object {
	if c.dialect == cursor {
		return nil
	}
	return e.pass
}

// screen asks approvald about an action, but no person.
func (c *call) screen(ctx context.Context, action *approvaldv1.Action, spentID string) (*approvaldv1.ScreenActionResponse, error) {
	if len(action.GetPlugin().GetDetail()) > gate.MaxShown {
		// Rules go by a change's files, so one that is too long to show can still be left to the agent.
		action = proto.CloneOf(action)
		action.GetPlugin().Detail = ""
	}
	client, err := sdk.Connect()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return client.Screen(ctx, &approvaldv1.ScreenActionRequest{Action: action, SpentId: spentID})
}

// ask returns no error only if the call was allowed, and the files are still as they were when it was asked about.
func (c *call) ask(ctx context.Context) (*approvaldv1.Approval, error) {
	ctx, stop := c.whileNeeded(ctx)
	defer stop()
	approval, err := c.request(ctx, *c.question)
	if err != nil {
		return nil, err
	}
	now, err := within(ctx, inputPatience, "look at the files", c.examineAgain)
	if err != nil {
		return nil, err
	}
	// Which parts are plain reads may change with any file, and is no part of what was allowed.
	now.question.Action.Workspace.Parts = c.question.Action.Workspace.Parts
	if c.options.screen {
		c.includePromptRight(now.question.Action)
	}
	if !proto.Equal(now.question.Action, c.question.Action) || !bytes.Equal(now.seen.Sum(nil), c.seen.Sum(nil)) {
		return nil, errors.New("the files changed while it waited for approval; read them again, and repeat the call")
	}
	return approval, nil
}

// request sends a request with its context, and returns the approval once its allow is spent.
func (c *call) request(ctx context.Context, req sdk.Request) (*approvaldv1.Approval, error) {
	t := c.dialect.turn(c.input, c.options)
	own, parent := c.dialect.sessions(c.input)
	req.Action = proto.CloneOf(req.Action)
	req.Action.SessionKey, req.Action.Context = own, t.context()
	req.Trace = &approvaldv1.Trace{RunId: c.TurnID, SessionId: c.SessionID, ToolCallId: c.ToolUseID}
	defer t.markOpenRequest()()
	approval, err := gate.Request(ctx, req, parent)
	outcome := approval.GetOutcome()
	if refused, ok := errors.AsType[*sdk.RefusedError](err); ok {
		outcome = refused.Approval.GetOutcome()
	}
	if outcome.GetReason() == approvaldv1.Reason_REASON_USER && outcome.GetResolver().GetSurface() != "terminal" {
		t.markAway()
	}
	return approval, err
}
