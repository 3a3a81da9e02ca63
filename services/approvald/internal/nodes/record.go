package nodes

import (
	"cmp"
	"strings"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// record is a node as the ledger has it.
type record = store.Node

// readRecord returns nil for an id that is no node's.
func readRecord(q ledger.Querier, id string) (*record, error) {
	return store.NodeByID(q, strings.TrimSpace(id))
}

// readApproved fails unless the node has an approved surface.
func readApproved(q ledger.Querier, id string) (*record, error) {
	r, err := readRecord(q, id)
	if err == nil && (r == nil || r.Approved == nil) {
		err = errNotApproved
	}
	return r, err
}

// save stores a change to a node, with its journal entry.
func (s *Service) save(tx *ledger.Tx, r *record, change journal.Type, details journal.Details) error {
	if err := store.SaveNode(tx, r); err != nil {
		return err
	}
	return s.appendEntry(tx, r, change, details)
}

func (s *Service) appendEntry(tx *ledger.Tx, r *record, change journal.Type, details journal.Details) error {
	return s.Journal.Append(tx, journal.Entry{Type: change, Subject: r.ID, Summary: shownName(r), Details: details})
}

func surfaceDetails(requestID string, surface *pb.Surface) journal.Details {
	return journal.Details{"request": requestID, "commands": strings.Join(surface.GetCommands(), " ")}
}

// givenName is the name that an operator chose, for the node or else for its device.
func givenName(r *record) string { return cmp.Or(r.Name, r.Label) }

func shownName(r *record) string { return cmp.Or(givenName(r), r.Description.GetDisplayName()) }

func stateOf(r *record) pb.NodeState {
	switch {
	case r.Approved != nil && r.Request != nil:
		return pb.NodeState_NODE_STATE_PENDING_REAPPROVAL
	case r.Approved != nil:
		return pb.NodeState_NODE_STATE_APPROVED
	case r.Request != nil:
		return pb.NodeState_NODE_STATE_PENDING_APPROVAL
	}
	return pb.NodeState_NODE_STATE_UNAPPROVED
}
