package push

import (
	"cmp"
	"context"
	"crypto/ecdh"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	webpush "github.com/SherClockHolmes/webpush-go"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/httptransport"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
)

const (
	sendTimeout = 10 * time.Second
	// Every message is padded to this size, so its length tells the push service nothing.
	recordBytes = 1024
	// Push services want a contact address. This one stands in where the operator has no public HTTPS URL.
	projectURL = "https://github.com/approvald/approvald"
	// longestTTL is FCM's limit.
	longestTTL = 28 * 24 * time.Hour
	// signatureReuse is half of a signature's life. Apple asks for no more than one new signature an hour.
	signatureReuse = 6 * time.Hour
)

// knownHosts are the push services of Chrome, Chromium, Firefox, Safari and Edge.
var knownHosts = []string{"fcm.googleapis.com", "jmt17.google.com", "updates.push.services.mozilla.com", "*.push.apple.com", "*.notify.windows.com"}

// privateDomains are the top-level domains that the Internet cannot resolve.
var privateDomains = []string{"localhost", "local", "localdomain", "internal", "lan", "home", "corp", "arpa", "test", "example", "invalid"}

// contactFor returns the VAPID subject. Apple refuses every message whose subject is not on a public domain.
func contactFor(site settings.Site) string {
	origin, err := url.Parse(site.Origin)
	if err != nil || origin.Scheme != "https" {
		return projectURL
	}
	host := strings.TrimSuffix(strings.ToLower(origin.Hostname()), ".")
	ip, _ := netip.ParseAddr(host)
	dot := strings.LastIndexByte(host, '.')
	if ip.IsValid() || dot < 0 || slices.Contains(privateDomains, host[dot+1:]) {
		return projectURL
	}
	return site.Origin
}

// ttlSeconds rounds up, because a TTL of 0 has the service drop a message that it cannot deliver that instant.
func ttlSeconds(lifetime time.Duration) int {
	return int((min(max(lifetime, time.Second), longestTTL) + time.Second - 1) / time.Second)
}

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

	mu sync.Mutex
	// signatures is by push service, and emptied at renewAt.
	signatures map[string]string
	renewAt    time.Time
}

// newSender derives the VAPID key, so it needs no file of its own and a copy of the ledger cannot send pushes.
func newSender(root *keyring.Key, site settings.Site) (*sender, error) {
	secret := root.Digest("vapid")
	secret[0] &= 0x7f // keeps it below the order of the curve
	key, err := ecdh.P256().NewPrivateKey(secret[:])
	s := &sender{key: key, contact: contactFor(site), client: &http.Client{
		Timeout:       sendTimeout,
		Transport:     httptransport.New(),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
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
			HTTPClient: s, RecordSize: recordBytes, Subscriber: s.contact,
			TTL: ttlSeconds(lifetime), Urgency: webpush.UrgencyHigh,
			VAPIDPrivateKey: encode(s.key.Bytes()), VAPIDPublicKey: encode(s.key.PublicKey().Bytes()),
		})
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// Without the endpoint, which is not for the log.
		return &unavailableError{cause: failure.Err.Error()}
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	return errorOf(response, sub.endpoint)
}

// Do is the library's HTTP client. The library signs every message anew, so this puts the earlier signature back.
func (s *sender) Do(request *http.Request) (*http.Response, error) {
	s.mu.Lock()
	// By the wall clock, as a signature's expiry is.
	if now := time.Now().Round(0); now.After(s.renewAt) || s.renewAt.Sub(now) > signatureReuse {
		s.signatures, s.renewAt = map[string]string{}, now.Add(signatureReuse)
	}
	service := request.URL.Scheme + "://" + request.URL.Host
	s.signatures[service] = cmp.Or(s.signatures[service], request.Header.Get("Authorization"))
	request.Header.Set("Authorization", s.signatures[service])
	s.mu.Unlock()
	return s.client.Do(request)
}
