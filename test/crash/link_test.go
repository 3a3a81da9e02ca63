package crash_test

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// link relays loopback connections to a PostgreSQL server's socket, and fails as a network does.
type link struct {
	addr string

	mu     sync.Mutex
	routes map[*route]bool
	silent bool
}

// route is one connection through a link.
type route struct {
	client, server net.Conn
	// A silent route drops what it is sent, and does not pass on that either end has closed.
	silent, askedForLock atomic.Bool
}

func newLink(t testing.TB, socket string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	l := &link{addr: listener.Addr().String(), routes: map[*route]bool{}}
	t.Cleanup(func() {
		listener.Close()
		l.cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.relay(client, socket)
		}
	}()
	return l
}

func (l *link) relay(client net.Conn, socket string) {
	server, err := net.Dial("unix", socket)
	if err != nil {
		client.Close()
		return
	}
	r := &route{client: client, server: server}
	l.mu.Lock()
	l.routes[r] = true
	r.silent.Store(l.silent)
	l.mu.Unlock()
	together(func() { r.pass(client, server) }, func() { r.pass(server, client) })
	r.close()
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.routes, r)
}

func (r *route) pass(from, to net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if bytes.Contains(buffer[:n], []byte("pg_try_advisory_lock")) {
			r.askedForLock.Store(true)
		}
		if !r.silent.Load() {
			_, _ = to.Write(buffer[:n]) // the other direction finds out that it has closed
			if err != nil {
				to.Close()
			}
		}
		if err != nil {
			return
		}
	}
}

func (r *route) close() {
	r.client.Close()
	r.server.Close()
}

func (l *link) change(silent bool, each func(*route)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.silent = silent
	for r := range l.routes {
		each(r)
	}
}

// cut closes every connection at both ends, and lets new ones through.
func (l *link) cut() { l.change(false, (*route).close) }

// silence drops all traffic until the next cut.
func (l *link) silence() { l.change(true, func(r *route) { r.silent.Store(true) }) }

// dropLock closes the connection that holds approvald's lock, at the server's end only. The others go on working.
func (l *link) dropLock() {
	l.change(false, func(r *route) {
		if r.askedForLock.Load() {
			r.silent.Store(true)
			r.server.Close()
		}
	})
}
