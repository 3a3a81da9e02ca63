// Package nodes decides what a node may be sent, and carries each command to its socket and the answer back.
// A node believes whatever it is told about approval, so every command leaves through Service.dispatch.
package nodes

import (
	"context"
	"sync"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/connections"
	"github.com/approvald/approvald/services/approvald/internal/devices"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
)

// object is a JSON object in the parameters or the answer of a command.
type object = map[string]any

// Options is what a Service works with.
type Options struct {
	Ledger      *ledger.Ledger
	Journal     *journal.Journal
	Key         *keyring.Key
	Names       access.Names
	Approvals   *lifecycle.Service
	Devices     *devices.Service
	Connections *connections.Registry
	// Config returns the configuration now in force.
	Config func() *config.Config
	Log    *zap.Logger
}

// Service owns the nodes: their surfaces, connections, commands and queues.
type Service struct {
	Options

	// mu guards links and all that changes in them.
	mu sync.Mutex
	// links holds each node's open connections, oldest first.
	links map[string][]*link
	// watchers maps the mailbox of each WatchNodes call to its *access.Caller.
	watchers sync.Map
}

// New returns a Service, which must be given every connection as its connections.Watcher.
func New(options Options) *Service { return &Service{Options: options, links: map[string][]*link{}} }

// WatchNodes sends the changes that the caller may see, until ctx ends.
func (s *Service) WatchNodes(ctx context.Context, caller *access.Caller, send func(*pb.WatchNodesResponse) error) error {
	mailbox := connections.NewMailbox[*pb.WatchNodesResponse]()
	s.watchers.Store(mailbox, caller)
	defer s.watchers.Delete(mailbox)
	if err := send(&pb.WatchNodesResponse{}); err != nil {
		return err
	}
	return mailbox.Drain(ctx, s.Connections.Stopping(), send)
}

// manages reports whether the caller may see a node's surface requests, and decide about the node.
func manages(caller *access.Caller, nodeID string) bool {
	return caller.Has(access.ScopePairing) && devices.Manages(caller, nodeID)
}

// publish never blocks, so a commit may call it.
func (s *Service) publish(nodeID string, event *pb.NodeEvent) {
	scope := access.ScopeRead
	if event.GetRequested() != nil || event.GetResolved() != nil {
		scope = access.ScopePairing
	}
	entitled := func(caller *access.Caller) bool {
		return !caller.Revoked() && (manages(caller, nodeID) || scope == access.ScopeRead && caller.Has(scope))
	}
	// Only WatchNodes tells of a mere change.
	if event.GetChangedNodeId() == "" {
		for _, conn := range s.Connections.WithScope(scope) {
			if entitled(conn.Caller) {
				conn.SendNodeEvent(event)
			}
		}
	}
	s.watchers.Range(func(mailbox, watcher any) bool {
		if entitled(watcher.(*access.Caller)) {
			mailbox.(*connections.Mailbox[*pb.WatchNodesResponse]).Put(&pb.WatchNodesResponse{Event: event})
		}
		return true
	})
}

func (s *Service) publishChange(nodeID string) {
	s.publish(nodeID, &pb.NodeEvent{Event: &pb.NodeEvent_ChangedNodeId{ChangedNodeId: nodeID}})
}
