package approvals

import (
	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/sessions"
)

// noRouteAdvice names no command, because its reader may be the agent that asked.
const noRouteAdvice = "Nobody could be asked. A reviewer must have the approval page open, or a chat set up; then ask again."

var (
	requesterRevoked = verdict{status: statusCancelled, reason: pb.Reason_REASON_RUN_ABORTED, note: "The requester's credential was revoked."}
	stranded         = verdict{status: statusDenied, decision: deny, reason: pb.Reason_REASON_NO_ROUTE, note: "Its reviewers have changed. Ask again."}
)

// EndRequester cancels what a revoked token or device has pending, and withdraws its unused allows.
// That includes the requests of sockets that had nothing but a revoked token to their name.
func (s *Service) EndRequester(tx *ledger.Tx, requester access.Requester) error {
	key := requester.Key()
	withdraw(tx, func() {
		s.remnants.sweep(func(left *remnant) (drop bool) {
			left.withdrawn = left.withdrawn || left.requester == key
			return false
		})
	})
	_, err := s.settleAll(tx, s.pending.matchingInWrite(func(e *entry) bool {
		return e.requester == key || e.socketCredential != nil && e.socketCredential.Revoked()
	}), requesterRevoked)
	return err
}

// RefuseStranded denies the requests that have just lost their last reviewer, so that nobody waits in vain.
// was and before are the configuration and the people that held until this change.
func (s *Service) RefuseStranded(tx *ledger.Tx, was *config.Config, before, after access.Roster) error {
	_, err := s.settleAll(tx, s.pending.matchingInWrite(func(e *entry) bool {
		return access.Stranded(e.record.consentUnder(was), before, s.Consent(e.record), after)
	}), stranded)
	return err
}

// verdictByAuthority returns the verdict of a grant that covers a draft, or the refusal of one that
// lost its reviewers to a reload on its way to the ledger. Otherwise it returns nil.
func (s *Service) verdictByAuthority(tx *ledger.Tx, d *draft) (_ *verdict, err error) {
	consent := s.Consent(d.record)
	if len(consent.Viewers()) == 0 && len(d.record.Viewers()) > 0 {
		return &stranded, nil
	}
	if d.subject == nil {
		return nil, nil
	}
	var ancestors []string
	// A key that sanitizing has changed may have become another session's.
	if session := d.record.Source.SessionKey; session == d.subject.Session && len(d.record.Audience) > 1 {
		if ancestors, err = sessions.Ancestors(tx, session, d.record.Requester); err != nil {
			return nil, err
		}
	}
	id, err := s.Grants.Use(tx, d.subject, ancestors, consent)
	if id == "" {
		return nil, err
	}
	return &verdict{status: statusAllowed, decision: allowOnce, reason: pb.Reason_REASON_GRANT, grantID: id}, err
}
