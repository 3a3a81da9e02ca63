// Package nodes decides what a node may be sent, and carries each command to its socket and the answer back.
// A node believes whatever it is told about approval, so every command leaves through Service.dispatch.
package nodes

import (
	"sync"

	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/connections"
	"github.com/approvald/approvald/services/approvald/internal/devices"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
)

// Options is what a Service works with.
type Options struct {
	Ledger      *ledger.Ledger
	Key         *keyring.Key
	Approvals   *lifecycle.Service
	Devices     *devices.Service
	Connections *connections.Registry
	// Config returns the configuration now in force.
	Config func() *config.Config
	Log    *zap.Logger
}

// Service implements NodeService and NodeHostService.
type Service struct {
	pb.UnsafeNodeServiceServer
	pb.UnsafeNodeHostServiceServer
	Options

	// mu guards links and all that changes in them.
	mu sync.Mutex
	// links holds each node's open connections, oldest first.
	links map[string][]*link
	// watchers maps the mailbox of each WatchNodes call to its *access.Caller.
	watchers sync.Map
}

// New returns a Service that follows the connections from now on.
func New(options Options) *Service {
	s := &Service{Options: options, links: map[string][]*link{}}
	return s
}

// WatchNodes implements NodeService.
func (s *Service) WatchNodes(_ *pb.WatchNodesRequest, stream grpc.ServerStreamingServer[pb.WatchNodesResponse]) error {
	mailbox := connections.NewMailbox[*pb.WatchNodesResponse]()
	s.watchers.Store(mailbox, access.FromContext(stream.Context()))
	defer s.watchers.Delete(mailbox)
	if err := stream.Send(&pb.WatchNodesResponse{}); err != nil {
		return err
	}
	return mailbox.Drain(stream.Context(), s.Connections.Stopping(), stream.Send)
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
	// The gateway protocol has no event for a mere change.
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
