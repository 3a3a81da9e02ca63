package lifecycle

import (
	"context"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// RequestLegacy stores a new request, and sends it as stored and then as settled.
func (s *Service) RequestLegacy(ctx context.Context, caller *access.Caller, req *pb.RequestApprovalRequest, send func(*pb.RequestLegacyApprovalResponse) error) error {
	if req == nil {
		return fault.Invalid("request is required")
	}
	stored, err := s.Request(ctx, caller, req)
	if err != nil {
		return err
	}
	if !stored.Created {
		return errIDTaken
	}
	tell := func(snapshot *pb.Approval) error {
		brief := &pb.Approval{Id: snapshot.Id, Status: snapshot.Status, CreateTime: snapshot.CreateTime, ExpireTime: snapshot.ExpireTime}
		if outcome := snapshot.Outcome; outcome != nil {
			brief.Outcome = &pb.Outcome{Decision: outcome.Decision, Reason: outcome.Reason}
		}
		return send(&pb.RequestLegacyApprovalResponse{Approval: brief, Route: stored.Route})
	}
	if err := tell(stored.Approval); err != nil || stored.Approval.Status != approval.Pending {
		return err
	}
	settled, err := s.Wait(ctx, caller, &pb.WaitApprovalRequest{Id: stored.Approval.Id})
	if err != nil {
		return err
	}
	return tell(settled.Approval)
}

// gatewayKind is the kind that gateway clients are shown. Their protocol has no questions.
func gatewayKind(kind pb.Kind) pb.Kind {
	if kind == pb.Kind_KIND_QUESTION {
		return pb.Kind_KIND_PLUGIN
	}
	return kind
}

// FindLegacy is the lookup of the gateway's exec.approval.* and plugin.approval.* methods: one kind only,
// by exact id or else by prefix. It returns settled approvals too.
func (s *Service) FindLegacy(ctx context.Context, caller *access.Caller, kind pb.Kind, id string) (*pb.Approval, error) {
	record, err := s.lookUp(ctx, caller, strings.TrimSpace(id), fromGateway, func(r *approval.Record) bool {
		return gatewayKind(r.Kind) == kind && r.Admits(caller, access.Inbox, s.Names)
	})
	if err != nil {
		return nil, err
	}
	return record.Snapshot(caller, s.Links), nil
}

// ResolveLegacy is Resolve for those methods. It finds the approval as FindLegacy does, and a decision that is
// not on offer changes nothing: it fails with NotOffered, whose metadata "offered" lists the ones that are.
func (s *Service) ResolveLegacy(ctx context.Context, caller *access.Caller, req *pb.ResolveApprovalRequest) (*pb.ResolveApprovalResponse, error) {
	if words.Of(req.Decision) == "" {
		return nil, fault.Invalid("decision must be allow-once, allow-always or deny")
	}
	found, err := s.FindLegacy(ctx, caller, req.Kind, req.Id)
	if err != nil {
		return nil, err
	}
	exact := &pb.ResolveApprovalRequest{Id: found.Id, Decision: req.Decision, Note: req.Note, Sender: req.Sender}
	// Gateway clients send a grant's lifetime whether or not there will be a grant.
	if found.Presentation.GrantOffer != nil {
		exact.Grant = req.Grant
	}
	return s.resolve(caller, exact, access.Inbox, func(r *approval.Record) (bool, error) {
		if decisions := r.Presentation.Decisions; !slices.Contains(decisions, req.Decision) {
			list := strings.Join(words.List(decisions), ",")
			return false, fault.New(fault.NotOffered, words.Of(req.Decision)+" is not on offer", "Answer with one of "+list+".").With("offered", list)
		}
		return true, nil
	})
}
