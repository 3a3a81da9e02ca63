package lifecycle

import (
	"context"
	"time"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/timers"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const escalationTimers = "escalation"

// RunEscalations takes escalation steps as they fall due, until ctx ends. Call it once the configuration has been
// applied to the pending requests, so that nobody whom it no longer names is added.
func (s *Service) RunEscalations(ctx context.Context) { s.escalations.Run(ctx, s.Log) }

// planEscalations gives a draft its route's steps, counted from start.
func (d *draft) planEscalations(start timestamp.Due) {
	steps := policy.Escalations(d.route, start, d.Timeout)
	for i := range steps {
		steps[i].InboxOnly = !d.usesCouriers()
	}
	d.Record.Escalations = steps
}

// lastEscalation returns how long after a request the last step of a route, which may be nil, is taken.
func lastEscalation(route *config.Route) time.Duration {
	if route == nil || len(route.Escalate) == 0 {
		return 0
	}
	return time.Duration(route.Escalate[len(route.Escalate)-1].After)
}

func (s *Service) scheduleEscalation(tx *ledger.Tx, r *approval.Record) error {
	if r.Status != approval.Pending || len(r.Escalations) == 0 {
		return nil
	}
	return s.escalations.Set(tx, r.ID, r.Escalations[0].Due, timers.Lifetime(r.Durable))
}

// escalate handles a record's escalation timer.
func (s *Service) escalate(tx *ledger.Tx, id string) error {
	r, err := s.find(tx, id)
	if r == nil {
		return err
	}
	if r, _, err = s.apply(tx, r, approval.Escalate{}); err != nil {
		return err
	}
	return s.scheduleEscalation(tx, r)
}
