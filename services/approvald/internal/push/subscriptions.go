package push

import (
	"context"
	"crypto/ecdh"
	"errors"
	"net/url"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

const (
	maxEndpointBytes = 2048
	authBytes        = 16
	testLifetime     = time.Minute
)

var (
	errNoDevice = fault.New(fault.Forbidden, "only a paired device has a push subscription", "Turn on notifications in the approval page's settings.")
	errNoneSet  = fault.New(fault.NotFound, "this device has no push subscription", "Turn notifications off and on again.")
	errHost     = fault.New(fault.InvalidRequest, "the endpoint is not an HTTPS address of a known push service",
		"If you trust this browser's push service, add its host to push.allowed_hosts in the configuration.")
)

type subscription struct {
	deviceID     string
	endpoint     *url.URL
	p256dh, auth []byte
	// viewer stands for the device while it is not connected.
	viewer *access.Caller

	queue    *queue
	overflow rate.Sometimes
	end      context.CancelFunc
}

func newSubscription(stored *store.PushSubscription, endpoint *url.URL) *subscription {
	// The viewer needs no shared credential, because a subscription is forgotten with its device's token.
	viewer := &access.Caller{Role: access.Operator, DeviceID: stored.DeviceID, Scopes: stored.Scopes, Credential: access.NewCredential()}
	return &subscription{deviceID: stored.DeviceID, endpoint: endpoint, p256dh: stored.P256DH, auth: stored.Auth, viewer: viewer}
}

func loadSubscriptions(q ledger.Querier) (subs []*subscription, _ error) {
	all, err := store.PushSubscriptions(q)
	for _, stored := range all {
		endpoint, err := url.Parse(stored.Endpoint)
		if err != nil {
			return nil, err
		}
		subs = append(subs, newSubscription(stored, endpoint))
	}
	return subs, err
}

// install puts sub, which may be nil, in place of a device's subscription in memory.
func (s *Service) install(deviceID string, sub *subscription) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.subscriptions[deviceID]; old != nil {
		old.end()
		delete(s.subscriptions, deviceID)
		delete(s.seeEverything, deviceID)
	}
	if sub == nil || s.running.Err() != nil {
		return
	}
	var ctx context.Context
	ctx, sub.end = context.WithCancel(s.running)
	sub.queue, sub.overflow.Interval = newQueue(), time.Minute
	s.subscriptions[deviceID] = sub
	if sub.viewer.SeesEverything() {
		s.seeEverything[deviceID] = sub
	}
	s.workers.Go(func() { s.work(ctx, sub) })
}

// PublicKey returns the key under which browsers subscribe.
func (s *Service) PublicKey() []byte { return s.sender.key.PublicKey().Bytes() }

// Subscribed reports whether the caller has a subscription.
func (s *Service) Subscribed(caller *access.Caller) bool {
	return s.subscriptionOf(caller.DeviceID) != nil
}

// Subscribe stores the caller's subscription. Repeating it keeps the messages that are on their way.
func (s *Service) Subscribe(caller *access.Caller, req *pb.SetPushSubscriptionRequest) error {
	endpoint, endpointErr := url.Parse(req.Endpoint)
	_, keyErr := ecdh.P256().NewPublicKey(req.P256Dh)
	switch {
	case caller.DeviceID == "":
		return errNoDevice
	case len(req.Endpoint) > maxEndpointBytes:
		return fault.Oversized("endpoint", maxEndpointBytes, "bytes")
	case endpointErr != nil || !endpointAllowed(endpoint, s.Config().Push):
		return errHost
	case keyErr != nil:
		return fault.Invalid("p256dh is not an uncompressed P-256 point")
	case len(req.Auth) != authBytes:
		return fault.Invalid("auth must be %d bytes", authBytes)
	}
	stored := &store.PushSubscription{DeviceID: caller.DeviceID, Endpoint: endpoint.String(), P256DH: req.P256Dh, Auth: req.Auth, Scopes: caller.Scopes}
	return s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		changed, err := store.SavePushSubscription(tx, stored)
		if !changed {
			return err
		}
		tx.OnCommit(func() { s.install(stored.DeviceID, newSubscription(stored, endpoint)) })
		// Only the host: the rest of the endpoint is a secret.
		return s.Journal.Append(tx, journal.Entry{Type: journal.PushSubscribed, Subject: stored.DeviceID, Details: journal.Details{"service": sanitize.Line(endpoint.Host)}})
	})
}

// Unsubscribe forgets the caller's subscription, if it has one.
func (s *Service) Unsubscribe(caller *access.Caller) error {
	if caller.DeviceID == "" {
		return errNoDevice
	}
	return s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error { return s.Forget(tx, caller.DeviceID) })
}

// Forget removes a device's subscription, if it has one.
func (s *Service) Forget(tx *ledger.Tx, deviceID string) error { return s.forget(tx, deviceID, "", "") }

// forgetGone leaves alone a subscription that has replaced sub meanwhile.
func (s *Service) forgetGone(sub *subscription) error {
	return s.Ledger.Write(func(tx *ledger.Tx) error { return s.forget(tx, sub.deviceID, sub.endpoint.String(), errGone.Error()) })
}

func (s *Service) forget(tx *ledger.Tx, deviceID, onlyEndpoint, why string) error {
	deleted, err := store.DeletePushSubscription(tx, deviceID, onlyEndpoint)
	if !deleted {
		return err
	}
	tx.OnCommit(func() { s.install(deviceID, nil) })
	return s.Journal.Append(tx, journal.Entry{Type: journal.PushUnsubscribed, Subject: deviceID, Summary: why})
}

// SendTest pushes to the caller, and returns once the push service has answered.
func (s *Service) SendTest(ctx context.Context, caller *access.Caller) error {
	sub := s.subscriptionOf(caller.DeviceID)
	if sub == nil {
		return errNoneSet
	}
	if !endpointAllowed(sub.endpoint, s.Config().Push) {
		return errHost
	}
	err := s.send(ctx, sub, testMessage, testLifetime)
	if errors.Is(err, errGone) {
		return errNoneSet
	} else if err != nil {
		s.Log.Warn("a test push was not delivered", zap.String("device", sub.deviceID), zap.Error(err))
		return fault.New(fault.Conflict, "the test was not sent: "+err.Error(),
			"Check that approvald can reach "+sub.endpoint.Host+", or turn notifications off and on again.")
	}
	return nil
}
