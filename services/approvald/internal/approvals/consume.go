package approvals

import (
	"cmp"
	"context"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const askAgain = "Do not act on it. Ask again."

var errConsumed = fault.New(fault.AlreadyConsumed, "the allow has already been used", askAgain)

// Consume spends the caller's allow for exactly the action that was approved.
func (s *Service) Consume(ctx context.Context, caller *access.Caller, req *pb.ConsumeApprovalRequest) (*pb.ConsumeApprovalResponse, error) {
	a, err := readAction(caller, req.Action)
	if err != nil {
		return nil, err
	}
	binding := a.binding(s.Key)
	record, err := s.spend(ctx, caller, req.Id, func(r *Record) error {
		if r == nil || !r.Requester.Is(caller) {
			return errNotFound
		}
		return nil
	}, func(b *bound) error {
		if b.binding != binding {
			return fault.New(fault.BindingMismatch, "this is not the action that was approved",
				"Do not act on it. Send the same command, directory, environment, agent and session as in the request, or ask again.")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &pb.ConsumeApprovalResponse{Approval: s.Snapshot(record, caller)}, nil
}

// spend uses an allow, provided that owns accepts the record, which may be nil, and matches accepts what it is bound to.
func (s *Service) spend(ctx context.Context, caller *access.Caller, id string, owns func(*Record) error, matches func(*bound) error) (record *Record, err error) {
	if s.pending.get(id) != nil {
		if _, _, err := s.current(ctx, id); err != nil {
			return nil, err
		}
	}
	err = s.Ledger.WriteFor(caller, func(tx *ledger.Tx) (err error) {
		if record, _, err = s.find(tx, id); err != nil {
			return err
		}
		if err := owns(record); err != nil {
			return err
		}
		left, err := s.usable(tx, record)
		if err != nil {
			return err
		}
		if err := matches(&left.bound); err != nil {
			return err
		}
		return s.markConsumed(tx, caller, record, left)
	})
	return record, err
}

// singleUse holds for an allow-always too if it stored a grant, because each further use is then a request of its own.
func singleUse(o *pb.Outcome) bool { return o.Decision == allowOnce || o.GrantId != "" }

// usable returns the remnant of an allow that can still be used.
func (s *Service) usable(tx *ledger.Tx, r *Record) (*remnant, error) {
	left := s.remnants.get(r.ID)
	switch {
	case r.Status != statusAllowed:
		return nil, fault.New(fault.NotAllowed, "the approval is "+words.Of(r.Status)+", not allowed", "Do not act on it.")
	case r.Outcome.ConsumeTime != nil && (singleUse(r.Outcome) || r.Epoch != s.Epoch):
		return nil, errConsumed
	case r.Epoch != s.Epoch:
		return nil, fault.New(fault.EpochEnded, "approvald has restarted since the allow", askAgain)
	case left == nil || left.until.passed(instant(tx.Now)):
		return nil, fault.New(fault.AllowLapsed, "the allow went unused for too long", askAgain)
	case left.withdrawn:
		return nil, fault.New(fault.AllowLapsed, "the request was withdrawn after the allow", "Do not act on it.")
	case r.Outcome.GrantId != "":
		if live, err := s.Grants.Live(tx, r.Outcome.GrantId); err != nil {
			return nil, err
		} else if !live {
			return nil, fault.New(fault.AllowLapsed, "the grant behind the allow has ended", askAgain)
		}
	}
	return left, nil
}

func (s *Service) markConsumed(tx *ledger.Tx, caller *access.Caller, r *Record, left *remnant) error {
	changed, err := tx.Exec(`UPDATE operator_approvals SET consumed_at_ms = ?2, updated_at_ms = ?2, consumed_by = ?3
		WHERE approval_id = ?1 AND status = 'allowed' AND runtime_epoch = ?4 AND consumed_at_ms = 0`,
		r.ID, tx.Now, cmp.Or(caller.TokenID, caller.DeviceID, caller.ClientID), s.Epoch)
	once := singleUse(r.Outcome)
	switch {
	case err != nil:
		return err
	case changed == 1:
		r.Outcome.ConsumeTime = tx.Now.Proto()
	case once:
		return errConsumed
	}
	tx.OnCommit(func() {
		if once {
			s.remnants.spent(left)
		}
		s.hub.publish(&event{record: r, consumed: true})
	})
	return nil
}
