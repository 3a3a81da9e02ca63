package httpserver

import (
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/zap"
)

// oneConn is a listener with one connection.
type oneConn chan net.Conn

func (l oneConn) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (l oneConn) Close() error   { return nil }
func (l oneConn) Addr() net.Addr { return &net.UnixAddr{} }

func TestNoClientHoldsAConnectionByDoingNothing(t *testing.T) {
	const get = "GET / HTTP/1.1\r\nHost: a\r\n\r\n"
	for name, c := range map[string]struct {
		sends string
		reads bool
		limit time.Duration
	}{
		"says nothing":            {"", true, readTimeout},
		"stops in the header":     {"GET / HTTP/1.1\r\nHo", true, readTimeout},
		"sends no promised body":  {"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 10\r\n\r\n", true, readTimeout},
		"sends no last chunk":     {"POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n", true, readTimeout},
		"never reads its answer":  {get, false, writeTimeout},
		"stays after it has read": {get, true, idleTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, conn := net.Pipe()
				defer client.Close()
				listener, closed := make(oneConn, 1), make(chan struct{})
				listener <- conn
				close(listener)
				server := New(http.NotFoundHandler(), zap.NewNop())
				server.ConnState = func(_ net.Conn, state http.ConnState) {
					if state == http.StateClosed {
						close(closed)
					}
				}
				assert.ErrorIs(t, server.Serve(listener), net.ErrClosed)
				_, _ = io.WriteString(client, c.sends)
				if c.reads {
					go func() { _, _ = io.Copy(io.Discard, client) }()
				}
				select {
				case <-closed:
				case <-time.After(c.limit + time.Second):
					t.Error("the connection is still open")
				}
			})
		})
	}
}
