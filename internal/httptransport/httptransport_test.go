package httptransport

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// The network stops carrying data without closing anything. It runs in memory, on a simulated clock.
func TestASilentlyDeadConnectionIsLeftWithinAMinute(t *testing.T) {
	client := &http.Client{Transport: New()}
	certified := httptest.NewTLSServer(nil) // only for its certificate
	certified.Close()
	roots, now := x509.NewCertPool(), time.Now()
	roots.AddCert(certified.Certificate())

	synctest.Test(t, func(t *testing.T) {
		network := &network{accepted: make(chan net.Conn)}
		server := &http.Server{Handler: http.NotFoundHandler(), TLSConfig: &tls.Config{Certificates: certified.TLS.Certificates}, ErrorLog: log.New(io.Discard, "", 0)}
		go server.ServeTLS(network, "", "") //nolint:errcheck // it returns only once closed
		defer server.Close()
		transport := client.Transport.(*http.Transport)
		transport.Proxy, transport.DialContext = nil, network.dial
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, NextProtos: []string{"h2"}, Time: func() time.Time { return now }}
		reached := func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			defer cancel()
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://127.0.0.1/", nil)
			require.NoError(t, err)
			response, err := client.Do(request)
			return err == nil && response.Body.Close() == nil && response.ProtoMajor == 2
		}
		require.True(t, reached())

		network.latest.Load().dead.Store(true)
		require.False(t, reached())
		for since := time.Now(); !reached(); time.Sleep(time.Second) {
			require.Less(t, time.Since(since), 50*time.Second, "calls still go to the dead connection")
		}
	})
}

// network is a listener whose connections are pipes.
type network struct {
	accepted chan net.Conn
	latest   atomic.Pointer[connection]
}

func (n *network) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	conn := &connection{Conn: near}
	n.latest.Store(conn)
	n.accepted <- far
	return conn, nil
}

func (n *network) Accept() (net.Conn, error) {
	conn, open := <-n.accepted
	if !open {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (n *network) Close() error {
	close(n.accepted)
	return nil
}

func (*network) Addr() net.Addr { return &net.TCPAddr{} }

// connection loses what is written to it once it is dead.
type connection struct {
	net.Conn
	dead atomic.Bool
}

func (c *connection) Write(data []byte) (int, error) {
	if c.dead.Load() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}
