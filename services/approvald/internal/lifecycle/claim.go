package lifecycle

import (
	"context"
	"errors"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/action"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// Claim is a caller's word that a run on a node has been approved.
type Claim struct {
	ApprovalID string
	NodeID     string
	Env        map[string]string
	// Once also refuses an allow-always that has been used.
	Once bool
}

// ApprovedRun is what a node is told after a Claim has been accepted.
type ApprovedRun struct {
	Plan     *structpb.Struct
	Decision pb.Decision
}

// claimCauses has the cause of each refusal that a claim shares with any other use of an allow.
var claimCauses = map[pb.ErrorReason]pb.NodeRefusalCause{
	fault.NotFound:        pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_UNKNOWN_APPROVAL,
	fault.AllowLapsed:     pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_ALLOW_LAPSED,
	fault.NotAllowed:      pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_NOT_ALLOWED,
	fault.AlreadyConsumed: pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_NOT_ALLOWED,
	fault.EpochEnded:      pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_NOT_ALLOWED,
}

func (c Claim) mismatch(cause pb.NodeRefusalCause, message string) error {
	return fault.New(fault.BindingMismatch, message, "Send the run as it was approved, or ask again.").
		OfNode(&pb.NodeRefusal{Cause: cause, ApprovalId: c.ApprovalID})
}

func (c Claim) otherNode() error {
	return c.mismatch(pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_OTHER_NODE, "the approval is for another node")
}

// ClaimRun spends an allow for one run, durably, before the node hears of it. A refused claim spends nothing,
// and its fault has a NodeRefusal.
func (s *Service) ClaimRun(ctx context.Context, caller *access.Caller, claim Claim) (*ApprovedRun, error) {
	var plan *structpb.Struct
	record, err := s.spend(ctx, caller, claim.ApprovalID, func(r *approval.Record) (mismatch, refusal error) {
		if err := claim.fits(r, caller); err != nil {
			return nil, err
		}
		if e := s.pending.get(r.ID); e != nil {
			return nil, s.matchesRun(r, e.nodeRun, caller, claim)
		}
		if claim.Once && r.Consumed != 0 {
			return nil, approval.ErrConsumed
		}
		run := s.volatile.get(r.ID).nodeRun
		if run == nil {
			return approval.ErrLapsed, nil
		}
		plan = proto.CloneOf(run.Plan)
		return s.matchesRun(r, run, caller, claim), nil
	})
	if refusal, ok := errors.AsType[*fault.Error](err); ok && claimCauses[refusal.Reason] != 0 {
		return nil, refusal.OfNode(&pb.NodeRefusal{Cause: claimCauses[refusal.Reason], ApprovalId: claim.ApprovalID})
	}
	if err != nil {
		return nil, err
	}

	run := &ApprovedRun{Plan: plan, Decision: record.Outcome.Decision}
	// The node picks its policy by agent, which is as little an agent token's choice as its route is.
	if caller.AgentID != "" {
		plan.Fields["agentId"] = structpb.NewStringValue(caller.AgentID)
	}
	// The node would keep a rule of its own, which outlasts the grant's terms and its revocation.
	if len(record.Outcome.GrantIDs) > 0 {
		run.Decision = approval.AllowOnce
	}
	return run, nil
}

// fits makes the checks that need only the ledger, so their answers stay the same after the binding is gone.
func (c Claim) fits(r *approval.Record, caller *access.Caller) error {
	if r == nil || caller.Role == access.Agent && !r.Requester.Is(caller) {
		return errNotFound
	}
	switch node := r.Presentation.GetExec().GetNodeId(); {
	case node == "":
		return c.mismatch(pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_NO_NODE, "the approval names no node")
	case node != sanitize.Line(c.NodeID):
		return c.otherNode()
	case r.Requester.Is(caller):
		return nil
	case r.Requester.TokenID != "" || r.Requester.DeviceID != "":
		return c.mismatch(pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_OTHER_REQUESTER, "another device or token asked for the approval")
	case r.Requester.ConnectionID != "":
		return c.mismatch(pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_OTHER_CONNECTION, "another connection asked for the approval")
	}
	// Which connection asked has been forgotten, and with it the allow.
	return nil
}

func (s *Service) matchesRun(r *approval.Record, run *action.NodeRun, caller *access.Caller, claim Claim) error {
	switch {
	case run == nil || !r.Requester.Is(caller):
		return claim.mismatch(pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_OTHER_REQUEST, "the approval is not for a run by this caller on a node")
	case run.NodeID != claim.NodeID:
		return claim.otherNode()
	case run.Env == action.EnvDigest(s.Key, claim.Env):
		return nil
	case run.Env == action.EnvDigest(s.Key, nil):
		return claim.mismatch(pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_NO_ENVIRONMENT, "the approval covers no environment variables")
	}
	return claim.mismatch(pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_OTHER_ENVIRONMENT, "the environment differs from the approved one")
}
