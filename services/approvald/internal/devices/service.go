// Package devices judges gateway handshakes, and keeps the paired devices with their tokens,
// pairing requests and setup codes.
package devices

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/connections"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/reviewers"
	"github.com/approvald/approvald/services/approvald/internal/tokens"
)

// Options is what a Service works with.
type Options struct {
	Ledger      *ledger.Ledger
	Key         *keyring.Key
	Tokens      *tokens.Store
	Reviewers   *reviewers.Directory
	Connections *connections.Registry
	Site        settings.Site
	// OnVoid, if set, runs inside each transaction that revokes or replaces a device's operator token.
	OnVoid func(tx *ledger.Tx, deviceID string) error
	// OnRevoke, if set, runs inside each transaction that removes a device or takes scopes from it.
	OnRevoke func(tx *ledger.Tx, deviceID string) error
	// SilentPairing lets programs on this machine that hold the shared token pair without a review.
	SilentPairing bool
	Log           *zap.Logger
}

// Service implements DeviceService, and the handshake half of GatewayService.
type Service struct {
	pb.UnimplementedDeviceServiceServer
	Options

	lockout lockout
	// standings belongs to the ledger's writer.
	standings map[deviceRole]*access.Credential
	// tabs holds the credential of each connection of the page, by device and instance id. It is the writer's too.
	tabs map[string]map[string]*access.Credential
	// unconfirmed maps a connection's id to the *setupCode that its hello has yet to deliver.
	unconfirmed sync.Map
	// watchers maps the mailbox of each WatchDevices call to its *access.Caller.
	watchers sync.Map
}

type (
	deviceRole   struct{ deviceID, role string }
	watchMailbox = connections.Mailbox[*pb.WatchDevicesResponse]
)

// New returns a Service.
func New(options Options) *Service {
	return &Service{
		Options:   options,
		lockout:   lockout{now: func() time.Time { return options.Ledger.Now().Time() }, offenders: map[offender]*strikes{}},
		standings: map[deviceRole]*access.Credential{},
		tabs:      map[string]map[string]*access.Credential{},
	}
}

// standing returns the credential that all of a device's connections in one role share. It outlives them,
// so that a revocation also stops a verdict whose socket has already closed. Only a transaction may call it.
func (s *Service) standing(deviceID, role string) *access.Credential {
	key := deviceRole{deviceID, role}
	if s.standings[key] == nil {
		s.standings[key] = access.NewCredential()
	}
	return s.standings[key]
}

// endConnections revokes what a device has open in one role, on every edge.
func (s *Service) endConnections(tx *ledger.Tx, deviceID, role string) error {
	key := deviceRole{deviceID, role}
	if credential := s.standings[key]; credential != nil {
		credential.Revoke(tx)
		delete(s.standings, key)
		tx.OnRollback(func() { s.standings[key] = credential })
	}
	if tabs := s.tabs[deviceID]; tabs != nil && role == RoleOperator {
		delete(s.tabs, deviceID)
		tx.OnRollback(func() { s.tabs[deviceID] = tabs })
	}
	if role == RoleOperator && s.OnVoid != nil {
		return s.OnVoid(tx, deviceID)
	}
	return nil
}

// write runs a change for the caller of an RPC, unless its credential is revoked first.
func (s *Service) write(ctx context.Context, change func(*ledger.Tx, *access.Caller) error) error {
	caller := access.FromContext(ctx)
	return s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error { return change(tx, caller) })
}

// Manages reports whether a caller with operator.pairing may see and change a device.
// One that signed in with a device token is confined to its own, unless it is an admin.
func Manages(caller *access.Caller, deviceID string) bool {
	return !caller.ByDeviceToken || caller.IsAdmin() || caller.DeviceID == deviceID
}

func (s *Service) reviewerOf(deviceID string) string {
	return s.Reviewers.ReviewerOf(access.Identity{ID: deviceID})
}

func (s *Service) audit(tx *ledger.Tx, what, deviceID string, fields ...zap.Field) {
	tx.OnCommit(func() { s.Log.Info(what, append(fields, zap.String("device", deviceID))...) })
}

func (s *Service) announce(tx *ledger.Tx, deviceID string, event *pb.DeviceEvent) {
	tx.OnCommit(func() { s.publish(deviceID, event) })
}

func (s *Service) publish(deviceID string, event *pb.DeviceEvent) {
	for _, conn := range s.Connections.WithScope(access.ScopePairing) {
		if Manages(conn.Caller, deviceID) {
			conn.SendDeviceEvent(event)
		}
	}
	s.watchers.Range(func(mailbox, watcher any) bool {
		if caller := watcher.(*access.Caller); Manages(caller, deviceID) && !caller.Revoked() {
			mailbox.(*watchMailbox).Put(&pb.WatchDevicesResponse{Event: event})
		}
		return true
	})
}

// WatchDevices implements DeviceService.
func (s *Service) WatchDevices(_ *pb.WatchDevicesRequest, stream grpc.ServerStreamingServer[pb.WatchDevicesResponse]) error {
	mailbox := connections.NewMailbox[*pb.WatchDevicesResponse]()
	s.watchers.Store(mailbox, access.FromContext(stream.Context()))
	defer s.watchers.Delete(mailbox)
	if err := stream.Send(&pb.WatchDevicesResponse{}); err != nil {
		return err
	}
	return mailbox.Drain(stream.Context(), s.Connections.Stopping(), stream.Send)
}

// WhoAmI implements DeviceService.
func (s *Service) WhoAmI(ctx context.Context, _ *pb.WhoAmIRequest) (*pb.WhoAmIResponse, error) {
	caller := access.FromContext(ctx)
	return &pb.WhoAmIResponse{
		Name: caller.Person(s.Reviewers), Reviewer: s.reviewerOf(caller.DeviceID), Admin: caller.IsAdmin(),
		DeviceId: caller.DeviceID, Scopes: implied(caller.Scopes, knownScopes...),
	}, nil
}
