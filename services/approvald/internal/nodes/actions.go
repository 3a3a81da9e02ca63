package nodes

import (
	"bytes"
	"slices"
	"strings"
	"time"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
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
	key := s.Key.Digest("node action", inv.idempotencyKey)
	action := &store.NodeAction{NodeID: inv.nodeID, ID: keyring.NewID(), Command: inv.command, KeyDigest: key[:]}
	action.SealedParams = s.Key.Seal([]byte(inv.params), "node action", inv.nodeID, action.ID, inv.command)
	err := s.changeActions(caller, inv.nodeID, func(tx *ledger.Tx, r *record, waiting []*store.NodeAction) error {
		if same := slices.IndexFunc(waiting, func(a *store.NodeAction) bool { return bytes.Equal(a.KeyDigest, key[:]) }); same >= 0 {
			action = waiting[same]
			return nil
		}
		if len(waiting) >= maxActions {
			if err := store.DeleteNodeAction(tx, waiting[0]); err != nil {
				return err
			}
		}
		action.Created, action.Expires = tx.Now, tx.Clock.Add(actionLifetime)
		if err := store.InsertNodeAction(tx, action); err != nil {
			return err
		}
		return s.appendEntry(tx, r, journal.NodeActionQueued, journal.Details{"action": action.ID, "command": action.Command})
	})
	if err != nil {
		return err
	}
	queued := fault.New(fault.NodeFailed, "the command waits until the phone's app is in the foreground", "Open the app within 10 minutes.")
	return queued.With("node_code", shown(o.code, maxLabelLength)).OfNode(&pb.NodeRefusal{
		Cause: pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_QUEUED, Command: inv.command, NodeCode: o.code, NodeMessage: o.message,
		NodeId: inv.nodeID, ActionId: action.ID,
	})
}

// changeActions hands change a node's actions, oldest first, once those that have expired on any node are gone.
func (s *Service) changeActions(caller *access.Caller, nodeID string, change func(*ledger.Tx, *record, []*store.NodeAction) error) error {
	return s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		r, err := readApproved(tx, nodeID)
		if err != nil {
			return err
		}
		if err := store.DeleteExpiredNodeActions(tx); err != nil {
			return err
		}
		waiting, err := store.NodeActions(tx, r.ID)
		if err != nil {
			return err
		}
		return change(tx, r, waiting)
	})
}

// PullActions returns a phone's waiting commands. It leaves out commands that the node can no longer be sent.
func (s *Service) PullActions(caller *access.Caller) (*pb.PullActionsResponse, error) {
	var commands []string
	if err := s.withOwnLink(caller, func(l *link) error {
		commands = s.effective(l).Commands
		return nil
	}); err != nil {
		return nil, err
	}
	response := &pb.PullActionsResponse{}
	return response, s.changeActions(caller, caller.DeviceID, func(_ *ledger.Tx, _ *record, waiting []*store.NodeAction) error {
		for _, a := range waiting {
			if !slices.Contains(commands, a.Command) {
				continue
			}
			params, err := s.Key.Open(a.SealedParams, "node action", a.NodeID, a.ID, a.Command)
			if err != nil {
				return err
			}
			response.Actions = append(response.Actions, &pb.QueuedAction{Id: a.ID, Command: a.Command, ParamsJson: string(params), CreateTime: a.Created.Proto()})
		}
		return nil
	})
}

// AckActions forgets the commands that a phone has carried out.
func (s *Service) AckActions(caller *access.Caller, req *pb.AckActionsRequest) (*pb.AckActionsResponse, error) {
	response := &pb.AckActionsResponse{}
	return response, s.changeActions(caller, caller.DeviceID, func(tx *ledger.Tx, _ *record, waiting []*store.NodeAction) error {
		for _, a := range waiting {
			if !slices.Contains(req.Ids, a.ID) {
				response.Remaining++
			} else if err := store.DeleteNodeAction(tx, a); err != nil {
				return err
			}
		}
		return nil
	})
}
