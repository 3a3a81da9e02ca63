// Package action checks what a requester asks to do, makes the view that reviewers are shown, and binds an allow
// to it. It is pure.
package action

import (
	"cmp"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/approvald/approvald/internal/shell"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const (
	hostNode          = "node"
	maxWorkspaceBytes = 256 << 10
)

// Action is a checked action in the one form that is both shown and bound. It is raw, so it is never stored.
type Action struct {
	kind     pb.Kind
	exec     *pb.ExecAction
	plugin   *pb.PluginAction
	proposal *pb.SystemAgentAction
	question *pb.QuestionAction
	// attachments each have their digest and size.
	attachments []*pb.Attachment
	// workspace is nil on a node, whose files the requester cannot see.
	workspace *pb.Workspace
	// preview is a shorter form of a node's command.
	preview string
	agent   string
	session string
	// storedSession is session, sanitized.
	storedSession string
}

// Read checks an action against the limits.
func Read(caller *access.Caller, raw *pb.Action) (*Action, error) {
	a := &Action{plugin: raw.GetPlugin(), proposal: raw.GetSystemAgent(), agent: raw.GetAgentId(), session: raw.GetSessionKey()}
	var l limits
	switch {
	case raw.GetExec() != nil:
		a.kind = pb.Kind_KIND_EXEC
		a.readExec(&l, raw.GetExec())
	case a.plugin != nil:
		a.kind = pb.Kind_KIND_PLUGIN
		l.plugin(a.plugin, caller.ConnectionID != "")
		a.plugin = compacted(a.plugin)
	case a.proposal != nil:
		a.kind = pb.Kind_KIND_SYSTEM_AGENT
		l.systemAgent(a.proposal)
	case raw.GetQuestion() != nil:
		a.kind, a.question = pb.Kind_KIND_QUESTION, raw.GetQuestion()
	default:
		l.fail(fault.Invalid("action needs one of exec, plugin, system_agent and question"))
	}
	// A gateway client gets what OpenClaw's own gateway would give it.
	if a.exec.GetHost() == hostNode && caller.ConnectionID == "" && l.err == nil {
		l.err = CheckNodeVariables(a.exec.Argv, a.exec.Env)
	}
	a.readAttachments(&l, raw.GetAttachments())
	l.size("workspace", proto.Size(raw.GetWorkspace()), maxWorkspaceBytes, "bytes")
	if l.err != nil {
		return nil, l.err
	}
	if a.exec.GetHost() != hostNode {
		a.workspace = raw.GetWorkspace()
	}
	a.agent = cmp.Or(caller.AgentID, strings.TrimSpace(a.agent))
	a.storedSession, l.err = caller.SessionKey(a.session, a.agent)
	a.session = access.QualifySession(a.session, a.agent)
	return a, l.err
}

// ForRules returns the action as rules, routes and the judgement of commands read it. It is raw, so it is never stored.
func (a *Action) ForRules() *pb.Action {
	action := &pb.Action{Workspace: a.workspace}
	if e := a.exec; e != nil {
		action.Kind = &pb.Action_Exec{Exec: &pb.ExecAction{Command: e.Command, Argv: e.Argv, Cwd: e.Cwd, Env: e.Env, Host: e.Host, NodeId: e.NodeId}}
	}
	if p := a.plugin; p != nil {
		action.Kind = &pb.Action_Plugin{Plugin: &pb.PluginAction{PluginId: p.PluginId, ToolName: p.ToolName, ArgumentsJson: p.ArgumentsJson, Cwd: p.Cwd, Detail: p.Detail}}
	}
	return action
}

func (a *Action) readExec(l *limits, raw *pb.ExecAction) {
	a.exec = &pb.ExecAction{Command: raw.Command, Argv: raw.Argv, Cwd: raw.Cwd, Env: raw.Env, Host: raw.Host, Warning: raw.Warning, Policy: raw.Policy}
	if raw.Host == hostNode {
		a.adoptPlan(l, raw)
	}
	l.exec(a.exec)
	if l.err == nil && strings.TrimSpace(a.exec.Command) == "" {
		a.exec.Command = shell.Join(a.exec.Argv)
	}
}

// adoptPlan makes the node's plan the action, since the plan is what the node will be sent.
func (a *Action) adoptPlan(l *limits, raw *pb.ExecAction) {
	plan := raw.SystemRunPlan.GetFields()
	l.size("system_run_plan", valueDepth(structpb.NewStructValue(raw.SystemRunPlan)), maxJSONDepth, "levels")
	l.size("system_run_plan", proto.Size(raw.SystemRunPlan), maxPlanBytes, "bytes")
	l.plan(plan)
	text := func(value *structpb.Value) string {
		switch value.GetKind().(type) {
		case nil, *structpb.Value_NullValue, *structpb.Value_StringValue:
		default:
			l.fail(fault.Invalid("system_run_plan has a value that should be a string"))
		}
		return value.GetStringValue()
	}
	exec := a.exec
	exec.NodeId, exec.SystemRunPlan, exec.Command, exec.Argv = strings.TrimSpace(raw.NodeId), raw.SystemRunPlan, text(plan["commandText"]), nil
	for _, argument := range plan["argv"].GetListValue().GetValues() {
		exec.Argv = append(exec.Argv, text(argument))
	}
	if exec.NodeId == "" || len(exec.Argv) == 0 || strings.TrimSpace(exec.Command) == "" {
		l.fail(fault.Invalid("host node needs a node id, and a system run plan with argv and commandText"))
	}
	// The node gets only the plan, so a directory that the plan lacks must not be shown as if it applied.
	exec.Cwd = text(plan["cwd"])
	a.agent, a.session = cmp.Or(text(plan["agentId"]), a.agent), cmp.Or(text(plan["sessionKey"]), a.session)
	a.preview = cmp.Or(text(plan["commandPreview"]), raw.Command)
	if a.preview == exec.Command {
		a.preview = ""
	}
	l.bytes("command", a.preview, maxCommandBytes)
}

// planKeys are the parts of a plan that reviewers are shown.
var planKeys = []string{"argv", "commandText", "commandPreview", "cwd", "agentId", "sessionKey"}

// plan refuses a key that a node which ignores case would read in place of the one that was shown.
func (l *limits) plan(fields map[string]*structpb.Value) {
	for key := range fields {
		for _, shown := range planKeys {
			if key != shown && strings.EqualFold(key, shown) {
				l.fail(fault.Invalid("system_run_plan spells %s in another way", shown))
			}
		}
	}
}
