package gateway

import (
	"slices"

	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

// legacyEntry is a pending approval as the legacy lists and requested events show it.
type legacyEntry struct {
	ApprovalKind string `json:"approvalKind,omitzero"`
	ID           string `json:"id"`
	Request      any    `json:"request"`
	CreatedAtMs  int64  `json:"createdAtMs"`
	ExpiresAtMs  int64  `json:"expiresAtMs"`
}

func entryOf(approval *approvaldv1.Approval) *legacyEntry {
	approval = asGatewayShows(approval)
	entry := &legacyEntry{
		ID: approval.GetId(), Request: requestOf(approval),
		CreatedAtMs: millis(approval.GetCreateTime()), ExpiresAtMs: millis(approval.GetExpireTime()),
	}
	if approval.GetKind() != kindSystemAgent {
		entry.ApprovalKind = words.Of(approval.GetKind())
	}
	return entry
}

// requestContext is what the requests of all kinds have in common.
type requestContext struct {
	offer
	Scope               any     `json:"scope"`
	SessionKey          *string `json:"sessionKey"`
	RunID               *string `json:"runId"`
	ToolCallID          *string `json:"toolCallId"`
	TurnSourceChannel   *string `json:"turnSourceChannel"`
	TurnSourceTo        *string `json:"turnSourceTo"`
	TurnSourceAccountID *string `json:"turnSourceAccountId"`
	TurnSourceThreadID  *string `json:"turnSourceThreadId"`
}

type execRequest struct {
	Command              string   `json:"command"`
	CommandPreview       string   `json:"commandPreview,omitzero"`
	Cwd                  *string  `json:"cwd"`
	Host                 *string  `json:"host"`
	NodeID               *string  `json:"nodeId"`
	Security             *string  `json:"security"`
	Ask                  *string  `json:"ask"`
	WarningText          *string  `json:"warningText"`
	ResolvedPath         *string  `json:"resolvedPath"`
	SessionID            *string  `json:"sessionId"`
	EnvKeys              []string `json:"envKeys,omitempty"`
	UnavailableDecisions []string `json:"unavailableDecisions,omitempty"`
	requestContext
}

type pluginRequest struct {
	PluginID    *string `json:"pluginId"`
	Title       string  `json:"title"`
	Description string  `json:"description"`
	Detail      *string `json:"detail"`
	Severity    string  `json:"severity"`
	ToolName    *string `json:"toolName"`
	requestContext
}

type systemAgentRequest struct {
	Title        string `json:"title"`
	Description  string `json:"description"`
	Command      string `json:"command"`
	ProposalHash string `json:"proposalHash"`
	requestContext
}

// requestOf rebuilds a request's parameters from the sanitized record. The raw ones never reach edge's readers.
func requestOf(approval *approvaldv1.Approval) any {
	p, trace := approval.GetPresentation(), approval.GetSource().GetTrace()
	common := requestContext{
		offer: offerOf(p), Scope: shownScope(p.GetScope()), SessionKey: wire.OrNull(approval.GetSource().GetSessionKey()),
		RunID: wire.OrNull(trace.GetRunId()), ToolCallID: wire.OrNull(trace.GetToolCallId()),
		TurnSourceChannel: wire.OrNull(trace.GetTurnChannel()), TurnSourceTo: wire.OrNull(trace.GetTurnTo()),
		TurnSourceAccountID: wire.OrNull(trace.GetTurnAccountId()), TurnSourceThreadID: wire.OrNull(trace.GetTurnThreadId()),
	}
	if exec := p.GetExec(); exec != nil {
		request := &execRequest{
			Command: exec.GetCommand(), CommandPreview: exec.GetPreview(), Cwd: wire.OrNull(exec.GetCwd()),
			Host: wire.OrNull(exec.GetHost()), NodeID: wire.OrNull(exec.GetNodeId()), WarningText: warningText(approval),
			Security: wire.OrNull(exec.GetPolicy().GetSecurity()), Ask: wire.OrNull(exec.GetPolicy().GetAsk()),
			ResolvedPath: wire.OrNull(exec.GetPolicy().GetResolvedPath()), SessionID: wire.OrNull(trace.GetSessionId()),
			EnvKeys: exec.GetEnvNames(), requestContext: common,
		}
		if !slices.Contains(p.GetDecisions(), allowAlways) {
			request.UnavailableDecisions = []string{words.Of(allowAlways)}
		}
		return request
	}
	if plugin := p.GetPlugin(); plugin != nil {
		return &pluginRequest{
			PluginID: wire.OrNull(plugin.GetPluginId()), Title: plugin.GetTitle(), Description: descriptionOf(plugin),
			Detail: wire.OrNull(detailText(plugin)), Severity: severityOf(plugin), ToolName: wire.OrNull(plugin.GetToolName()),
			requestContext: common,
		}
	}
	proposal := p.GetSystemAgent()
	return &systemAgentRequest{
		Title: proposal.GetTitle(), Description: proposal.GetDescription(), Command: proposal.GetDescription(),
		ProposalHash: proposal.GetProposalHash(), requestContext: common,
	}
}
