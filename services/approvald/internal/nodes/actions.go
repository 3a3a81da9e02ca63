package nodes

import (
	"context"
	"slices"
	"strings"
	"time"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	actionLifetime = 10 * time.Minute
	maxActions     = 64
	maxActionBytes = 64 << 10
)

// waitsForForeground is false for a command that needed an approval: a phone may pull an action many times.
func waitsForForeground(inv *invocation) bool {
	family, _, _ := strings.Cut(inv.command, ".")
	return inv.prepare == nil && len(inv.params) <= maxActionBytes && (family == "camera" || family == "screen" || family == "talk")
}

// queueAction keeps a command for a phone, and returns the error that tells the caller so.
func (s *Service) queueAction(caller *access.Caller, inv *invocation, o outcome) error {
	id, key := keyring.NewID(), s.Key.Digest("node action", inv.idempotencyKey)
	sealed := s.Key.Seal([]byte(inv.params), "node action", inv.nodeID, id, inv.command)
	err := s.changeActions(caller, inv.nodeID, func(tx *ledger.Tx) (err error) {
		if _, err := tx.Exec(`INSERT INTO node_actions VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`, inv.nodeID, key[:], id, inv.command, sealed, tx.Clock); err != nil {
			return err
		}
		if id, err = ledger.One(tx, ledger.Column[string], `SELECT action_id FROM node_actions WHERE node_id = ? AND key_digest = ?`, inv.nodeID, key[:]); err != nil {
			return err
		}
		_, err = tx.Exec(`DELETE FROM node_actions WHERE rowid IN
			(SELECT rowid FROM node_actions WHERE node_id = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)`, inv.nodeID, maxActions)
		return err
	})
	if err != nil {
		return err
	}
	queued := fault.New(fault.NodeFailed, "the command waits until the phone's app is in the foreground", "Open the app within 10 minutes.")
	return forGateway(queued.With("node_code", o.code), &pb.GatewayError{Code: codeUnavailable, Retryable: true}, object{
		"code": "QUEUED_UNTIL_FOREGROUND", "queuedActionId": id, "nodeId": inv.nodeID, "command": inv.command, "nodeError": o.nodeError(),
	})
}

// changeActions runs change once the actions that have expired, on any node, are gone.
func (s *Service) changeActions(caller *access.Caller, nodeID string, change func(*ledger.Tx) error) error {
	return s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		if _, err := readApproved(tx, nodeID); err != nil {
			return err
		}
		if _, err := tx.Exec(`DELETE FROM node_actions WHERE created_at_ms <= ?`, tx.Clock.Add(-actionLifetime)); err != nil {
			return err
		}
		return change(tx)
	})
}

// PullActions implements NodeHostService. It leaves out commands that the node can no longer be sent.
func (s *Service) PullActions(ctx context.Context, _ *pb.PullActionsRequest) (*pb.PullActionsResponse, error) {
	caller := access.FromContext(ctx)
	var commands []string
	if err := s.withOwnLink(caller, func(l *link) error {
		commands = s.effective(l).Commands
		return nil
	}); err != nil {
		return nil, err
	}
	scan := func(row ledger.Row) (*pb.QueuedAction, error) {
		action := &pb.QueuedAction{}
		var (
			sealed  []byte
			created timestamp.Millis
		)
		if err := row.Scan(&action.Id, &action.Command, &sealed, &created); err != nil {
			return nil, err
		}
		params, err := s.Key.Open(sealed, "node action", caller.DeviceID, action.Id, action.Command)
		action.ParamsJson, action.CreateTime = string(params), created.Proto()
		return action, err
	}
	response := &pb.PullActionsResponse{}
	return response, s.changeActions(caller, caller.DeviceID, func(tx *ledger.Tx) error {
		actions, err := ledger.All(tx, scan, `SELECT action_id, command, sealed_params, created_at_ms FROM node_actions WHERE node_id = ? ORDER BY rowid`, caller.DeviceID)
		response.Actions = slices.DeleteFunc(actions, func(action *pb.QueuedAction) bool { return !slices.Contains(commands, action.Command) })
		return err
	})
}

// AckActions implements NodeHostService.
func (s *Service) AckActions(ctx context.Context, req *pb.AckActionsRequest) (*pb.AckActionsResponse, error) {
	caller, response := access.FromContext(ctx), &pb.AckActionsResponse{}
	return response, s.changeActions(caller, caller.DeviceID, func(tx *ledger.Tx) (err error) {
		if _, err := tx.Exec(`DELETE FROM node_actions WHERE node_id = ? AND action_id IN (SELECT value FROM json_each(?))`, caller.DeviceID, ledger.JSON(&req.Ids)); err != nil {
			return err
		}
		response.Remaining, err = ledger.One(tx, ledger.Column[int32], `SELECT count(*) FROM node_actions WHERE node_id = ?`, caller.DeviceID)
		return err
	})
}
