package push

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/httptransport"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
)

func TestEndpointsAreHeldToKnownAndConfiguredHosts(t *testing.T) {
	configured := config.Push{AllowedHosts: config.List{"push.example.com", "*.example.org:8443", "127.0.0.1:9000"}}
	for endpoint, want := range map[string]bool{
		"https://fcm.googleapis.com/fcm/send/a":                true,
		"https://FCM.googleapis.com/fcm/send/a":                true,
		"https://updates.push.services.mozilla.com/wpush/v2/a": true,
		"https://jmt17.google.com/fcm/send/a":                  true,
		"https://web.push.apple.com/a":                         true,
		"https://wns2-par02p.notify.windows.com/w/?token=a":    true,
		"https://push.example.com/a":                           true,
		"https://eu.example.org:8443/a":                        true,
		"http://127.0.0.1:9000/a":                              true,

		"http://fcm.googleapis.com/a":              false,
		"http://push.example.com/a":                false,
		"https://fcm.googleapis.com:8443/a":        false,
		"https://fcm.googleapis.com.example.net/a": false,
		"https://fcm.googleapis.com@example.net/a": false,
		"https://user@fcm.googleapis.com/a":        false,
		"https://example.net/fcm.googleapis.com":   false,
		"https://example.net#.push.apple.com":      false,
		"https://notpush.apple.com/a":              false,
		"https://[::1%25.push.apple.com]/a":        false,
		"https://eu.example.org/a":                 false,
		"http://127.0.0.1:9001/a":                  false,
		"ftp://127.0.0.1:9000/a":                   false,
		"https:fcm.googleapis.com":                 false,
		"":                                         false,
	} {
		parsed, err := url.Parse(endpoint)
		require.NoError(t, err)
		assert.Equal(t, want, endpointAllowed(parsed, configured), endpoint)
	}
}

func TestTheContactIsAlwaysOnAPublicDomain(t *testing.T) {
	for _, origin := range []string{
		"", "http://approve.example.com", "https://localhost:8443", "https://app.localhost", "https://nas", "https://NAS.Local.",
		"https://approve.internal", "https://box.home.arpa", "https://192.0.2.7", "https://[::1]:8443",
	} {
		assert.Equal(t, projectURL, contactFor(settings.Site{Origin: origin}), origin)
	}
	assert.Equal(t, "https://approve.example.com", contactFor(settings.Site{Origin: "https://approve.example.com"}))
}

func TestATTLIsNeverZeroNorOverTheLimit(t *testing.T) {
	for lifetime, want := range map[time.Duration]int{time.Millisecond: 1, 1500 * time.Millisecond: 2, time.Minute: 60, 1000 * time.Hour: 2419200} {
		assert.Equal(t, want, ttlSeconds(lifetime), lifetime)
	}
}

func TestRetryAfterIsSecondsOrADate(t *testing.T) {
	now := time.Date(2026, 3, 14, 12, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "Sat, 14 Mar 2026 12:00:30 GMT": 30 * time.Second, "999999": time.Hour,
		"Sat, 14 Mar 2026 11:00:00 GMT": 0, "-5": 0, "soon": 0, "": 0,
	} {
		assert.Equal(t, want, retryAfter(header, now), header)
	}
}

func TestTheSenderPingsItsConnections(t *testing.T) {
	s, err := newSender(keyring.New("a key for tests"), settings.Site{})
	require.NoError(t, err)
	assert.Equal(t, httptransport.New().HTTP2, s.client.Transport.(*http.Transport).HTTP2)
}

func TestOneSignatureServesAPushServiceForHours(t *testing.T) {
	var seen []string
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { seen = append(seen, r.Header.Get("Authorization")) }))
	defer service.Close()
	s, err := newSender(keyring.New("a key for tests"), settings.Site{})
	require.NoError(t, err)
	endpoint, err := url.Parse(service.URL)
	require.NoError(t, err)
	sub := &subscription{endpoint: endpoint, p256dh: s.key.PublicKey().Bytes(), auth: make([]byte, authBytes)}

	require.NoError(t, s.send(t.Context(), sub, message{}, time.Minute))
	require.NoError(t, s.send(t.Context(), sub, message{}, time.Minute))
	s.renewAt = s.renewAt.Add(-signatureReuse - time.Minute)
	require.NoError(t, s.send(t.Context(), sub, message{}, time.Minute))

	assert.Equal(t, seen[0], seen[1])
	assert.NotEqual(t, seen[1], seen[2])
}
