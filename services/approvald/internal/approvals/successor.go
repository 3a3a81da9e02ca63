package approvals

import (
	"bytes"
	"fmt"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// CardEditor is a Courier whose message about a settled record can still be changed.
type CardEditor interface {
	// Replaced runs inside the transaction that gives a record its successor.
	Replaced(tx *ledger.Tx, id string) error
}

// lostToRestart reports whether a restart left a record with no answer that can be acted on.
// Only such a record may get a successor, so at most one in a line of successors is ever consumed.
func lostToRestart(r *Record, epoch int64) bool {
	if r.Status == statusAllowed {
		return r.Epoch != epoch && r.Outcome.GetConsumeTime() == nil
	}
	return r.Outcome.GetReason() == pb.Reason_REASON_GATEWAY_RESTART
}

// latest follows a record's successors to the last one, which may be the record itself or nil.
func latest(q ledger.Querier, id string) (*Record, error) {
	for {
		r, err := Load(q, id)
		if err != nil || r == nil || r.SuccessorID == "" {
			return r, err
		}
		id = r.SuccessorID
	}
}

// findLatest is find for a record's last successor, or for the record itself if it has none.
func (s *Service) findLatest(q ledger.Querier, id string) (*Record, *entry, error) {
	for {
		r, e, err := s.find(q, id)
		if err != nil || r == nil || r.SuccessorID == "" {
			return r, e, err
		}
		id = r.SuccessorID
	}
}

// askAgain answers a draft whose id is taken. It returns the id of the record that stands for the request, and that
// record if it has just been stored.
func (s *Service) askAgain(tx *ledger.Tx, d *draft) (id string, created *Record, err error) {
	r := d.record
	last, err := latest(tx, r.ID)
	switch {
	case err != nil:
		return "", nil, err
	case last == nil || !bytes.Equal(last.requestDigest, r.requestDigest):
		return "", nil, errIDTaken
	case !lostToRestart(last, s.Epoch):
		return last.ID, nil, nil
	}

	r.ID, r.PredecessorID = keyring.NewID(), last.ID
	r.Ref = ResolutionRef(r.Kind, r.ID)
	if created, err = s.open(tx, d); err != nil {
		return "", nil, err
	}
	changed, err := tx.Exec(`UPDATE operator_approvals SET successor_id = ?, updated_at_ms = ? WHERE approval_id = ? AND successor_id = ''`, r.ID, tx.Now, last.ID)
	if err != nil {
		return "", nil, err
	}
	if created == nil || changed != 1 {
		return "", nil, fmt.Errorf("cannot store the successor of %s", last.ID)
	}
	for _, courier := range s.couriers {
		if editor, ok := courier.(CardEditor); ok {
			if err := editor.Replaced(tx, last.ID); err != nil {
				return "", nil, err
			}
		}
	}
	return r.ID, created, nil
}

func (s *Service) link(id string) *pb.ApprovalLink {
	if id == "" {
		return nil
	}
	return &pb.ApprovalLink{Id: id, UrlPath: s.Site.ApprovalPath(id), Url: s.Site.ApprovalURL(id)}
}
