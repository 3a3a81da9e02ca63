package store

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Node is a device in the node role.
type Node struct {
	ID string
	// These belong to its device.
	Description     *pb.DeviceDescription
	Label, RemoteIP string
	Created         timestamp.Millis

	Name, Version string
	// Approved is nil until a surface has been approved, and Request unless one waits.
	Approved             *pb.Surface
	Request              *pb.SurfaceRequest
	ApprovedAt, LastSeen timestamp.Millis
	WorkRevision         int64
}

var nodeColumns = columnsOf(func(n *Node) []column {
	return []column{
		{"node_id", &n.ID}, {"name", &n.Name}, {"version", &n.Version}, {"approved", ledger.JSON(n.Approved)}, {"approved_at_ms", &n.ApprovedAt},
		{"request", ledger.JSON(n.Request)}, {"last_seen_at_ms", &n.LastSeen}, {"work_revision", &n.WorkRevision},
	}
})

// A device that was paired as a node has no row in nodes until it connects.
var joinedNodeColumns = columnsOf(func(n *Node) []column {
	return []column{
		{"device_id", &n.ID}, {"description", ledger.JSON(n.Description)}, {"label", &n.Label}, {"remote_ip", &n.RemoteIP},
		{"device_tokens.created_at_ms", &n.Created}, {"coalesce(nodes.name, '')", &n.Name}, {"coalesce(nodes.version, '')", &n.Version},
		{"coalesce(nodes.approved, '{}')", ledger.JSON(n.Approved)}, {"coalesce(nodes.approved_at_ms, 0)", &n.ApprovedAt},
		{"coalesce(nodes.request, '{}')", ledger.JSON(n.Request)}, {"coalesce(nodes.last_seen_at_ms, 0)", &n.LastSeen},
		{"coalesce(nodes.work_revision, 0)", &n.WorkRevision},
	}
})

var (
	selectNodes = joinedNodeColumns.from("device_tokens JOIN devices USING (device_id) LEFT JOIN nodes ON node_id = device_id") + `WHERE device_tokens.role = 'node' `
	upsertNode  = nodeColumns.upsert("nodes", "node_id")
)

func scanNode(row ledger.Row) (*Node, error) {
	n := &Node{Description: &pb.DeviceDescription{}, Approved: &pb.Surface{}, Request: &pb.SurfaceRequest{}}
	err := row.Scan(joinedNodeColumns.values(n)...)
	if n.ApprovedAt == 0 {
		n.Approved = nil
	}
	if n.Request.Id == "" {
		n.Request = nil
	}
	return n, err
}

// Nodes returns all of them, in no order.
func Nodes(q ledger.Querier) ([]*Node, error) { return ledger.All(q, scanNode, selectNodes) }

// NodeByID returns nil for an id that is no node's.
func NodeByID(q ledger.Querier, id string) (*Node, error) {
	return ledger.One(q, scanNode, selectNodes+`AND device_id = ?1`, id)
}

// SaveNode stores a change of a node's name, surface or request.
func SaveNode(tx *ledger.Tx, n *Node) error {
	_, err := tx.Change(upsertNode, nodeColumns.values(n)...)
	return err
}

// TouchNode notes that a node has been seen just now, with its version unless that is nil.
func TouchNode(tx *ledger.Tx, id string, version *string) error {
	_, err := tx.Exec(`UPDATE nodes SET last_seen_at_ms = ?2, version = coalesce(?3, version) WHERE node_id = ?1`, id, tx.Now, version)
	return err
}

// HostPolicy returns the encrypted document, or nil if there is none.
func HostPolicy(q ledger.Querier) ([]byte, error) {
	return ledger.One(q, ledger.Column[[]byte], `SELECT sealed_file FROM host_policy`)
}

const insertHostPolicy = `INSERT INTO host_policy (singleton, sealed_file) VALUES (1, ?1) ON CONFLICT (singleton) `

// InitHostPolicy stores the empty document if there is none, which changes no rule.
func InitHostPolicy(tx *ledger.Tx, sealed []byte) error {
	_, err := tx.Exec(insertHostPolicy+`DO NOTHING`, sealed)
	return err
}

// SaveHostPolicy replaces the document.
func SaveHostPolicy(tx *ledger.Tx, sealed []byte) error {
	_, err := tx.Change(insertHostPolicy+`DO UPDATE SET sealed_file = excluded.sealed_file`, sealed)
	return err
}
