package action

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// The limits on one request. docs/configuration.md lists them.
const (
	MaxIDLength          = 128
	defaultTimeout       = 10 * time.Minute
	maxTimeout           = 25 * 24 * time.Hour
	maxCommandBytes      = 64 << 10
	maxArguments         = 4096
	maxVariables         = 256
	maxEnvBytes          = 256 << 10
	maxPlanBytes         = 256 << 10
	maxPathBytes         = 4096
	maxLabelBytes        = 512
	maxWarningBytes      = 16 << 10
	maxTitleLength       = 80
	maxDescriptionLength = 512
	maxDetailBytes       = 512 << 10
	maxJSONDepth         = 32
	maxReviewerDevices   = 64
	maxNoteLength        = 2000
	MaxPresentationBytes = 2 << 20
	// Gateway clients expect a command that is longer than this, once sanitized, to be refused.
	maxGatewayCommandUnits = 16_384
)

// limits keeps the first fault that its checks find.
type limits struct{ err error }

func (l *limits) fail(err error) { l.err = cmp.Or(l.err, err) }

func (l *limits) size(field string, size, limit int, unit string) {
	if size > limit {
		l.fail(fault.Oversized(field, limit, unit))
	}
}

func (l *limits) bytes(field, text string, limit int) { l.size(field, len(text), limit, "bytes") }

func (l *limits) required(field, text string, limit int) {
	if strings.TrimSpace(text) == "" {
		l.fail(fault.Invalid("%s is required", field))
	}
	l.size(field, utf8.RuneCountInString(text), limit, "characters")
}

func checkID(id string, kind pb.Kind) error {
	foreign := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._:-", r)
	}
	if len(id) > MaxIDLength || id == "." || id == ".." || strings.ContainsFunc(id, foreign) {
		return fault.New(fault.InvalidID, "an id must be 1 to 128 of A-Z a-z 0-9 . _ : - and not just dots", "Choose another id, or leave it out.")
	}
	if strings.HasPrefix(id, "plugin:") && kind != pb.Kind_KIND_PLUGIN {
		return fault.Invalid("only a plugin approval's id may begin with plugin:")
	}
	return nil
}

// ignoredInput names what a request holds to no effect. The gateway protocol accepts such input, and the native API does not.
func ignoredInput(req *pb.RequestApprovalRequest, fromRuntime bool) error {
	switch exec := req.Action.GetExec(); {
	case len(req.ReviewerDeviceIds) > 0 && !fromRuntime:
		return fault.New(fault.InvalidRequest, "only the approval runtime may set reviewer_device_ids", "Leave it out; routes in the configuration choose the reviewers.")
	case exec.GetHost() != hostNode && (exec.GetNodeId() != "" || exec.GetSystemRunPlan() != nil):
		return fault.Invalid(`node_id and system_run_plan need the host "node"`)
	}
	return nil
}

func checkRequest(caller *access.Caller, req *pb.RequestApprovalRequest, kind pb.Kind) error {
	l := limits{err: checkID(req.Id, kind)}
	if caller.ConnectionID == "" {
		l.fail(ignoredInput(req, caller.Runtime))
	}
	if timeout := req.Timeout; timeout != nil {
		if timeout.AsDuration() < time.Millisecond {
			l.fail(fault.Invalid("timeout must be at least a millisecond"))
		} else if timeout.AsDuration() > maxTimeout {
			l.fail(fault.New(fault.TooLarge, "timeout is over the limit of 25 days", "Ask with a shorter timeout.").With("limit", "timeout"))
		}
	}
	if req.Durable && (caller.ConnectionID != "" || req.Action.GetExec().GetHost() == hostNode) {
		l.fail(fault.New(fault.InvalidRequest, "a run on a node, or a request over the gateway's WebSocket, cannot be durable", "Leave durable out."))
	}
	for _, decision := range req.Decisions {
		if words.Of(decision) == "" {
			l.fail(fault.Invalid("decisions holds an unknown value"))
		}
	}
	onceOnly := kind == pb.Kind_KIND_SYSTEM_AGENT || kind == pb.Kind_KIND_QUESTION
	if onceOnly && len(req.Decisions) > 0 && !slices.Contains(req.Decisions, approval.AllowOnce) {
		l.fail(fault.Invalid("a %s approval offers allow-once and deny; leave decisions out", words.Of(kind)))
	}
	for _, field := range traceFields(req.Trace) {
		l.bytes("trace", *field, maxLabelBytes)
	}
	l.bytes("initiator", req.Initiator, maxInitiatorBytes)
	l.size("reviewer_device_ids", len(req.ReviewerDeviceIds), maxReviewerDevices, "devices")
	for _, id := range req.ReviewerDeviceIds {
		l.bytes("reviewer_device_ids", id, maxLabelBytes)
	}
	return l.err
}

func traceFields(t *pb.Trace) []*string {
	if t == nil {
		return nil
	}
	return []*string{&t.RunId, &t.SessionId, &t.ToolCallId, &t.TurnChannel, &t.TurnTo, &t.TurnAccountId, &t.TurnThreadId}
}

func (l *limits) exec(exec *pb.ExecAction) {
	l.bytes("command", exec.Command, maxCommandBytes)
	l.size("argv", len(exec.Argv), maxArguments, "arguments")
	size := 0
	for _, argument := range exec.Argv {
		size += len(argument)
	}
	l.size("argv", size, maxCommandBytes, "bytes")
	l.size("env", len(exec.Env), maxVariables, "variables")
	size = 0
	for name, value := range exec.Env {
		size += len(name) + len(value)
		l.bytes("env name", name, maxLabelBytes)
		if name == "" || strings.Contains(name, "=") {
			l.fail(fault.Invalid("a name in env is empty or holds ="))
		}
	}
	l.size("env", size, maxEnvBytes, "bytes")
	l.bytes("cwd", exec.Cwd, maxPathBytes)
	l.bytes("host", exec.Host, maxLabelBytes)
	l.bytes("node_id", exec.NodeId, maxLabelBytes)
	l.bytes("warning", exec.Warning, maxWarningBytes)
	l.size("policy", proto.Size(exec.Policy), maxPathBytes+maxLabelBytes, "bytes")
	if strings.TrimSpace(exec.Command) == "" && (len(exec.Argv) == 0 || exec.Argv[0] == "") {
		l.fail(fault.Invalid("an exec action needs a command or argv"))
	}
}

func (l *limits) plugin(plugin *pb.PluginAction, overGateway bool) {
	// A tool call speaks for itself, except in the gateway protocol.
	if overGateway || strings.TrimSpace(plugin.ToolName) == "" {
		l.required("title", plugin.Title, maxTitleLength)
		l.required("description", plugin.Description, maxDescriptionLength)
	}
	l.size("title", utf8.RuneCountInString(plugin.Title), maxTitleLength, "characters")
	l.size("description", utf8.RuneCountInString(plugin.Description), maxDescriptionLength, "characters")
	l.bytes("detail", plugin.Detail, maxDetailBytes)
	l.bytes("plugin_id", plugin.PluginId, maxLabelBytes)
	l.bytes("tool_name", plugin.ToolName, maxLabelBytes)
	l.bytes("cwd", plugin.Cwd, maxPathBytes)
	l.bytes("arguments_json", plugin.ArgumentsJson, maxDetailBytes)
	if plugin.Severity != 0 && words.Of(plugin.Severity) == "" {
		l.fail(fault.Invalid("severity is unknown"))
	}
	if l.err == nil && plugin.ArgumentsJson != "" {
		l.size("arguments_json", jsonDepth(plugin.ArgumentsJson), maxJSONDepth, "levels")
		if !json.Valid([]byte(plugin.ArgumentsJson)) {
			l.fail(fault.Invalid("arguments_json is not one JSON value"))
		}
	}
}

func (l *limits) systemAgent(proposal *pb.SystemAgentAction) {
	l.required("title", proposal.Title, maxTitleLength)
	l.required("description", proposal.Description, maxDescriptionLength)
	if !isSHA256(proposal.ProposalHash) {
		l.fail(fault.Invalid("proposal_hash must be a SHA-256 in lower-case hex"))
	}
}

// jsonDepth stops counting just past the limit.
func jsonDepth(text string) (deepest int) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for depth := 0; deepest <= maxJSONDepth; deepest = max(deepest, depth) {
		switch token, err := decoder.Token(); {
		case err != nil:
			return deepest
		case token == json.Delim('{') || token == json.Delim('['):
			depth++
		case token == json.Delim('}') || token == json.Delim(']'):
			depth--
		}
	}
	return deepest
}

func valueDepth(value *structpb.Value) (depth int) {
	for _, field := range value.GetStructValue().GetFields() {
		depth = max(depth, 1+valueDepth(field))
	}
	for _, item := range value.GetListValue().GetValues() {
		depth = max(depth, 1+valueDepth(item))
	}
	return depth
}
