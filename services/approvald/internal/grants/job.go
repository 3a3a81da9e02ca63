package grants

import (
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
)

// EndJob revokes the grants of a version of a job.
func (s *Service) EndJob(tx *ledger.Tx, job access.Requester) error {
	return s.revokeWhere(tx, "approvald, as its job was changed or removed", func(g *policy.Grant) bool { return g.Requester == job.Key() })
}
