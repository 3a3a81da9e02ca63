package nodes

import (
	"cmp"
	"strings"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// record is a node as the ledger has it.
type record struct {
	id string
	// These belong to its device.
	description     *pb.DeviceDescription
	label, remoteIP string
	created         timestamp.Millis

	name, version        string
	approved             *pb.Surface
	approvedAt, lastSeen timestamp.Millis
	// request is nil unless one waits.
	request      *pb.SurfaceRequest
	workRevision int64
}

// A device that was paired as a node has no row of its own until it connects.
const selectRecords = `SELECT device_id, description, label, remote_ip, device_tokens.created_at_ms,
	coalesce(name, ''), coalesce(version, ''), coalesce(approved, '{}'), coalesce(nodes.approved_at_ms, 0),
	coalesce(nodes.last_seen_at_ms, 0), coalesce(request, '{}'), coalesce(work_revision, 0)
	FROM device_tokens JOIN devices USING (device_id) LEFT JOIN nodes ON node_id = device_id WHERE device_tokens.role = 'node' `

func scanRecord(row ledger.Row) (*record, error) {
	r := &record{description: &pb.DeviceDescription{}, approved: &pb.Surface{}, request: &pb.SurfaceRequest{}}
	err := row.Scan(&r.id, ledger.JSON(r.description), &r.label, &r.remoteIP, &r.created,
		&r.name, &r.version, ledger.JSON(r.approved), &r.approvedAt, &r.lastSeen, ledger.JSON(r.request), &r.workRevision)
	if r.approvedAt == 0 {
		r.approved = nil
	}
	if r.request.Id == "" {
		r.request = nil
	}
	return r, err
}

// readRecord returns nil for an id that is no node's.
func readRecord(q ledger.Querier, id string) (*record, error) {
	return ledger.One(q, scanRecord, selectRecords+`AND device_id = ?`, strings.TrimSpace(id))
}

// readApproved fails unless the node has an approved surface.
func readApproved(q ledger.Querier, id string) (*record, error) {
	r, err := readRecord(q, id)
	if err == nil && (r == nil || r.approved == nil) {
		err = errNotApproved
	}
	return r, err
}

func (r *record) save(tx *ledger.Tx) error {
	_, err := tx.Exec(`INSERT INTO nodes VALUES (?1, 'node', ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET
		name = ?2, version = ?3, approved = ?4, approved_at_ms = ?5, request = ?6, last_seen_at_ms = ?7, work_revision = ?8`,
		r.id, r.name, r.version, ledger.JSON(r.approved), r.approvedAt, ledger.JSON(r.request), r.lastSeen, r.workRevision)
	return err
}

// givenName is the name that an operator chose, for the node or else for its device.
func (r *record) givenName() string { return cmp.Or(r.name, r.label) }

func (r *record) shownName() string { return cmp.Or(r.givenName(), r.description.GetDisplayName()) }

func (r *record) state() pb.NodeState {
	switch {
	case r.approved != nil && r.request != nil:
		return pb.NodeState_NODE_STATE_PENDING_REAPPROVAL
	case r.approved != nil:
		return pb.NodeState_NODE_STATE_APPROVED
	case r.request != nil:
		return pb.NodeState_NODE_STATE_PENDING_APPROVAL
	}
	return pb.NodeState_NODE_STATE_UNAPPROVED
}
