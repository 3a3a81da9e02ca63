// Package httptransport makes the transport for calls to outside services.
package httptransport

import (
	"net"
	"net/http"
	"time"
)

// New returns a transport that gives up a silently dead connection within half a minute. Go's default puts every
// HTTP/2 call on one connection and keeps it however many of them time out. It honours HTTPS_PROXY.
func New() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = (&net.Dialer{Timeout: 10 * time.Second}).DialContext
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 10 * time.Second}
	// HTTP/1.1 has no ping, and each dead connection in the pool would cost a call its whole timeout.
	transport.IdleConnTimeout = 30 * time.Second
	return transport
}
