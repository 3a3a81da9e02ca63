// Package gate holds what the hooks and the MCP proxy share: asking on a model's behalf, and wording a refusal for it.
package gate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/approvald/approvald/internal/sanitize"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const (
	// MaxShown is the most bytes of a diff or of arguments that approvald shows a reviewer.
	MaxShown = 512 << 10

	maxTitle       = 80
	maxDescription = 512
	maxLabel       = 512
	// cutMargin is for a mask that a cut itself gives rise to.
	cutMargin = 16

	// grace lets approvald's own expiry arrive first, since it says more than a local deadline does.
	grace         = 2 * time.Second
	reportTimeout = 5 * time.Second
)

// ErrTooLarge refuses a call that no reviewer could be shown in full.
var ErrTooLarge = fmt.Errorf("it is too large to show to a reviewer (the limit is %d KiB); split it into smaller calls", MaxShown>>10)

var errSilent = errors.New("expired: approvald gave no answer in time")

// Ask returns no error once an allow has been spent on the request, and words the reviewer's note for the model.
// It uses only the agent token, and needs a route.
// parent, if set, is the session that started the one that asks.
func Ask(ctx context.Context, req sdk.Request, parent string) (note string, err error) {
	approval, err := Request(ctx, req, parent)
	return Note(approval), err
}

// Request is Ask for a caller that needs the allowed approval itself.
func Request(ctx context.Context, req sdk.Request, parent string) (*approvaldv1.Approval, error) {
	if plugin := req.Action.GetPlugin(); max(len(plugin.GetDetail()), len(plugin.GetArgumentsJson())) > MaxShown {
		return nil, ErrTooLarge
	}
	client, err := sdk.Connect()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, req.Timeout+grace, errSilent)
	defer cancel()
	if parent != "" {
		reportCtx, cancel := context.WithTimeout(ctx, reportTimeout)
		// Without the report, a person is asked where the parent's grant would have answered.
		_, _ = client.Sessions().ReportSession(reportCtx, &approvaldv1.ReportSessionRequest{SessionKey: req.Action.GetSessionKey(), Parent: parent})
		cancel()
	}
	req.WithdrawIfAbandoned = true
	return client.Ask(ctx, req)
}

// Note words for the model what a reviewer added to an allow. It is empty if they added nothing.
func Note(approval *approvaldv1.Approval) (note string) {
	if outcome := approval.GetOutcome(); outcome.GetNote() != "" {
		note = fmt.Sprintf("approvald: this call was allowed by %s, who adds: %s", cmp.Or(outcome.GetResolver().GetName(), "a reviewer"), outcome.GetNote())
	}
	return note
}

// Explain words a refusal for the model that made the call, and for the person who reads along.
func Explain(err error) string {
	text := "approvald did not allow this call: " + sdk.Message(err)
	if refused, ok := errors.AsType[*sdk.RefusedError](err); ok {
		text = "approvald: this call was " + refused.Error()
		if refused.Reason() == approvaldv1.Reason_REASON_TIMEOUT {
			text = "approvald: this call " + refused.Error()
		}
		if refused.Rule() != "" {
			text += "\nThe same call will be denied again. Do not try to reach its effect another way; if it is needed, tell the user."
		}
	}
	if step := sdk.NextStep(err); step != "" {
		text += "\nFor the user: " + step
	}
	return text
}

// Plugin returns a plugin action whose title and description are cut to approvald's limits.
func Plugin(title, description string) *approvaldv1.PluginAction {
	return &approvaldv1.PluginAction{Title: cut(title, maxTitle), Description: cut(description, maxDescription)}
}

// cut sanitizes first, because the limits count sanitized text and half a secret would escape its mask.
func cut(text string, limit int) string {
	runes := []rune(sanitize.Line(text))
	if len(runes) <= limit {
		return text
	}
	return string(runes[:limit-cutMargin]) + "…"
}

// Arguments returns a call's arguments without spacing or needless escapes, so that neither what reviewers see nor
// a grant depends on how the client spells them. Numbers and the order of names stay as they are.
func Arguments(raw jsontext.Value) string {
	if len(raw) == 0 || raw.Kind() == 'n' {
		return "{}"
	}
	plain := raw.Clone()
	_ = plain.Format() // What it cannot read stays as it is.
	return string(plain)
}

// ServerID names an MCP server to reviewers and to grants. A digest stands in for a name that is over the limit.
func ServerID(server string) string {
	if id := "mcp:" + server; len(id) <= maxLabel {
		return id
	}
	return fmt.Sprintf("mcp:%x", sha256.Sum256([]byte(server)))
}

// Excerpt returns a text that may have line breaks, cut to a limit of characters. Like cut, it masks secrets first.
func Excerpt(text string, limit int) string {
	if runes := []rune(sanitize.Prose(text)); len(runes) > limit {
		return string(runes[:limit-cutMargin]) + "…"
	}
	return text
}
