package peer

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func observe(t *testing.T, policy Policy, peer, host string, header http.Header) Facts {
	t.Helper()
	facts, err := policy.Observe(&http.Request{RemoteAddr: peer + ":5000", Host: host, Header: header})
	require.NoError(t, err)
	return facts
}

func TestTheClientIsTheFirstStrangerFromTheRight(t *testing.T) {
	policy, err := NewPolicy([]string{"127.0.0.1", "10.0.0.0/8"}, nil)
	require.NoError(t, err)
	for forwarded, want := range map[string]string{
		"203.0.113.9":                      "203.0.113.9",
		"127.0.0.1, 203.0.113.9, 10.1.1.1": "203.0.113.9",
		"198.51.100.1,2001:db8::1":         "2001:db8::1",
		"198.51.100.1, unknown":            "127.0.0.1",
		"127.0.0.1":                        "127.0.0.1",
	} {
		facts := observe(t, policy, "[::ffff:127.0.0.1]", "localhost", http.Header{"X-Forwarded-For": {forwarded}})
		assert.Equal(t, want, facts.IP.String(), forwarded)
		assert.False(t, facts.Local, forwarded)
	}
	assert.True(t, observe(t, policy, "127.0.0.1", "127.0.0.1:18789", nil).Local)
	assert.False(t, observe(t, policy, "127.0.0.1", "approve.example.com", nil).Local, "a proxy that adds no header")
	assert.False(t, observe(t, Policy{}, "127.0.0.1", "approve.example.com", nil).Local, "and that nobody has named")
	assert.False(t, observe(t, policy, "10.1.1.1", "localhost", nil).Local)
}

func TestForwardingHeadersFromAStrangerAreRefused(t *testing.T) {
	for _, name := range []string{"Forwarded", "X-Forwarded-Proto", "X-Real-IP"} {
		request := &http.Request{RemoteAddr: "127.0.0.1:5000", Header: http.Header{}}
		request.Header.Set(name, "x")
		_, err := Policy{}.Observe(request)
		assert.ErrorIs(t, err, ErrUntrustedProxy, name)
	}
}

func TestWhichOriginsAreAllowed(t *testing.T) {
	policy, err := NewPolicy(nil, []string{"HTTPS://Approve.Example.com:443/"})
	require.NoError(t, err)
	const local, remote = "127.0.0.1", "192.168.1.9"
	for _, test := range []struct {
		peer, host, origin string
		allowed            bool
	}{
		{remote, "inner", "https://approve.example.com", true},
		{remote, "inner", "http://approve.example.com", false},
		{remote, "inner", "https://approve.example.com.evil.example", false},
		{remote, "192.168.1.4:18789", "http://192.168.1.4:18789", true},
		{remote, "192.168.1.4:18789", "http://192.168.1.4:8080", false},
		{remote, "localhost:18789", "http://localhost:18789", true},
		{remote, "192.168.1.4:18789", "http://localhost:3000", false},
		{local, "127.0.0.1:18789", "http://[::1]:3000", true},
		{local, "rebound.example:18789", "http://rebound.example:18789", false},
		{local, "127.0.0.1:18789", "http://localhost.evil.example", false},
		{local, "127.0.0.1:18789", "null", false},
		{local, "127.0.0.1:18789", "", false},
	} {
		assert.Equal(t, test.allowed, observe(t, policy, test.peer, test.host, http.Header{"Origin": {test.origin}}).OriginAllowed, "%+v", test)
	}
}
