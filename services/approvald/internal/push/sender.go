package push

import (
	"context"
	"crypto/ecdh"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	webpush "github.com/SherClockHolmes/webpush-go"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
)

const (
	sendTimeout = 10 * time.Second
	// Every message is padded to this size, so its length tells the push service nothing.
	recordBytes = 1024
	// Push services want a contact address. This one stands in where the operator has no HTTPS URL.
	projectURL = "https://github.com/approvald/approvald"
)

// knownHosts are the push services of Chrome, Firefox, Safari and Edge.
var knownHosts = []string{"fcm.googleapis.com", "updates.push.services.mozilla.com", "*.push.apple.com", "*.notify.windows.com"}

var (
	errGone      = errors.New("the push service no longer knows the subscription")
	errTemporary = errors.New("the push service is unavailable")
)

// endpointAllowed keeps a browser from making approvald call any address that it likes.
func endpointAllowed(endpoint *url.URL, configured config.Push) bool {
	ip, _ := netip.ParseAddr(endpoint.Hostname())
	if endpoint.User != nil || endpoint.Scheme != "https" && (endpoint.Scheme != "http" || !ip.IsLoopback()) {
		return false
	}
	host := strings.ToLower(endpoint.Host)
	matches := func(pattern string) bool {
		if domain, wild := strings.CutPrefix(pattern, "*"); wild {
			return strings.HasSuffix(host, domain)
		}
		return host == pattern
	}
	return slices.ContainsFunc(knownHosts, matches) || slices.ContainsFunc(configured.AllowedHosts, matches)
}

type sender struct {
	key     *ecdh.PrivateKey
	contact string
	client  *http.Client
}

// newSender derives the VAPID key, so it needs no file of its own and a copy of the ledger cannot send pushes.
func newSender(root *keyring.Key, site settings.Site) (*sender, error) {
	secret := root.Digest("vapid")
	secret[0] &= 0x7f // keeps it below the order of the curve
	key, err := ecdh.P256().NewPrivateKey(secret[:])
	s := &sender{key: key, contact: projectURL, client: &http.Client{
		Timeout:       sendTimeout,
		Transport:     http.DefaultTransport.(*http.Transport).Clone(),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if strings.HasPrefix(site.Origin, "https:") {
		s.contact = site.Origin
	}
	return s, err
}

func (s *sender) send(ctx context.Context, sub *subscription, m message, lifetime time.Duration) error {
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	encode := base64.RawURLEncoding.EncodeToString
	response, err := webpush.SendNotificationWithContext(ctx, text,
		&webpush.Subscription{Endpoint: sub.endpoint.String(), Keys: webpush.Keys{P256dh: encode(sub.p256dh), Auth: encode(sub.auth)}},
		&webpush.Options{
			HTTPClient: s.client, RecordSize: recordBytes, Subscriber: s.contact,
			TTL: max(0, int(lifetime.Seconds())), Urgency: webpush.UrgencyHigh,
			VAPIDPrivateKey: encode(s.key.Bytes()), VAPIDPublicKey: encode(s.key.PublicKey().Bytes()),
		})
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// Without the endpoint, which is not for the log.
		return fmt.Errorf("%w: %w", errTemporary, failure.Err)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	switch code := response.StatusCode; {
	case code >= 200 && code < 300:
		return nil
	case code == http.StatusNotFound || code == http.StatusGone:
		return errGone
	case code == http.StatusTooManyRequests || code >= 500:
		return fmt.Errorf("%w: HTTP %d", errTemporary, code)
	default:
		return fmt.Errorf("the push service refused the message: HTTP %d", code)
	}
}
