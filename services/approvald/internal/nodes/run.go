package nodes

import (
	"cmp"
	"context"
	"path"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
)

const (
	defaultRunTimeout = 10 * time.Minute
	// runGrace lets a node report that it stopped a command, before the call itself times out.
	runGrace = 10 * time.Second
)

// runOptions are the parts of a system.run that stay the caller's under an approval.
type runOptions struct {
	RunID                string            `json:"runId"`
	Env                  map[string]string `json:"env,omitempty"`
	TimeoutMs            *float64          `json:"timeoutMs,omitzero"`
	NeedsScreenRecording *bool             `json:"needsScreenRecording,omitzero"`
	SuppressNotifyOnExit *bool             `json:"suppressNotifyOnExit,omitzero"`
}

// runParams is all of a caller's system.run that can reach a node. It is decoded by exact names and encoded afresh,
// so that no spelling of "approved" gets through.
type runParams struct {
	runOptions
	Command    []string       `json:"command"`
	RawCommand string         `json:"rawCommand,omitzero"`
	Plan       jsontext.Value `json:"systemRunPlan,omitempty"`
	Cwd        string         `json:"cwd,omitzero"`
	AgentID    string         `json:"agentId,omitzero"`
	SessionKey string         `json:"sessionKey,omitzero"`
}

// approvedParams is what a node takes for a reviewer's yes. Only spend makes one.
type approvedParams struct {
	runParams
	Approved bool   `json:"approved"`
	Decision string `json:"approvalDecision"`
}

// claimParams is how a caller says that a run is approved.
type claimParams struct {
	runOptions
	Approved any `json:"approved"`
	Decision any `json:"approvalDecision"`
	Source   any `json:"approvalSource"`
}

func refuseRun(cause pb.NodeRefusalCause, message, runID string) error {
	return fault.Invalid("%s", message).OfNode(&pb.NodeRefusal{Cause: cause, ApprovalId: runID})
}

var errRunShape = fault.Invalid("system.run needs an object whose command is a list of strings, whose env has only strings, and whose other fields are of their usual types")

// checkRun replaces a caller's system.run with what the node may be sent.
func (s *Service) checkRun(ctx context.Context, caller *access.Caller, inv *invocation) error {
	var claim claimParams
	if json.Unmarshal([]byte(inv.params), &claim) != nil || len(claim.RunID) > maxKeyBytes {
		return errRunShape
	}
	claim.RunID = strings.TrimSpace(claim.RunID)
	explicit := claim.Approved == true || claim.Decision == "allow-once" || claim.Decision == "allow-always"
	switch {
	case !explicit && claim.Source == nil:
		return forwardUnapproved(inv)
	case claim.Source != nil && claim.Source != "ask-fallback":
		return refuseRun(pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_UNKNOWN_SOURCE, "approvalSource is not known", "")
	case claim.Source != nil && (claim.Approved != nil || claim.Decision != nil):
		return refuseRun(pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_CONFLICTING_SOURCE, "approvalSource cannot go with approved or approvalDecision", claim.RunID)
	case claim.RunID == "":
		return refuseRun(pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_NO_APPROVAL_NAMED, "a claim of approval needs the approval's id as runId", "")
	case claim.Source != nil:
		return refuseRun(pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_NOT_ALLOWED, "a timeout never allows a run", claim.RunID)
	}
	return s.spend(ctx, caller, inv, claim.runOptions, false)
}

func forwardUnapproved(inv *invocation) error {
	var run runParams
	if json.Unmarshal([]byte(inv.params), &run) != nil || len(run.Command) == 0 {
		return errRunShape
	}
	if raw := strings.TrimSpace(run.RawCommand); raw != "" && raw != commandText(run.Command) && raw != wrappedScript(run.Command) {
		return refuseRun(pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_TEXT_DIFFERS, "rawCommand says something else than command", "")
	}
	run.RunID = cmp.Or(run.RunID, uuid.NewString())
	return inv.encode(run)
}

// spend uses the allow that options.RunID names, and makes the approved plan the invocation.
func (s *Service) spend(ctx context.Context, caller *access.Caller, inv *invocation, options runOptions, once bool) error {
	approved, err := s.Approvals.ClaimRun(ctx, caller, lifecycle.Claim{ApprovalID: options.RunID, NodeID: inv.nodeID, Env: options.Env, Once: once})
	if err != nil {
		return err
	}
	s.Log.Info("allow spent on a node", zap.String("id", options.RunID), zap.String("node", inv.nodeID))
	plan := approved.Plan.GetFields()
	run := runParams{
		runOptions: options, RawCommand: plan["commandText"].GetStringValue(), Cwd: plan["cwd"].GetStringValue(),
		AgentID: plan["agentId"].GetStringValue(), SessionKey: plan["sessionKey"].GetStringValue(),
	}
	for _, argument := range plan["argv"].GetListValue().GetValues() {
		run.Command = append(run.Command, argument.GetStringValue())
	}
	if preview := plan["commandPreview"].GetStringValue(); preview != "" && preview == wrappedScript(run.Command) {
		run.RawCommand = preview
	}
	whole := approved.Plan.AsMap()
	if err := s.unsealPlan(inv.nodeID, whole); err != nil {
		return err
	}
	run.Plan, err = json.Marshal(whole)
	if err != nil {
		return err
	}
	// The event names a session too, and the reviewer has seen only the plan's.
	inv.sessionKey = run.SessionKey
	return inv.encode(approvedParams{runParams: run, Approved: true, Decision: words.Of(approved.Decision)})
}

func (inv *invocation) encode(params any) error {
	text, err := json.Marshal(params)
	inv.params = string(text)
	return err
}

// PrepareRun asks a node for the plan of a command.
func (s *Service) PrepareRun(ctx context.Context, caller *access.Caller, req *pb.PrepareRunRequest) (*pb.PrepareRunResponse, error) {
	if len(req.Argv) == 0 {
		return nil, fault.Invalid("argv is required")
	}
	params := object{"command": req.Argv}
	// OpenClaw's node host prepares `sh -lc SCRIPT` only if rawCommand repeats the script.
	for name, value := range map[string]string{
		"rawCommand": loginScript(req.Argv), "cwd": req.Cwd, "agentId": cmp.Or(caller.AgentID, req.AgentId), "sessionKey": req.SessionKey,
	} {
		if value != "" {
			params[name] = value
		}
	}
	var answer struct {
		Plan object `json:"plan"`
	}
	if err := s.call(ctx, caller, invocation{nodeID: req.NodeId, command: commandPrepare}, params, &answer); err != nil {
		return nil, err
	}
	if caller.Role == access.Agent && len(answer.Plan) > 0 && s.sealPlan(strings.TrimSpace(req.NodeId), answer.Plan) != nil {
		return nil, errUnreadable
	}
	plan, err := structpb.NewStruct(answer.Plan)
	if err != nil || len(answer.Plan) == 0 {
		return nil, errUnreadable
	}
	return &pb.PrepareRunResponse{Plan: plan}, nil
}

// loginScript returns the script of `sh -lc SCRIPT`, or "".
func loginScript(argv []string) string {
	if len(argv) == 3 && argv[1] == "-lc" && path.Base(argv[0]) == "sh" {
		return wrappedScript(argv)
	}
	return ""
}

// RunApproved spends an allow, and runs its plan.
func (s *Service) RunApproved(ctx context.Context, caller *access.Caller, req *pb.RunApprovedRequest) (*pb.RunApprovedResponse, error) {
	timeout, err := readTimeout(req.Timeout, defaultRunTimeout)
	if err != nil {
		return nil, err
	}
	if req.ApprovalId == "" || len(req.ApprovalId) > maxKeyBytes {
		return nil, fault.Invalid("approval_id must be an approval's id")
	}
	options := runOptions{RunID: req.ApprovalId, Env: req.Env, TimeoutMs: new(float64(timeout.Milliseconds())), SuppressNotifyOnExit: new(true)}
	var answer struct {
		ExitCode *int64 `json:"exitCode"`
		TimedOut bool   `json:"timedOut"`
		Stdout   string `json:"stdout"`
		Stderr   string `json:"stderr"`
		Error    string `json:"error"`
	}
	inv := invocation{nodeID: req.NodeId, command: commandRun, timeout: timeout + runGrace, prepare: func(ctx context.Context, inv *invocation) error {
		return s.spend(ctx, caller, inv, options, true)
	}}
	if err := s.call(ctx, caller, inv, nil, &answer); err != nil {
		return nil, err
	}
	response := &pb.RunApprovedResponse{TimedOut: answer.TimedOut, Stdout: answer.Stdout, Stderr: answer.Stderr, Error: answer.Error}
	if answer.ExitCode != nil {
		// Windows has unsigned codes of 32 bits.
		response.ExitCode = new(int32(*answer.ExitCode))
	}
	return response, nil
}

// call is dispatch for a command whose parameters approvald writes and whose answer it reads.
func (s *Service) call(ctx context.Context, caller *access.Caller, inv invocation, params, answer any) error {
	inv.nodeID = strings.TrimSpace(inv.nodeID)
	if err := inv.encode(params); err != nil {
		return err
	}
	o, err := s.dispatch(ctx, caller, inv)
	if err == nil && json.Unmarshal([]byte(o.payload), answer, jsontext.AllowInvalidUTF8(true)) != nil {
		return errUnreadable
	}
	return err
}
