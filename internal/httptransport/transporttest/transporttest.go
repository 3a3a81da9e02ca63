// Package transporttest checks an HTTP client against a network that stops carrying data without closing anything.
package transporttest

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/teststack"
)

// LeavesADeadConnection fails the test unless the client, which must not have been used yet, gets through again
// within a minute of its HTTP/2 connection going silent. It runs in memory, on a simulated clock.
func LeavesADeadConnection(t *testing.T, client *http.Client) {
	t.Helper()
	certFile, keyFile := teststack.Certificate(t)
	certificate, err := os.ReadFile(certFile)
	require.NoError(t, err)
	roots, now := x509.NewCertPool(), time.Now()
	require.True(t, roots.AppendCertsFromPEM(certificate))

	synctest.Test(t, func(t *testing.T) {
		network := &network{accepted: make(chan net.Conn)}
		server := &http.Server{Handler: http.NotFoundHandler(), ErrorLog: log.New(io.Discard, "", 0)}
		go server.ServeTLS(network, certFile, keyFile) //nolint:errcheck // it returns only once closed
		defer server.Close()
		transport := client.Transport.(*http.Transport)
		transport.Proxy, transport.DialContext = nil, network.dial
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, NextProtos: []string{"h2"}, Time: func() time.Time { return now }}
		reached := func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			defer cancel()
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://localhost/", nil)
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
