package push

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/config"
)

func TestEndpointsAreHeldToKnownAndConfiguredHosts(t *testing.T) {
	configured := config.Push{AllowedHosts: config.List{"push.example.com", "*.example.org:8443", "127.0.0.1:9000"}}
	for endpoint, want := range map[string]bool{
		"https://fcm.googleapis.com/fcm/send/a":                true,
		"https://FCM.googleapis.com/fcm/send/a":                true,
		"https://updates.push.services.mozilla.com/wpush/v2/a": true,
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
