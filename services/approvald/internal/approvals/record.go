package approvals

import (
	"crypto/sha256"
	"encoding/base64"
	"time"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const (
	statusPending   = pb.Status_STATUS_PENDING
	statusAllowed   = pb.Status_STATUS_ALLOWED
	statusDenied    = pb.Status_STATUS_DENIED
	statusExpired   = pb.Status_STATUS_EXPIRED
	statusCancelled = pb.Status_STATUS_CANCELLED

	allowOnce   = pb.Decision_DECISION_ALLOW_ONCE
	allowAlways = pb.Decision_DECISION_ALLOW_ALWAYS
	deny        = pb.Decision_DECISION_DENY
)

var errNotFound = fault.New(fault.NotFound, "approval not found", "Check the id; `approvalctl pending` lists what is waiting.")

// Record is one approval at one moment. Once stored it is shared and never changed: settling makes a new one.
type Record struct {
	ID     string
	Ref    string
	Kind   pb.Kind
	Status pb.Status
	// Presentation is sanitized, like every other string here.
	Presentation *pb.Presentation
	Source       *pb.Source
	Audience     []string
	// Consent is as it was at request time, or at settlement. Service.Consent gives the one in force.
	access.Consent
	Epoch   int64
	Created ledger.Millis
	Expires ledger.Millis
	// Outcome is nil while the record is pending.
	Outcome *pb.Outcome
	// SuccessorID and PredecessorID link a record that a restart cut short with the one that took its place.
	SuccessorID, PredecessorID string
	// RemindAfter is the route's reminder, if any. It is not stored.
	RemindAfter time.Duration

	requestDigest []byte
	// routedBy is the configuration that a pending record was routed by, unless the approval runtime listed its reviewers.
	routedBy *config.Config
}

// ResolutionRef returns the fixed-length lookup key that stands for an id in a small callback.
func ResolutionRef(kind pb.Kind, id string) string {
	sum := sha256.Sum256([]byte(words.Of(kind) + "\x00" + id))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// routeIn returns who would review the record under a configuration, and the route that says so, if any.
func (r *Record) routeIn(current *config.Config) (access.Consent, *config.Route) {
	return access.Route(current, access.Request{Requester: r.Requester, Kind: r.Kind, Agent: r.Source.AgentId, Risks: r.Presentation.Risks})
}

// Consent returns who may review a record now. A changed configuration can narrow a pending record's
// reviewers and channels, but never widens them.
func (s *Service) Consent(r *Record) access.Consent {
	if r.Status != statusPending {
		return r.Consent
	}
	if r.routedBy == nil && len(r.Channels) > 0 {
		// Read back from the ledger, which does not say how the list came about.
		if e := s.pending.get(r.ID); e != nil {
			r = e.record
		}
	}
	return r.consentUnder(s.Config())
}

func (r *Record) consentUnder(current *config.Config) access.Consent {
	if r.routedBy == nil || r.routedBy == current {
		return r.Consent
	}
	now, _ := r.routeIn(current)
	return r.Narrow(now)
}

// Admits reports whether the caller may review a record for a purpose.
func (s *Service) Admits(caller *access.Caller, r *Record, purpose access.Purpose) bool {
	return r != nil && s.Consent(r).Admits(caller, purpose, s.Names)
}

// Snapshot returns a record as the caller may see it, or with a nil caller as any reviewer may.
func (s *Service) Snapshot(r *Record, caller *access.Caller) *pb.Approval {
	approval := &pb.Approval{
		Id: r.ID, Kind: r.Kind, Status: r.Status, Presentation: r.Presentation, Outcome: r.Outcome,
		CreateTime: r.Created.Proto(), ExpireTime: r.Expires.Proto(),
		UrlPath: s.Site.ApprovalPath(r.ID), Url: s.Site.ApprovalURL(r.ID),
		Successor: s.link(r.SuccessorID), PredecessorId: r.PredecessorID,
	}
	admin := caller != nil && caller.IsAdmin()
	if admin || caller != nil && (caller.Runtime || r.Requester.Is(caller)) {
		approval.Source = r.Source
	}
	if resolver := r.Outcome.GetResolver(); !admin && resolver.GetId() != "" {
		approval.Outcome = withResolver(r.Outcome, &pb.Resolver{Kind: resolver.Kind, Name: resolver.Name, Surface: resolver.Surface})
	}
	return approval
}

func withResolver(o *pb.Outcome, resolver *pb.Resolver) *pb.Outcome {
	return &pb.Outcome{
		Decision: o.Decision, Reason: o.Reason, Note: o.Note, GrantId: o.GrantId,
		ResolveTime: o.ResolveTime, ConsumeTime: o.ConsumeTime, Resolver: resolver,
	}
}
