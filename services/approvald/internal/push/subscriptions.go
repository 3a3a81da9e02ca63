package push

import (
	"context"
	"crypto/ecdh"
	"errors"
	"net/url"
	"strings"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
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

// viewerOf needs no shared credential, because a subscription is forgotten with its device's token.
func viewerOf(deviceID, scopes string) *access.Caller {
	return &access.Caller{Role: access.Operator, DeviceID: deviceID, Scopes: strings.Fields(scopes), Credential: access.NewCredential()}
}

func loadSubscriptions(q ledger.Querier) ([]*subscription, error) {
	return ledger.All(q, func(row ledger.Row) (_ *subscription, err error) {
		var endpoint, scopes string
		sub := &subscription{}
		if err = row.Scan(&sub.deviceID, &endpoint, &sub.p256dh, &sub.auth, &scopes); err == nil {
			sub.viewer = viewerOf(sub.deviceID, scopes)
			sub.endpoint, err = url.Parse(endpoint)
		}
		return sub, err
	}, `SELECT device_id, endpoint, p256dh, auth, scopes FROM push_subscriptions`)
}

// install puts sub, which may be nil, in place of a device's subscription in memory.
func (s *Service) install(deviceID string, sub *subscription) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.subscriptions[deviceID]; old != nil {
		old.end()
		delete(s.subscriptions, deviceID)
	}
	if sub == nil || s.running.Err() != nil {
		return
	}
	var ctx context.Context
	ctx, sub.end = context.WithCancel(s.running)
	sub.queue, sub.overflow.Interval = newQueue(), time.Minute
	s.subscriptions[deviceID] = sub
	s.workers.Go(func() { s.work(ctx, sub) })
}

// PublicKey returns the key under which browsers subscribe.
func (s *Service) PublicKey() []byte { return s.sender.key.PublicKey().Bytes() }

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
	scopes := strings.Join(caller.Scopes, " ")
	sub := &subscription{deviceID: caller.DeviceID, endpoint: endpoint, p256dh: req.P256Dh, auth: req.Auth, viewer: viewerOf(caller.DeviceID, scopes)}
	return s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		changed, err := tx.Exec(`INSERT INTO push_subscriptions (device_id, endpoint, p256dh, auth, scopes) VALUES (?1, ?2, ?3, ?4, ?5)
			ON CONFLICT DO UPDATE SET (endpoint, p256dh, auth, scopes) = (?2, ?3, ?4, ?5) WHERE (endpoint, p256dh, auth, scopes) <> (?2, ?3, ?4, ?5)`,
			sub.deviceID, endpoint.String(), sub.p256dh, sub.auth, scopes)
		if changed > 0 {
			tx.OnCommit(func() { s.install(sub.deviceID, sub) })
		}
		return err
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
func (s *Service) Forget(tx *ledger.Tx, deviceID string) error {
	tx.OnCommit(func() { s.install(deviceID, nil) })
	_, err := tx.Exec(`DELETE FROM push_subscriptions WHERE device_id = ?`, deviceID)
	return err
}

// forgetGone leaves alone a subscription that has replaced sub meanwhile.
func (s *Service) forgetGone(sub *subscription) error {
	return s.Ledger.Write(func(tx *ledger.Tx) error {
		deleted, err := tx.Exec(`DELETE FROM push_subscriptions WHERE device_id = ? AND endpoint = ?`, sub.deviceID, sub.endpoint.String())
		if deleted > 0 {
			tx.OnCommit(func() { s.install(sub.deviceID, nil) })
		}
		return err
	})
}

// SendTest pushes to the caller, and returns once the push service has answered.
func (s *Service) SendTest(ctx context.Context, caller *access.Caller) error {
	s.mu.Lock()
	sub := s.subscriptions[caller.DeviceID]
	s.mu.Unlock()
	if sub == nil {
		return errNoneSet
	}
	if !endpointAllowed(sub.endpoint, s.Config().Push) {
		return errHost
	}
	err := s.send(ctx, sub, message{Title: "Notifications work", Body: "Requests that need your approval will appear like this."}, testLifetime)
	if errors.Is(err, errGone) {
		return errNoneSet
	} else if err != nil {
		s.Log.Warn("a test push was not delivered", zap.String("device", sub.deviceID), zap.Error(err))
		return fault.New(fault.Conflict, "the test was not sent: "+err.Error(),
			"Check that approvald can reach "+sub.endpoint.Host+", or turn notifications off and on again.")
	}
	return nil
}
