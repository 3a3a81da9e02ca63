package cards

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/risk"
	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/shell"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// request adds everything that a reviewer needs in order to decide.
func (b builder) request(shown *pb.Presentation) {
	b.risks(shown)
	if exec := shown.GetExec(); exec != nil {
		b.block(chattext.Command, commandLines(exec))
		if len(exec.GetArgv()) > 0 {
			b.block(chattext.ReallyRuns, shell.Join(exec.GetArgv()))
		}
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
	if scope := shown.GetScope().AsMap(); len(scope) > 0 {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(scope) // AsMap gives only what JSON can hold
		b.literal(chattext.Scope, strings.TrimSpace(text.String()))
	}
	b.literal(chattext.Requester, shown.GetRequesterName())
	if shown.GetAgentId() != shown.GetRequesterName() {
		b.literal(chattext.Agent, shown.GetAgentId())
	}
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
	shown := b.card.GetApproval().GetPresentation()
	text := cmp.Or(shown.GetExec().GetCommand(), shown.GetPlugin().GetTitle(), shown.GetSystemAgent().GetTitle())
	if argv := shown.GetExec().GetArgv(); len(argv) > 0 {
		text = shell.Join(argv)
	}
	b.literal(chattext.Request, chattext.Cut(text, headlineLength))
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
