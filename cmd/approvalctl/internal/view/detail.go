package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/risk"
	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/shell"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

const labelWidth = 11

// Sheet is a list of labelled values, wrapped to a width. Values keep to their own column,
// so that no line of a requester's text can pass for a field.
type Sheet struct {
	Columns int
	Lines   []cli.Line
}

// Add adds a field of styled lines.
func (s *Sheet) Add(label string, lines ...cli.Line) {
	for _, line := range lines {
		for i, part := range line.Wrap(max(s.Columns-labelWidth, 2)) {
			if i > 0 {
				// Tells a wrapped line from a real line break, which means something in a script.
				label = strings.Repeat(" ", labelWidth-2) + "↪"
			}
			s.Lines = append(s.Lines, append(cli.Line{cli.Dim(fmt.Sprintf("%-*s", labelWidth, label))}, part...))
			label = ""
		}
	}
}

// Text adds a field of plain text, which may hold line breaks. It skips an empty one.
func (s *Sheet) Text(label, text string) { s.lines(label, text, cli.Plain) }

// Writing is Text for what a person wrote.
func (s *Sheet) Writing(label, text string) { s.lines(label, text, cli.Writing) }

// readable is Text for a requester's lines, in which typed escapes must not pass for invisible characters.
func (s *Sheet) readable(label, shown string) {
	text, hasTyped := sanitize.Readable(shown)
	s.Text(label, text)
	if hasTyped {
		s.Add(chattext.Escapes.In("en"), cli.Line{cli.Dim(chattext.TypedEscapes.In("en"))})
	}
}

func (s *Sheet) lines(label, text string, style func(string) cli.Span) {
	if text == "" {
		return
	}
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		s.Add(label, cli.Line{style(line)})
		label = ""
	}
}

// Request adds all that a reviewer must see to decide.
func (s *Sheet) Request(approval *approvaldv1.Approval) {
	p := approval.GetPresentation()
	s.Text("From", Requester(approval))
	s.Text("Says it is", chattext.Origin(p.GetContext()))
	s.readable("Says task", p.GetContext().GetTask())
	s.people(approval)
	s.Text("Session", approval.GetSource().GetSessionKey())
	var risks []cli.Line
	for _, summary := range risk.Summaries(approval.GetRiskDescriptions(), "en") {
		risks = append(risks, cli.Line{cli.Red(summary)})
	}
	s.Add("Risk", risks...)
	s.Text("Ask rule", chattext.AskedBy(p))
	var scope []string
	for _, key := range slices.Sorted(maps.Keys(p.GetScope().GetFields())) {
		scope = append(scope, fmt.Sprintf("%s: %v", key, p.GetScope().GetFields()[key].AsInterface()))
	}
	s.Text("Scope", strings.Join(scope, "\n"))
	if approval.GetDurable() {
		s.Text("Durable", "kept when approvald restarts")
	}
	if p.GetIgnoresAllowNote() && approval.GetOutcome() == nil {
		s.Text("Notes", "reach this agent only with a denial")
	}
	switch kind := p.GetKind().(type) {
	case *approvaldv1.Presentation_Exec:
		s.exec(kind.Exec)
	case *approvaldv1.Presentation_Plugin:
		s.plugin(kind.Plugin)
	case *approvaldv1.Presentation_SystemAgent:
		s.Add("Proposal", cli.Line{cli.Bold(kind.SystemAgent.GetTitle())})
		s.readable("About", kind.SystemAgent.GetDescription())
		s.Text("SHA-256", kind.SystemAgent.GetProposalHash())
	case *approvaldv1.Presentation_Question:
		s.question(kind.Question)
	}
	s.attachments(p.GetAttachments())
	s.choices(p.GetQuestion())
}

func (s *Sheet) exec(exec *approvaldv1.ExecPresentation) {
	s.Text("Host", strings.Join(strings.Fields(exec.GetHost()+" "+exec.GetNodeName()+" "+exec.GetNodeId()), " "))
	s.Text("Directory", exec.GetCwd())
	s.Text("Variables", strings.Join(exec.GetEnvNames(), " "))
	s.readable("It claims", exec.GetWarning())
	if len(exec.GetArgv()) > 0 {
		s.Add("It runs", cli.Line{cli.Red(shell.Join(exec.GetArgv()))})
	}
	s.Add("Command", commandLines(exec)...)
	s.Add("Needs you", openParts(exec)...)
}

// openParts lists the parts that need the answer. A mark inside the command could be typed by its requester.
func openParts(exec *approvaldv1.ExecPresentation) (lines []cli.Line) {
	command := []rune(exec.GetCommand())
	for _, part := range exec.GetOpenParts() {
		lines = append(lines, cli.Line{cli.Yellow("▸ "), cli.Bold(chattext.Excerpt(command, part))})
		if part.GetObstacle() != "" {
			lines = append(lines, cli.Line{cli.Dim("  " + part.GetObstacle())})
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return append(lines, cli.Line{cli.Dim(chattext.RestCovered.In("en"))})
}

func (s *Sheet) plugin(plugin *approvaldv1.PluginPresentation) {
	s.Add("Action", cli.Line{cli.Bold(plugin.GetTitle())})
	s.Text("Severity", words.Of(plugin.GetSeverity()))
	s.Text("Plugin", plugin.GetPluginId())
	s.Text("Tool", plugin.GetToolName())
	s.Text("Directory", plugin.GetCwd())
	s.readable("About", plugin.GetDescription())
	s.readable("Detail", plugin.GetDetail())
	s.readable("Arguments", plugin.GetArguments())
}

var roleStyles = map[approvaldv1.SpanRole]func(string) cli.Span{
	approvaldv1.SpanRole_SPAN_ROLE_PROGRAM:   cli.Bold,
	approvaldv1.SpanRole_SPAN_ROLE_KEYWORD:   cli.Bold,
	approvaldv1.SpanRole_SPAN_ROLE_STRING:    cli.Green,
	approvaldv1.SpanRole_SPAN_ROLE_OPERATOR:  cli.Yellow,
	approvaldv1.SpanRole_SPAN_ROLE_EXPANSION: cli.Cyan,
	approvaldv1.SpanRole_SPAN_ROLE_COMMENT:   cli.Dim,
	approvaldv1.SpanRole_SPAN_ROLE_MASK:      cli.Inverse,
	approvaldv1.SpanRole_SPAN_ROLE_HIDDEN:    cli.Inverse,
	approvaldv1.SpanRole_SPAN_ROLE_TAB:       func(string) cli.Span { return cli.Plain("    ") },
}

// commandLines colours a command and gives it back its real line breaks.
func commandLines(exec *approvaldv1.ExecPresentation) []cli.Line {
	text := []rune(exec.GetCommand())
	var lines []cli.Line
	var line cli.Line
	done := 0
	for _, span := range exec.GetSpans() {
		start, end := int(span.GetStart()), int(span.GetEnd())
		style, breaks := roleStyles[span.GetRole()], span.GetRole() == approvaldv1.SpanRole_SPAN_ROLE_NEWLINE
		if start < done || end < start || end > len(text) || style == nil && !breaks {
			continue
		}
		line = append(line, cli.Plain(string(text[done:start])))
		done = end
		if breaks {
			lines, line = append(lines, line), nil
		} else {
			line = append(line, style(string(text[start:end])))
		}
	}
	return append(lines, append(line, cli.Plain(string(text[done:]))))
}
