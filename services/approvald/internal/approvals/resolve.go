package approvals

import (
	"cmp"
	"context"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Resolve applies a reviewer's answer. An answer that cannot be understood denies the approval.
func (s *Service) Resolve(caller *access.Caller, req *pb.ResolveApprovalRequest) (*pb.ResolveApprovalResponse, error) {
	return s.resolve(caller, req, access.Resolve, func(r *Record) (wellFormed bool, _ error) {
		return req.Kind == r.Kind && slices.Contains(r.Presentation.Decisions, req.Decision) &&
			(req.Grant == nil || req.Decision == allowAlways) && !hasUnknownFields(req) && !hasUnknownFields(req.Grant), nil
	})
}

// A field from a newer client might have narrowed the allow.
func hasUnknownFields(m proto.Message) bool { return len(m.ProtoReflect().GetUnknown()) > 0 }

// resolve asks judge about a pending record that the caller may review. An error from judge changes nothing.
func (s *Service) resolve(caller *access.Caller, req *pb.ResolveApprovalRequest, purpose access.Purpose, judge func(*Record) (wellFormed bool, _ error)) (*pb.ResolveApprovalResponse, error) {
	caller, err := s.actingFor(caller, req.Sender)
	if err != nil {
		return nil, err
	}
	if utf8.RuneCountInString(req.Note) > maxNoteLength {
		return nil, fault.Oversized("note", maxNoteLength, "characters")
	}
	note, masked := sanitize.Note(req.Note)
	v := verdict{status: statusAllowed, decision: req.Decision, reason: pb.Reason_REASON_USER, note: note, resolver: s.resolverFor(caller)}
	if req.Decision == deny {
		v.status = statusDenied
	}

	var (
		record  *Record
		applied bool
	)
	err = s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		id, err := IDOfRef(tx, req.Id)
		if err != nil {
			return err
		}
		var e *entry
		if record, e, err = s.find(tx, id); err != nil {
			return err
		}
		if !s.Admits(caller, record, purpose) {
			return errNotFound
		}
		if e == nil {
			return nil
		}
		if wellFormed, err := judge(record); err != nil {
			return err
		} else if !wellFormed {
			v = verdict{status: statusDenied, decision: deny, reason: pb.Reason_REASON_MALFORMED_VERDICT, resolver: v.resolver}
		}
		record, applied, err = s.settleAndGrant(tx, caller, e, v, req.Grant)
		return err
	})
	if err != nil {
		return nil, err
	}
	s.metrics.countVerdict(record, req.Decision, applied)
	return &pb.ResolveApprovalResponse{Applied: applied, Approval: s.Snapshot(record, caller), NoteMasked: masked && record.Outcome.GetNote() == note}, nil
}

func (s *Service) settleAndGrant(tx *ledger.Tx, caller *access.Caller, e *entry, v verdict, terms *pb.GrantTerms) (_ *Record, applied bool, _ error) {
	shown := e.record.Presentation
	// Terms for a request that stores no grant are refused, since the reviewer would believe them to hold.
	if v.decision == allowAlways && (e.subject != nil || proto.Size(terms) > 0) {
		if err := grants.Check(shown.GrantOffer, terms); err != nil {
			return nil, false, err
		}
		v.grantID = keyring.NewID()
	}
	record, applied, err := s.settle(tx, e, v)
	if !applied || v.grantID == "" {
		return record, applied, err
	}
	grant := grants.Describe(shown, terms)
	grant.Id, grant.ApprovalId, grant.CreatedBy = v.grantID, record.ID, v.resolver.Name
	return record, true, s.Grants.Add(tx, grant, e.subject, record.Viewers(), caller.Maker(s.Names))
}

// PreviewGrant says what allow-always on some terms would cover.
func (s *Service) PreviewGrant(ctx context.Context, caller *access.Caller, req *pb.PreviewGrantRequest) (*pb.PreviewGrantResponse, error) {
	record, _, err := s.current(ctx, req.ApprovalId)
	if err != nil {
		return nil, err
	}
	if !s.Admits(caller, record, access.Resolve) {
		return nil, errNotFound
	}
	if err := grants.Check(record.Presentation.GrantOffer, req.Terms); err != nil {
		return nil, err
	}
	return &pb.PreviewGrantResponse{Summary: grants.Describe(record.Presentation, req.Terms).Summary}, nil
}

// actingFor returns the caller as it stands for a person in a chat, if the call names one.
func (s *Service) actingFor(caller *access.Caller, sender *pb.ChatSender) (*access.Caller, error) {
	if sender == nil && caller.Role != access.Channel {
		return caller, nil
	}
	if sender.GetSenderId() == "" {
		return nil, fault.Invalid("sender.sender_id is required")
	}
	acting := *caller
	acting.Sender = access.Identity{Channel: cmp.Or(caller.Channel, sender.Channel), ID: sender.SenderId}
	if caller.Role == access.Channel && s.Names.ReviewerOf(acting.Sender) == "" {
		return nil, fault.New(fault.NotAReviewer, "the sender is not a reviewer of "+caller.Channel,
			"An admin can run `approvalctl invite NAME`, or list the sender's id in the configuration.")
	}
	return &acting, nil
}

func (s *Service) resolverFor(caller *access.Caller) *pb.Resolver {
	resolver := &pb.Resolver{Name: caller.Person(s.Names), Surface: caller.Surface}
	switch {
	case caller.SpeaksForSender():
		platform, account := config.SplitChannel(caller.Sender.Channel)
		resolver.Kind, resolver.Id, resolver.Surface = pb.ResolverKind_RESOLVER_KIND_CHANNEL, platform+":"+account, caller.Sender.Channel
	case caller.DeviceID != "":
		resolver.Kind, resolver.Id = pb.ResolverKind_RESOLVER_KIND_DEVICE, caller.DeviceID
	case caller.TokenID != "" && !caller.Runtime:
		resolver.Kind, resolver.Id = pb.ResolverKind_RESOLVER_KIND_TOKEN, caller.TokenID
	default:
		resolver.Kind, resolver.Id = pb.ResolverKind_RESOLVER_KIND_RUNTIME, cmp.Or(caller.ClientID, caller.TokenID)
	}
	return resolver
}
