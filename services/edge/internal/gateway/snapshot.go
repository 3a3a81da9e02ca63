package gateway

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

const (
	maxDetailLength = 16_384
	truncationMark  = "…[truncated]"
)

// snapshot is an approval as approval.get, approval.resolve, history and session streams show it.
type snapshot struct {
	ID               string            `json:"id"`
	Status           string            `json:"status"`
	URLPath          string            `json:"urlPath"`
	CreatedAtMs      int64             `json:"createdAtMs"`
	ExpiresAtMs      int64             `json:"expiresAtMs"`
	Presentation     any               `json:"presentation"`
	SourceSessionKey string            `json:"sourceSessionKey,omitzero"`
	ResolvedAtMs     int64             `json:"resolvedAtMs,omitzero"`
	Decision         string            `json:"decision,omitzero"`
	Reason           string            `json:"reason,omitzero"`
	Source           snapshotSource    `json:"source,omitzero"`
	Resolver         snapshotAuthority `json:"resolver,omitzero"`
}

type snapshotSource struct {
	AgentID    string `json:"agentId,omitzero"`
	SessionKey string `json:"sessionKey,omitzero"`
}

type snapshotAuthority struct {
	Kind string `json:"kind"`
	ID   string `json:"id,omitzero"`
}

func (s *socket) snapshot(approval *approvaldv1.Approval) *snapshot {
	approval = asGatewayShows(approval)
	view := &snapshot{
		ID:           approval.GetId(),
		Status:       words.Of(approval.GetStatus()),
		URLPath:      approval.GetUrlPath(),
		CreatedAtMs:  millis(approval.GetCreateTime()),
		ExpiresAtMs:  millis(approval.GetExpireTime()),
		Presentation: presentation(approval),
	}
	if outcome := approval.GetOutcome(); outcome != nil {
		view.ResolvedAtMs = millis(outcome.GetResolveTime())
		view.Decision = words.Of(outcome.GetDecision())
		view.Reason = reasonName(outcome.GetReason())
		view.Resolver = snapshotAuthority{resolverName(outcome.GetResolver().GetKind()), outcome.GetResolver().GetId()}
		if s.hasScope(scopeAdmin) {
			view.Source = snapshotSource{approval.GetSource().GetAgentId(), approval.GetSource().GetSessionKey()}
		}
	}
	s.fitApp(view, approval.GetPresentation())
	return view
}

// offer is what the presentations of all kinds have in common.
type offer struct {
	AgentID          *string  `json:"agentId"`
	AllowedDecisions []string `json:"allowedDecisions"`
}

func offerOf(p *approvaldv1.Presentation) offer {
	return offer{wire.OrNull(p.GetAgentId()), words.List(p.GetDecisions())}
}

type execPresentation struct {
	Kind           string  `json:"kind"`
	CommandText    string  `json:"commandText"`
	CommandPreview *string `json:"commandPreview"`
	WarningText    *string `json:"warningText"`
	Host           *string `json:"host"`
	NodeID         *string `json:"nodeId"`
	Scope          any     `json:"scope,omitzero"`
	offer
}

type pluginPresentation struct {
	Kind        string  `json:"kind"`
	Title       string  `json:"title"`
	Description string  `json:"description"`
	Detail      string  `json:"detail,omitzero"`
	Severity    string  `json:"severity"`
	PluginID    *string `json:"pluginId"`
	ToolName    *string `json:"toolName"`
	Scope       any     `json:"scope,omitzero"`
	offer
}

type systemAgentPresentation struct {
	Kind         string `json:"kind"`
	Title        string `json:"title"`
	Description  string `json:"description"`
	ProposalHash string `json:"proposalHash"`
	offer
}

func presentation(approval *approvaldv1.Approval) any {
	p := approval.GetPresentation()
	if exec := p.GetExec(); exec != nil {
		return &execPresentation{
			Kind: words.Of(kindExec), CommandText: exec.GetCommand(), CommandPreview: wire.OrNull(exec.GetPreview()),
			WarningText: warningText(approval), Host: wire.OrNull(exec.GetHost()), NodeID: wire.OrNull(exec.GetNodeId()),
			Scope: shownScope(p.GetScope()), offer: offerOf(p),
		}
	}
	if plugin := p.GetPlugin(); plugin != nil {
		return &pluginPresentation{
			Kind: words.Of(kindPlugin), Title: plugin.GetTitle(), Description: descriptionOf(plugin),
			Detail: detailText(plugin), Severity: severityOf(plugin),
			PluginID: wire.OrNull(plugin.GetPluginId()), ToolName: wire.OrNull(plugin.GetToolName()),
			Scope: shownScope(p.GetScope()), offer: offerOf(p),
		}
	}
	proposal := p.GetSystemAgent()
	return &systemAgentPresentation{
		Kind: words.Of(kindSystemAgent), Title: proposal.GetTitle(), Description: proposal.GetDescription(),
		ProposalHash: proposal.GetProposalHash(), offer: offerOf(p),
	}
}

func severityOf(plugin *approvaldv1.PluginPresentation) string {
	return cmp.Or(words.Of(plugin.GetSeverity()), "warning")
}

// detailText leads with a tool call's arguments, for which the schema has no place, and keeps to its limit.
func detailText(plugin *approvaldv1.PluginPresentation) string {
	text := plugin.GetDetail()
	if plugin.GetArguments() != "" {
		text = strings.TrimSpace(plugin.GetArguments() + "\n\n" + text)
	}
	return cut(text, maxDetailLength)
}

// cut shortens text to limit characters, and says so at its end.
func cut(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-utf8.RuneCountInString(truncationMark)]) + truncationMark
}

// shownScope leaves out a scope that a native requester shaped otherwise than the protocol's schema.
func shownScope(scope *structpb.Struct) any {
	if scope == nil {
		return nil
	}
	encoded, err := scope.MarshalJSON()
	if err != nil || checkScope(encoded) != nil {
		return nil
	}
	return scope.AsMap()
}
