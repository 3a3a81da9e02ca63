package lifecycle

import (
	"context"

	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/action"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// Resolve applies a reviewer's answer. An answer that cannot be understood denies the approval.
func (s *Service) Resolve(caller *access.Caller, req *pb.ResolveApprovalRequest) (*pb.ResolveApprovalResponse, error) {
	return s.resolve(caller, req, access.Resolve, func(r *approval.Record) (wellFormed bool, _ error) {
		rightKind := req.Kind == r.Kind || caller.ConnectionID != "" && req.Kind == gatewayKind(r.Kind)
		return rightKind && !hasUnknownFields(req.Answer) && r.Offers(req.Decision) &&
			(req.Grant == nil || req.Decision == approval.AllowAlways) && !hasUnknownFields(req) && !hasUnknownFields(req.Grant), nil
	})
}

// A field from a newer client might have narrowed the allow.
func hasUnknownFields(m proto.Message) bool { return len(m.ProtoReflect().GetUnknown()) > 0 }

// verdictCheck looks at an answer to a pending record that the caller may review. An error changes nothing.
type verdictCheck func(*approval.Record) (wellFormed bool, _ error)

func (s *Service) resolve(caller *access.Caller, req *pb.ResolveApprovalRequest, purpose access.Purpose, check verdictCheck) (*pb.ResolveApprovalResponse, error) {
	caller, err := caller.ActingFor(req.Sender, s.Names)
	if err != nil {
		return nil, err
	}
	note, masked, err := action.Note(req.Note)
	if err != nil {
		return nil, err
	}
	resolver := approval.ResolverFor(caller, s.Names)

	var (
		record                *approval.Record
		applied, answerMasked bool
	)
	write := s.Ledger.WriteOptimistically
	if req.PasskeyAssertion != "" {
		write = s.Ledger.WriteFor // its challenge can be spent only once
	}
	err = write(caller, func(tx *ledger.Tx) error {
		applied, answerMasked = false, false
		id, err := store.IDOfRef(tx, req.Id)
		if err != nil {
			return err
		}
		if record, err = s.find(tx, id); err != nil {
			return err
		}
		if !record.Admits(caller, purpose, s.Names) {
			return errNotFound
		}
		if record.Status != approval.Pending {
			return nil
		}
		passkey, err := s.stepUp(tx, record, caller, req)
		if err != nil {
			return err
		}
		wellFormed, err := check(record)
		if err != nil {
			return err
		}
		answer := approval.Settle{Decision: req.Decision, Reason: pb.Reason_REASON_USER, Note: note, Resolver: resolver}
		if !wellFormed {
			answer = approval.Settle{Decision: approval.Deny, Reason: pb.Reason_REASON_MALFORMED_VERDICT, Resolver: resolver}
		}
		if answer.Decision != approval.Deny {
			if answer.Answer, answerMasked, err = action.Answer(record.Presentation, req.Answer); err != nil {
				return err
			}
		}
		if answer.Decision != approval.Deny && record.Quorum != nil {
			vote := approval.VoteOf(caller, s.Names)
			vote.Passkey = passkey
			record, applied, err = s.vote(tx, record, vote, answer)
			return err
		}
		record, applied, err = s.settleAndGrant(tx, record, answer, req.Grant)
		return err
	})
	if err != nil {
		return nil, err
	}
	voted := record.Status == approval.Pending
	masked = masked && (record.Outcome.Note == note || voted || applied && record.Quorum != nil) || answerMasked && (applied || voted)
	s.observer.countVerdict(record, req.Decision, applied)
	return &pb.ResolveApprovalResponse{Applied: applied, Voted: voted, Approval: record.Snapshot(caller, s.Links), NoteMasked: masked}, nil
}

func (s *Service) settleAndGrant(tx *ledger.Tx, r *approval.Record, answer approval.Settle, terms *pb.GrantTerms) (_ *approval.Record, applied bool, err error) {
	subject := s.pending.get(r.ID).grantSubject
	var planned []*policy.Grant
	// Terms for a request that stores no grant are refused, since the reviewer would believe them to hold.
	if answer.Decision == approval.AllowAlways && (subject != nil || proto.Size(terms) > 0) {
		if err := policy.CheckTerms(r.Presentation.GrantOffer, terms); err != nil {
			return nil, false, err
		}
		if planned, err = s.Grants.Plan(tx, r, subject, terms); err != nil {
			return nil, false, err
		}
		for _, grant := range planned {
			answer.GrantIDs = append(answer.GrantIDs, grant.ID)
		}
	}
	settled, events, err := s.apply(tx, r, answer)
	if err != nil || !settledByCommand(settled, events) {
		return settled, false, err
	}
	return settled, true, s.Grants.Add(tx, planned)
}

// PreviewGrant says what allow-always on some terms would cover.
func (s *Service) PreviewGrant(ctx context.Context, caller *access.Caller, req *pb.PreviewGrantRequest) (*pb.PreviewGrantResponse, error) {
	caller, err := caller.ActingFor(grants.Sender(req.SenderId), s.Names)
	if err != nil {
		return nil, err
	}
	record, err := s.current(ctx, req.ApprovalId)
	if err != nil {
		return nil, err
	}
	if !record.Admits(caller, access.Resolve, s.Names) {
		return nil, errNotFound
	}
	if err := policy.CheckTerms(record.Presentation.GrantOffer, req.Terms); err != nil {
		return nil, err
	}
	return policy.Preview(record.Presentation, req.Terms), nil
}
