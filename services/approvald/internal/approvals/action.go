package approvals

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/shell"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/sessions"
)

const hostNode = "node"

// action is a checked Action in the one form that is both shown and bound. It is raw, so it is never stored.
type action struct {
	kind     pb.Kind
	exec     *pb.ExecAction
	plugin   *pb.PluginAction
	proposal *pb.SystemAgentAction
	// preview is a shorter form of a node's command.
	preview string
	agent   string
	session string
	// storedSession is session, sanitized.
	storedSession string
}

func readAction(caller *access.Caller, raw *pb.Action) (*action, error) {
	a := &action{plugin: raw.GetPlugin(), proposal: raw.GetSystemAgent(), agent: raw.GetAgentId(), session: raw.GetSessionKey()}
	var l limits
	switch {
	case raw.GetExec() != nil:
		a.kind = pb.Kind_KIND_EXEC
		a.readExec(&l, raw.GetExec())
	case a.plugin != nil:
		a.kind = pb.Kind_KIND_PLUGIN
		l.plugin(a.plugin)
	case a.proposal != nil:
		a.kind = pb.Kind_KIND_SYSTEM_AGENT
		l.systemAgent(a.proposal)
	default:
		l.fail(fault.Invalid("action needs one of exec, plugin and system_agent"))
	}
	if l.err != nil {
		return nil, l.err
	}
	a.agent = cmp.Or(caller.AgentID, strings.TrimSpace(a.agent))
	a.storedSession, l.err = sessions.Normalize(caller, a.session, a.agent)
	a.session = sessions.Qualify(a.session, a.agent)
	return a, l.err
}

func (a *action) readExec(l *limits, raw *pb.ExecAction) {
	a.exec = &pb.ExecAction{Command: raw.Command, Argv: raw.Argv, Cwd: raw.Cwd, Env: raw.Env, Host: raw.Host, Warning: raw.Warning, Policy: raw.Policy}
	if raw.Host == hostNode {
		a.adoptPlan(l, raw)
	}
	if l.exec(a.exec); l.err == nil && strings.TrimSpace(a.exec.Command) == "" {
		a.exec.Command = shell.Join(a.exec.Argv)
	}
}

// adoptPlan makes the node's plan the action, since the plan is what the node will be sent.
func (a *action) adoptPlan(l *limits, raw *pb.ExecAction) {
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
	if a.preview = cmp.Or(text(plan["commandPreview"]), raw.Command); a.preview == exec.Command {
		a.preview = ""
	}
	l.bytes("command", a.preview, maxCommandBytes)
}

// place lists where an action happens: all that a widened grant still holds fixed.
func (a *action) place() []string {
	place := []string{words.Of(a.kind), a.agent, a.exec.GetHost(), a.exec.GetNodeId(), a.exec.GetCwd(), a.plugin.GetCwd(), a.plugin.GetPluginId(), a.plugin.GetToolName()}
	return append(place, envParts(a.exec.GetEnv())...)
}

// envParts begins with a count, so that whatever follows cannot pass for a variable.
func envParts(env map[string]string) []string {
	parts := []string{strconv.Itoa(len(env))}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		parts = append(parts, name, env[name])
	}
	return parts
}

// content lists what an action does.
func (a *action) content() []string {
	switch {
	case a.exec != nil:
		return append([]string{a.exec.Command}, a.exec.Argv...)
	case a.proposal != nil:
		return []string{a.proposal.ProposalHash}
	case a.plugin.ToolName != "" && a.plugin.ArgumentsJson != "":
		return []string{a.plugin.ArgumentsJson}
	}
	// With no tool call to bind, the words are all that tells one such action from another.
	return []string{a.plugin.ArgumentsJson, a.plugin.Title, a.plugin.Description, a.plugin.Detail}
}

// binding is the digest that a consume must match.
func (a *action) binding(key *keyring.Key) keyring.Digest {
	return key.Digest("binding", slices.Concat(a.place(), []string{a.session}, a.content())...)
}

// plainArguments returns the arguments of a command that a prefix can safely stand for, or nil.
func (a *action) plainArguments(risks []pb.Risk) []string {
	opaque := func(risk pb.Risk) bool {
		return risk != pb.Risk_RISK_RECURSIVE_DELETE && risk != pb.Risk_RISK_PRIVILEGE_CHANGE && risk != pb.Risk_RISK_FORCE_PUSH
	}
	if a.exec == nil || slices.ContainsFunc(risks, opaque) {
		return nil
	}
	argv, simple := shell.SimpleCommand(a.exec.Command)
	if !simple || len(a.exec.Argv) > 0 && !slices.Equal(argv, a.exec.Argv) {
		return nil
	}
	return argv
}

// grantSubject returns how grants see the action, and what a reviewer may make of it.
func (a *action) grantSubject(key *keyring.Key, caller *access.Caller, risks []pb.Risk) (*grants.Subject, *pb.GrantOffer) {
	requester := caller.Requester().Key()
	digest := func(purpose string, parts []string) keyring.Digest {
		return key.Digest(purpose, slices.Concat([]string{requester}, a.place(), parts)...)
	}
	subject := &grants.Subject{Requester: requester, Credential: caller.Credential, Exact: digest("exact", a.content()), Session: a.session, Risks: risks}
	offer := &pb.GrantOffer{Session: a.session != "", Tool: a.plugin.GetToolName() != ""}
	if offer.Tool {
		subject.Tool = digest("tool", nil)
	}
	if argv := a.plainArguments(risks); argv != nil {
		offer.PrefixArguments = sanitize.Argv(argv)[:min(len(argv), grants.MaxPrefix)]
		for i := range offer.PrefixArguments {
			subject.Prefixes = append(subject.Prefixes, digest("prefix", argv[:i+1]))
		}
	}
	return subject, offer
}
