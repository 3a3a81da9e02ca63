package gateway

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

const (
	defaultExecTimeoutMs   = 1_800_000
	maxExecTimeoutMs       = 2_147_000_000
	defaultPluginTimeoutMs = 120_000

	pluginIDPrefix = "plugin:"
)

var (
	errIDInUse   = wire.Invalid("approval id already pending")
	errInvalidID = wire.Invalid("an approval id is 1-128 of A-Z a-z 0-9 . _ : - and not . or ..").
			With(wire.Object{"code": "EXEC_APPROVAL_ID_INVALID", "reason": "INVALID_APPROVAL_ID"})
	errCommandTooLong = wire.Invalid("the command is too long to show in full; put it in a script").
				With(wire.Object{"reason": "EXEC_APPROVAL_COMMAND_DISPLAY_LIMIT"})
)

// askParams is what exec and plugin requests have in common.
type askParams struct {
	AgentID             string         `json:"agentId"`
	SessionKey          string         `json:"sessionKey"`
	ToolCallID          string         `json:"toolCallId"`
	TurnSourceChannel   string         `json:"turnSourceChannel"`
	TurnSourceTo        string         `json:"turnSourceTo"`
	TurnSourceAccountID string         `json:"turnSourceAccountId"`
	TurnSourceThreadID  wire.Label     `json:"turnSourceThreadId"`
	Scope               jsontext.Value `json:"scope"`
	ReviewerDeviceIDs   []wire.Text    `json:"approvalReviewerDeviceIds"`
	TwoPhase            bool           `json:"twoPhase"`
	// TimeoutBehavior is ignored: a timeout never becomes an allow.
	TimeoutBehavior string `json:"timeoutBehavior"`
}

func (p *askParams) request(id string, timeoutMs wire.Positive) (*approvaldv1.RequestApprovalRequest, error) {
	request := &approvaldv1.RequestApprovalRequest{
		Id:                id,
		Action:            &approvaldv1.Action{AgentId: p.AgentID, SessionKey: p.SessionKey},
		Timeout:           durationpb.New(time.Duration(timeoutMs) * time.Millisecond),
		ReviewerDeviceIds: wire.Strings(p.ReviewerDeviceIDs),
		Trace: &approvaldv1.Trace{
			ToolCallId: p.ToolCallID, TurnChannel: p.TurnSourceChannel, TurnTo: p.TurnSourceTo,
			TurnAccountId: p.TurnSourceAccountID, TurnThreadId: string(p.TurnSourceThreadID),
		},
	}
	if isAbsent(p.Scope) {
		return request, nil
	}
	if err := checkScope(p.Scope); err != nil {
		return nil, wire.Invalid("invalid scope: %v", err)
	}
	var err error
	request.Scope, err = toStruct(p.Scope)
	return request, err
}

func isAbsent(value jsontext.Value) bool { return len(value) == 0 || value.Kind() == 'n' }

func toStruct(value jsontext.Value) (*structpb.Struct, error) {
	var fields wire.Object
	if err := wire.DecodeParams(value, &fields); err != nil {
		return nil, wire.Invalid("%v", err)
	}
	return structpb.NewStruct(fields)
}

type execParams struct {
	askParams
	ID                   wire.Text         `json:"id"`
	Command              wire.Text         `json:"command"`
	CommandArgv          []string          `json:"commandArgv"`
	SystemRunPlan        jsontext.Value    `json:"systemRunPlan"`
	Env                  map[string]string `json:"env"`
	Cwd                  string            `json:"cwd"`
	Host                 string            `json:"host"`
	NodeID               string            `json:"nodeId"`
	Security             string            `json:"security"`
	Ask                  string            `json:"ask"`
	WarningText          string            `json:"warningText"`
	ResolvedPath         string            `json:"resolvedPath"`
	SessionID            string            `json:"sessionId"`
	RunID                string            `json:"runId"`
	UnavailableDecisions []wire.Text       `json:"unavailableDecisions" rule:"filled max=1 in=allow-always"`
	TimeoutMs            wire.Positive     `json:"timeoutMs"`
	RequireDeliveryRoute *bool             `json:"requireDeliveryRoute"`
	SuppressDelivery     bool              `json:"suppressDelivery"`
	ApprovalClientsOnly  bool              `json:"deliverToApprovalClientsOnly"`
	// CommandSpans is ignored: approvald parses the command itself.
	CommandSpans []struct {
		StartIndex uint `json:"startIndex"`
		EndIndex   uint `json:"endIndex"`
	} `json:"commandSpans"`
}

func requestExec(c *call, p *execParams) (any, error) {
	if strings.HasPrefix(string(p.ID), pluginIDPrefix) {
		return nil, wire.Invalid("ids that begin with %q are reserved for plugin approvals", pluginIDPrefix)
	}
	if p.ID == "" {
		p.ID = wire.Text(uuid.NewString())
	}
	request, err := p.request(string(p.ID), min(cmp.Or(p.TimeoutMs, defaultExecTimeoutMs), maxExecTimeoutMs))
	if err != nil {
		return nil, err
	}
	exec, err := p.action()
	if err != nil {
		return nil, err
	}
	request.Action.Kind = &approvaldv1.Action_Exec{Exec: exec}
	request.Trace.RunId, request.Trace.SessionId = p.RunID, p.SessionID
	request.Decisions = []approvaldv1.Decision{allowOnce, allowAlways, deny}
	if exec.GetPolicy().GetAsk() == "always" || len(p.UnavailableDecisions) > 0 {
		request.Decisions = []approvaldv1.Decision{allowOnce, deny}
	}
	request.Delivery = &approvaldv1.DeliveryOptions{
		WaiveRoute: p.RequireDeliveryRoute != nil && !*p.RequireDeliveryRoute,
		Suppress:   p.SuppressDelivery,
		InboxOnly:  p.ApprovalClientsOnly,
	}
	return c.ask(request, p.TwoPhase)
}

func (p *execParams) action() (*approvaldv1.ExecAction, error) {
	exec := &approvaldv1.ExecAction{
		Command: string(p.Command), Argv: p.CommandArgv, Cwd: p.Cwd, Env: p.Env, Host: strings.TrimSpace(p.Host), Warning: p.WarningText,
		Policy: &approvaldv1.ExecPolicy{
			Security:     oneOf(p.Security, "deny", "allowlist", "full"),
			Ask:          oneOf(p.Ask, "off", "on-miss", "always"),
			ResolvedPath: p.ResolvedPath,
		},
	}
	shown := exec.GetCommand()
	if exec.GetHost() == "node" {
		if strings.TrimSpace(p.NodeID) == "" || isAbsent(p.SystemRunPlan) {
			return nil, wire.Invalid("host=node needs nodeId and the systemRunPlan from system.run.prepare")
		}
		plan, err := toStruct(p.SystemRunPlan)
		if err != nil {
			return nil, err
		}
		exec.NodeId, exec.SystemRunPlan = strings.TrimSpace(p.NodeID), plan
		shown = plan.GetFields()["commandText"].GetStringValue()
	}
	if strings.TrimSpace(shown) == "" {
		return nil, wire.Invalid("command is required")
	}
	return exec, nil
}

// oneOf returns text in lower case if it is one of choices, and otherwise nothing.
func oneOf(text string, choices ...string) string {
	text = strings.ToLower(strings.TrimSpace(text))
	if slices.Contains(choices, text) {
		return text
	}
	return ""
}

type pluginParams struct {
	askParams
	Title            wire.Text     `json:"title" rule:"required max=80"`
	Description      wire.Text     `json:"description" rule:"required max=512"`
	Detail           string        `json:"detail" rule:"max=16384"`
	Severity         *string       `json:"severity" rule:"in=info|warning|critical"`
	PluginID         string        `json:"pluginId"`
	ToolName         string        `json:"toolName"`
	AllowedDecisions []string      `json:"allowedDecisions" rule:"filled max=3 in=allow-once|allow-always|deny"`
	TimeoutMs        wire.Positive `json:"timeoutMs" rule:"max=600000"`
	// MCPTool is ignored: it serves an OpenClaw runtime's own allowlist.
	MCPTool *struct {
		Server wire.Text `json:"server" rule:"required"`
		Tool   wire.Text `json:"tool" rule:"required"`
	} `json:"mcpTool"`
}

func requestPlugin(c *call, p *pluginParams) (any, error) {
	request, err := p.request(pluginIDPrefix+uuid.NewString(), cmp.Or(p.TimeoutMs, defaultPluginTimeoutMs))
	if err != nil {
		return nil, err
	}
	plugin := &approvaldv1.PluginAction{
		Title: string(p.Title), Description: string(p.Description), Detail: p.Detail, PluginId: p.PluginID, ToolName: p.ToolName,
	}
	if p.Severity != nil {
		plugin.Severity = words.Parse[approvaldv1.Severity](*p.Severity)
	}
	request.Action.Kind = &approvaldv1.Action_Plugin{Plugin: plugin}
	request.Decisions = []approvaldv1.Decision{allowOnce, allowAlways, deny}
	if p.AllowedDecisions != nil {
		request.Decisions = convertAll(p.AllowedDecisions, words.Parse[approvaldv1.Decision])
	}
	return c.ask(request, p.TwoPhase)
}

var routeNames = map[approvaldv1.DeliveryRoute]string{
	approvaldv1.DeliveryRoute_DELIVERY_ROUTE_FORWARDER: "forwarder",
	approvaldv1.DeliveryRoute_DELIVERY_ROUTE_INBOX:     "approval-client",
}

type accepted struct {
	Status        string `json:"status"`
	ID            string `json:"id"`
	DeliveryRoute string `json:"deliveryRoute"`
	CreatedAtMs   int64  `json:"createdAtMs"`
	ExpiresAtMs   int64  `json:"expiresAtMs"`
}

// ask stores the request, and answers with its verdict.
func (c *call) ask(request *approvaldv1.RequestApprovalRequest, twoPhase bool) (any, error) {
	var storedID string
	return c.forwardRequest(request, func(state *approvaldv1.MultiplexReply, err error) (any, error) {
		approval := state.GetRequested()
		switch {
		case err != nil && storedID != "":
			// Whatever went wrong, sending it again is not the remedy.
			return nil, unavailable(unreachable+"; reconnect and call waitDecision for "+storedID, false)
		case err != nil:
			return nil, requestError(err)
		case !isPending(approval):
			return verdictOf(approval), nil
		}
		storedID = approval.GetId()
		if twoPhase {
			c.reply(&accepted{
				Status: "accepted", ID: storedID, DeliveryRoute: cmp.Or(routeNames[state.GetRoute()], "none"),
				CreatedAtMs: millis(approval.GetCreateTime()), ExpiresAtMs: millis(approval.GetExpireTime()),
			})
		}
		return awaiting{}, nil
	})
}

func requestError(err error) error {
	switch reason := sdk.Reason(err); {
	case reason == approvaldv1.ErrorReason_ERROR_REASON_INVALID_ID:
		return errInvalidID
	case reason == approvaldv1.ErrorReason_ERROR_REASON_ALREADY_EXISTS:
		return errIDInUse
	case sdk.Detail(err, "limit") == "command":
		return errCommandTooLong
	}
	return err
}
