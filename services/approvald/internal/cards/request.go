package cards

import (
	"encoding/json"
	"strings"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/risk"
	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/shell"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const maxOpenParts = 8

// request adds everything that a reviewer needs in order to decide.
func (b builder) request(shown *pb.Presentation) {
	b.risks(shown)
	if exec := shown.GetExec(); exec != nil {
		b.block(chattext.Command, commandLines(exec))
		if len(exec.GetArgv()) > 0 {
			b.block(chattext.ReallyRuns, shell.Join(exec.GetArgv()))
		}
		b.openParts(exec)
		b.literal(chattext.Directory, exec.GetCwd())
		b.literal(chattext.Environment, strings.Join(exec.GetEnvNames(), ", "))
		b.literal(chattext.Host, exec.GetHost())
		b.literal(chattext.Node, strings.TrimSpace(exec.GetNodeName()+" "+exec.GetNodeId()))
		b.readable(b.literal, chattext.Claim, exec.GetWarning())
	}
	if plugin := shown.GetPlugin(); plugin != nil {
		b.literal(chattext.Request, plugin.GetTitle())
		b.readable(b.literal, chattext.Description, plugin.GetDescription())
		b.literal(chattext.Plugin, plugin.GetPluginId())
		b.literal(chattext.Tool, plugin.GetToolName())
		b.readable(b.block, chattext.Arguments, plugin.GetArguments())
		b.readable(b.block, chattext.Detail, plugin.GetDetail())
		b.literal(chattext.Directory, plugin.GetCwd())
	}
	if proposal := shown.GetSystemAgent(); proposal != nil {
		b.literal(chattext.Request, proposal.GetTitle())
		b.readable(b.literal, chattext.Description, proposal.GetDescription())
		b.literal(chattext.Proposal, proposal.GetProposalHash())
	}
	b.question(shown.GetQuestion())
	b.attachments(shown.GetAttachments())
	if scope := shown.GetScope().AsMap(); len(scope) > 0 {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(scope) // AsMap gives only what JSON can hold
		b.literal(chattext.Scope, strings.TrimSpace(text.String()))
	}
	b.literal(chattext.AskRule, chattext.AskedBy(shown))
	b.literal(chattext.Requester, shown.GetRequesterName())
	if shown.GetAgentId() != shown.GetRequesterName() {
		b.literal(chattext.Agent, shown.GetAgentId())
	}
	b.claims(shown.GetContext())
}

// readable adds a text of several lines, in which typed escapes must not pass for invisible characters.
func (b builder) readable(add func(chattext.Phrase, string), label chattext.Phrase, shown string) {
	text, hasTyped := sanitize.Readable(shown)
	add(label, text)
	if hasTyped {
		b.prose(chattext.Escapes, chattext.TypedEscapes.In(b.language))
	}
}

func (b builder) risks(shown *pb.Presentation) {
	risks := risk.Summaries(risk.Describe(shown.GetRisks()), b.language)
	if shown.GetPlugin().GetSeverity() == pb.Severity_SEVERITY_CRITICAL {
		risks = append(risks, chattext.RiskCritical.In(b.language))
	}
	b.prose(chattext.Risks, strings.Join(risks, chattext.RiskSeparator.In(b.language)))
}

// headline adds enough of the request to recognize it by.
func (b builder) headline() {
	b.literal(chattext.Request, chattext.Headline(b.card.GetApproval()))
	b.literal(chattext.ClaimedOrigin, chattext.Origin(b.card.GetApproval().GetPresentation().GetContext()))
}

// openParts lists the parts that need the answer. A mark inside the command could be typed by its requester.
func (b builder) openParts(exec *pb.ExecPresentation) {
	parts := exec.GetOpenParts()
	// The list must not push a card past a platform's limit, and a list that is cut would make the rest look covered.
	if len(parts) == 0 || len(parts) > maxOpenParts || b.card.GetApproval().GetOutcome() != nil {
		return
	}
	command := []rune(exec.GetCommand())
	var lines []string
	for _, part := range parts {
		lines = append(lines, "▸ "+chattext.Excerpt(command, part))
	}
	b.block(chattext.NeedsAnswer, strings.Join(lines, "\n"))
	b.prose(chattext.Phrase{}, chattext.RestCovered.In(b.language))
}

// commandLines breaks a command where its spans say so. Text that only looks like an escaped line break stays as it is.
func commandLines(exec *pb.ExecPresentation) string {
	command := []rune(exec.GetCommand())
	var text strings.Builder
	done := 0
	for _, span := range exec.GetSpans() {
		if span.GetRole() == pb.SpanRole_SPAN_ROLE_NEWLINE {
			text.WriteString(string(command[done:span.GetStart()]) + "\n")
			done = int(span.GetEnd())
		}
	}
	return text.String() + string(command[done:])
}
