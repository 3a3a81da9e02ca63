package lifecycle

import (
	"cmp"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Passkeys checks the assertions that a step-up route asks for.
type Passkeys interface {
	// Verify spends the assertion's challenge, and returns the id of the passkey that signed for the caller and that verdict.
	Verify(tx *ledger.Tx, caller *access.Caller, verdict *pb.PasskeyVerdict, assertion string) (string, error)
}

// stepUp returns the passkey that proves an allow, or nothing if none is needed. It comes before the verdict's form is
// judged, so that an allow from a surface without passkeys gets the link, and never denies the request.
func (s *Service) stepUp(tx *ledger.Tx, r *approval.Record, caller *access.Caller, req *pb.ResolveApprovalRequest) (string, error) {
	allows := req.Decision == approval.AllowOnce || req.Decision == approval.AllowAlways
	if !allows || !r.NeedsPasskey() || r.Overdue(tx.Clock) {
		return "", nil
	}
	if req.PasskeyAssertion != "" && caller.Sender.ID == "" {
		verdict := &pb.PasskeyVerdict{Id: r.ID, Decision: req.Decision, Grant: req.Grant, Answer: req.Answer}
		return s.Passkeys.Verify(tx, caller, verdict, req.PasskeyAssertion)
	}
	// Somebody who does not count is spared the trip to the page.
	if person := caller.Voter(s.Names); person != "" {
		if err := r.CheckVoter(person, s.Names); err != nil {
			return "", err
		}
	}
	link := cmp.Or(s.PasskeySite.ApprovalURL(r.ID), s.Links.ApprovalPath(r.ID))
	return "", fault.New(fault.StepUpRequired, "allowing this request takes a passkey, so nothing changed",
		"Allow it on the approval page: "+link+" (a deny needs no passkey).").With("url", link)
}

// PasskeyRemoved drops the votes that a passkey has proven, since it may have been in the wrong hands.
func (s *Service) PasskeyRemoved(tx *ledger.Tx, id string) error {
	return s.Recount(tx, approval.Recount{RemovedPasskey: id})
}
