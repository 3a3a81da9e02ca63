package lifecycle

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
)

var stranded = approval.Settle{Decision: approval.Deny, Reason: pb.Reason_REASON_NO_ROUTE, Note: "Its reviewers have changed. Ask again."}

// Reconsider follows a change of routes or people, inside its transaction. Each pending request keeps only those
// of its reviewers that the routes still name. One that has lost its last is denied, so that nobody waits in vain.
func (s *Service) Reconsider(tx *ledger.Tx, before, after access.Roster) error {
	for _, r := range s.pending.inWrite(func(e *entry) bool { return e.record().Routed }) {
		routed, _ := policy.Route(s.Config(), policy.RequestOf(r))
		narrowed, _, err := s.apply(tx, r, approval.Narrow{To: routed})
		if err == nil && access.Stranded(r.Consent, before, narrowed.Consent, after) {
			_, _, err = s.apply(tx, narrowed, stranded)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
