// Package devices judges gateway handshakes, and keeps the paired devices with their tokens,
// pairing requests and setup codes.
package devices

import (
	"context"
	"maps"
	"sync"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/connections"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/signin"
	"github.com/approvald/approvald/services/approvald/internal/timers"
)

// Cascade ends what rests on a device. Package cascade says what each call ends.
type Cascade interface {
	DeviceTokenEnded(tx *ledger.Tx, deviceID string) error
	DeviceRevoked(tx *ledger.Tx, deviceID string) error
	KeepVotes(tx *ledger.Tx, credential access.Requester) error
}

// Options is what a Service works with.
type Options struct {
	Ledger      *ledger.Ledger
	Key         *keyring.Key
	Journal     *journal.Journal
	Tokens      *identity.Tokens
	People      *identity.People
	Cascade     Cascade
	Connections *connections.Registry
	Site        settings.Site
	// SilentPairing lets programs on this machine that hold the shared token pair without a review.
	SilentPairing bool
	Log           *zap.Logger
}

// Service judges handshakes and manages devices.
type Service struct {
	Options

	// Expiries removes each browser whose sign-in runs out.
	Expiries *timers.Queue
	signIns  *signin.Service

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
		lockout:   lockout{now: options.Ledger.Clock, counters: map[counterKey]*failures{}},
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
	if role == RoleOperator {
		return s.Cascade.DeviceTokenEnded(tx, deviceID)
	}
	return nil
}

// Manages reports whether a caller with operator.pairing may see and change a device.
// One that signed in with a device token is confined to its own, unless it is an admin.
func Manages(caller *access.Caller, deviceID string) bool {
	return !caller.ByDeviceToken || caller.IsAdmin() || caller.DeviceID == deviceID
}

func (s *Service) reviewerOf(deviceID string) string {
	return s.People.ReviewerOf(access.Identity{ID: deviceID})
}

// note appends the journal entry of a change to a device. Without an actor, it names the transaction's caller.
func (s *Service) note(tx *ledger.Tx, what journal.Type, r *record, actor access.Actor, facts journal.Details) error {
	tx.OnCommit(func() { s.Log.Info("device changed", zap.String("change", string(what)), zap.String("device", r.ID)) })
	details := journal.Details{"reviewer": s.reviewerOf(r.ID)}
	maps.Copy(details, facts)
	return s.Journal.Append(tx, journal.Entry{Type: what, Subject: r.ID, Actor: actor, Summary: r.name(), Details: details})
}

// theCaller leaves an entry's actor to the transaction.
var theCaller access.Actor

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

// WatchDevices sends the events of the devices that the caller manages, until ctx ends.
func (s *Service) WatchDevices(ctx context.Context, caller *access.Caller, send func(*pb.WatchDevicesResponse) error) error {
	mailbox := connections.NewMailbox[*pb.WatchDevicesResponse]()
	s.watchers.Store(mailbox, caller)
	defer s.watchers.Delete(mailbox)
	if err := send(&pb.WatchDevicesResponse{}); err != nil {
		return err
	}
	return mailbox.Drain(ctx, s.Connections.Stopping(), send)
}

// WhoAmI describes the caller.
func (s *Service) WhoAmI(caller *access.Caller) *pb.WhoAmIResponse {
	return &pb.WhoAmIResponse{
		Name: caller.Person(s.People), Reviewer: caller.Reviewer(s.People), Admin: caller.IsAdmin(),
		DeviceId: caller.DeviceID, Scopes: implied(caller.Scopes, knownScopes...),
		Auditor: caller.Role == access.Auditor, Groups: s.People.GroupsOf(caller.Reviewer(s.People)),
	}
}
