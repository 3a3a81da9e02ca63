package lifecycle

import (
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// CardEditor is a Courier whose message about a settled record can still be changed.
type CardEditor interface {
	// Replaced runs inside the transaction that gives a record its successor.
	Replaced(tx *ledger.Tx, id string) error
}

// latest follows a record's successors to the last one, which may be the record itself or nil.
func latest(q ledger.Querier, id string, find func(ledger.Querier, string) (*approval.Record, error)) (*approval.Record, error) {
	for {
		r, err := find(q, id)
		if err != nil || r == nil || r.SuccessorID == "" {
			return r, err
		}
		id = r.SuccessorID
	}
}

// askAgain answers a draft whose id is taken. It returns the id of the record that stands for the request, and that
// record if it has just been stored.
func (s *Service) askAgain(tx *ledger.Tx, d *draft) (id string, created *approval.Record, err error) {
	r := d.Record
	last, err := latest(tx, r.ID, store.Approval)
	switch {
	case err != nil:
		return "", nil, err
	case last == nil || !d.Repeats(last):
		return "", nil, errIDTaken
	case !last.LostToRestart(s.Epoch):
		return last.ID, nil, nil
	}
	r.ID, r.PredecessorID = keyring.NewID(), last.ID
	if created, err = s.open(tx, d); err != nil {
		return "", nil, err
	}
	if created == nil {
		return "", nil, errIDTaken
	}
	_, _, err = s.apply(tx, last, approval.Replace{SuccessorID: r.ID, Epoch: s.Epoch})
	return r.ID, created, err
}

func (s *Service) recordReplaced(tx *ledger.Tx, r *approval.Record) error {
	for _, courier := range s.Couriers {
		if editor, ok := courier.(CardEditor); ok {
			if err := editor.Replaced(tx, r.ID); err != nil {
				return err
			}
		}
	}
	return nil
}
