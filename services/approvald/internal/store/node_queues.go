package store

import (
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Work is a request that waits until its node drains it.
type Work struct {
	NodeID, ID, Type, Priority string
	Created                    timestamp.Millis
	Expires                    timestamp.Due
}

var workColumns = columnsOf(func(w *Work) []column {
	return []column{
		{"node_id", &w.NodeID}, {"work_id", &w.ID}, {"type", &w.Type}, {"priority", &w.Priority}, {"created_at_ms", &w.Created}, {"expires_at_ms", &w.Expires},
	}
})

// NodeWork returns a node's work in the order of draining.
func NodeWork(q ledger.Querier, nodeID string) ([]*Work, error) {
	return workColumns.all(q, workColumns.from("node_work")+`WHERE node_id = ?1 ORDER BY priority = 'high' DESC, sequence`, nodeID)
}

// InsertWork queues work.
func InsertWork(tx *ledger.Tx, w *Work) error {
	_, err := tx.Change(workColumns.insert("node_work"), workColumns.values(w)...)
	return err
}

// DeleteWork removes work that has been drained.
func DeleteWork(tx *ledger.Tx, nodeID, id string) error {
	_, err := tx.Exec(`DELETE FROM node_work WHERE node_id = ?1 AND work_id = ?2`, nodeID, id)
	return err
}

// DeleteExpiredWork reports whether the node had any.
func DeleteExpiredWork(tx *ledger.Tx, nodeID string) (bool, error) {
	return changed(tx.Exec(`DELETE FROM node_work WHERE node_id = ?1 AND expires_at_ms <= ?2`, nodeID, tx.Clock))
}

// SaveWorkRevision stores the count of changes to a node's work.
func SaveWorkRevision(tx *ledger.Tx, nodeID string, revision int64) error {
	_, err := tx.Exec(`UPDATE nodes SET work_revision = ?2 WHERE node_id = ?1`, nodeID, revision)
	return err
}

// NodeAction is a command that waits for a phone's app to come to the foreground.
type NodeAction struct {
	NodeID, ID, Command string
	// KeyDigest stands for the caller's idempotency key.
	KeyDigest, SealedParams []byte
	Created                 timestamp.Millis
	Expires                 timestamp.Due
}

var nodeActionColumns = columnsOf(func(a *NodeAction) []column {
	return []column{
		{"node_id", &a.NodeID}, {"action_id", &a.ID}, {"command", &a.Command}, {"key_digest", &a.KeyDigest}, {"sealed_params", &a.SealedParams},
		{"created_at_ms", &a.Created}, {"expires_at_ms", &a.Expires},
	}
})

// NodeActions returns a node's, oldest first.
func NodeActions(q ledger.Querier, nodeID string) ([]*NodeAction, error) {
	return nodeActionColumns.all(q, nodeActionColumns.from("node_actions")+`WHERE node_id = ?1 ORDER BY sequence`, nodeID)
}

// InsertNodeAction queues an action.
func InsertNodeAction(tx *ledger.Tx, a *NodeAction) error {
	_, err := tx.Change(nodeActionColumns.insert("node_actions"), nodeActionColumns.values(a)...)
	return err
}

// DeleteNodeAction removes an action that has been acknowledged or crowded out.
func DeleteNodeAction(tx *ledger.Tx, a *NodeAction) error {
	_, err := tx.Exec(`DELETE FROM node_actions WHERE node_id = ?1 AND key_digest = ?2`, a.NodeID, a.KeyDigest)
	return err
}

// DeleteExpiredNodeActions does that for every node.
func DeleteExpiredNodeActions(tx *ledger.Tx) error {
	_, err := tx.Exec(`DELETE FROM node_actions WHERE expires_at_ms <= ?1`, tx.Clock)
	return err
}
