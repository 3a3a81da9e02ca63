package action

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/programs"
	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/shell"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
)

var spanRoles = map[sanitize.Role]pb.SpanRole{
	sanitize.RoleProgram:   pb.SpanRole_SPAN_ROLE_PROGRAM,
	sanitize.RoleString:    pb.SpanRole_SPAN_ROLE_STRING,
	sanitize.RoleOperator:  pb.SpanRole_SPAN_ROLE_OPERATOR,
	sanitize.RoleExpansion: pb.SpanRole_SPAN_ROLE_EXPANSION,
	sanitize.RoleComment:   pb.SpanRole_SPAN_ROLE_COMMENT,
	sanitize.RoleKeyword:   pb.SpanRole_SPAN_ROLE_KEYWORD,
	sanitize.RoleMask:      pb.SpanRole_SPAN_ROLE_MASK,
	sanitize.RoleHidden:    pb.SpanRole_SPAN_ROLE_HIDDEN,
	sanitize.RoleNewline:   pb.SpanRole_SPAN_ROLE_NEWLINE,
	sanitize.RoleTab:       pb.SpanRole_SPAN_ROLE_TAB,
}

// present is the one place where a requester's words become something that a reviewer may be shown.
func (a *Action) present(caller *access.Caller) (*pb.Presentation, error) {
	// A token's agent id is the admin's word, and a mask over it would miss its route.
	shown := &pb.Presentation{AgentId: cmp.Or(caller.AgentID, sanitize.Line(a.agent))}
	var (
		l     limits
		texts []string
	)
	switch {
	case a.exec != nil:
		a.presentExec(shown)
		texts = slices.Concat(a.content(), []string{a.exec.Cwd}, slices.Collect(maps.Keys(a.exec.Env)))
		if command := shown.GetExec().Command; caller.ConnectionID != "" && len(command) > maxGatewayCommandUnits {
			l.size("command", len(utf16.Encode([]rune(command))), maxGatewayCommandUnits, "UTF-16 units once sanitized")
		}
	case a.plugin != nil:
		p := a.plugin
		title, description := l.pluginHeadline(p)
		arguments, err := sanitize.Arguments(p.ArgumentsJson)
		if err != nil {
			return nil, err
		}
		shown.Risks = programs.ToolRisks(p.ToolName, p.ArgumentsJson, p.Cwd)
		if arguments.HasHidden {
			shown.Risks = append(shown.Risks, pb.Risk_RISK_HIDDEN_CHARACTERS)
		}
		shown.Kind = &pb.Presentation_Plugin{Plugin: &pb.PluginPresentation{
			Title: title, Description: description, Detail: sanitize.Prose(p.Detail), Severity: cmp.Or(p.Severity, pb.Severity_SEVERITY_WARNING),
			PluginId: sanitize.Line(p.PluginId), ToolName: sanitize.Line(p.ToolName), Arguments: arguments.Text, Cwd: sanitize.Line(p.Cwd),
		}}
		texts = []string{p.Title, p.Description, p.Detail, p.ToolName, p.ArgumentsJson, p.Cwd}
	case a.question != nil:
		question := &pb.Presentation_Question{}
		question.Question, texts = l.presentQuestion(a.question)
		shown.Kind = question
	default:
		title, description := l.headline(a.proposal.Title, a.proposal.Description)
		shown.Kind = &pb.Presentation_SystemAgent{SystemAgent: &pb.SystemAgentPresentation{Title: title, Description: description, ProposalHash: a.proposal.ProposalHash}}
		texts = []string{a.proposal.Title, a.proposal.Description}
	}
	if slices.ContainsFunc(texts, sanitize.MayDisguise) {
		shown.Risks = append(shown.Risks, pb.Risk_RISK_HIDDEN_CHARACTERS)
	}
	slices.Sort(shown.Risks)
	shown.Risks = slices.Compact(shown.Risks)
	return shown, l.err
}

func (a *Action) presentExec(shown *pb.Presentation) {
	exec := a.exec
	command := sanitize.Command(exec.Command)
	view := &pb.ExecPresentation{
		Command: command.Text, Cwd: sanitize.Line(exec.Cwd), Host: sanitize.Line(exec.Host), NodeId: sanitize.Line(exec.NodeId),
		Warning: sanitize.Prose(exec.Warning),
	}
	shown.Kind = &pb.Presentation_Exec{Exec: view}
	view.Spans = presentSpans(command.Spans)
	// Some gateway clients show the preview in place of the command.
	if a.preview != "" && shell.Describes(a.preview, exec.Argv) {
		view.Preview = sanitize.Command(a.preview).Text
	}
	for _, name := range slices.Sorted(maps.Keys(exec.Env)) {
		view.EnvNames = append(view.EnvNames, sanitize.Line(name))
	}
	if stated := exec.Policy; stated != nil {
		view.Policy = &pb.ExecPolicy{Security: sanitize.Line(stated.Security), Ask: sanitize.Line(stated.Ask), ResolvedPath: sanitize.Line(stated.ResolvedPath)}
	}
	shown.Risks = append(shown.Risks, command.Risks...)
	if len(exec.Argv) > 0 && !shell.Describes(exec.Command, exec.Argv) {
		view.Argv = sanitize.Argv(exec.Argv)
		shown.Risks = append(shown.Risks, pb.Risk_RISK_ARGV_MISMATCH)
		shown.Risks = append(shown.Risks, shell.Risks(shell.Join(exec.Argv))...)
	}
}

func (l *limits) headline(title, description string) (string, string) {
	title, description = sanitize.Line(strings.TrimSpace(title)), sanitize.Prose(strings.TrimSpace(description))
	l.size("title", utf8.RuneCountInString(title), maxTitleLength, "characters once sanitized")
	l.size("description", utf8.RuneCountInString(description), maxDescriptionLength, "characters once sanitized")
	return title, description
}

// offered returns the decisions on offer, in the order asked for.
func offered(req *pb.RequestApprovalRequest, kind pb.Kind, canGrant bool) []pb.Decision {
	if kind == pb.Kind_KIND_SYSTEM_AGENT || kind == pb.Kind_KIND_QUESTION {
		return []pb.Decision{approval.AllowOnce, approval.Deny}
	}
	asked := req.Decisions
	if len(asked) == 0 {
		asked = []pb.Decision{approval.AllowOnce}
		if req.UseGrants {
			asked = append(asked, approval.AllowAlways)
		}
	}
	// An Allow always that would be forgotten at once must not be offered.
	withheld := req.UseGrants && !canGrant
	var decisions []pb.Decision
	for _, decision := range slices.Concat(asked, []pb.Decision{approval.Deny}) {
		if !slices.Contains(decisions, decision) && (decision != approval.AllowAlways || !withheld) {
			decisions = append(decisions, decision)
		}
	}
	return decisions
}

func presentTrace(raw *pb.Trace) *pb.Trace {
	if proto.Size(raw) == 0 {
		return nil
	}
	trace := &pb.Trace{}
	shown := traceFields(trace)
	for i, field := range traceFields(raw) {
		*shown[i] = sanitize.Line(*field)
	}
	return trace
}
