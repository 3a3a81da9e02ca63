package browser_test

import (
	"bytes"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// relay is the network between the browser and edge. It counts bytes, and can stall or cut WebSockets.
type relay struct {
	addr string

	mu         sync.Mutex
	changed    *sync.Cond
	sockets    []net.Conn
	state      network
	downloaded int
}

// network is what happens to WebSockets. Plain requests always get through.
type network int

const (
	working network = iota
	holdingRequests
	holdingReplies
	// down closes every socket, losing what was held.
	down
)

func newRelay(t *testing.T, target string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	r := &relay{addr: listener.Addr().String()}
	r.changed = sync.NewCond(&r.mu)
	t.Cleanup(func() {
		listener.Close()
		r.set(down)
	})
	go func() {
		for {
			browser, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(browser, target)
		}
	}()
	return r
}

func (r *relay) set(state network) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state = state
	if state == down {
		for _, conn := range r.sockets {
			conn.Close()
		}
		r.sockets = nil
	}
	r.changed.Broadcast()
}

func (r *relay) bytesDownloaded() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.downloaded
}

func (r *relay) serve(browser net.Conn, target string) {
	defer browser.Close()
	edge, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer edge.Close()
	isSocket := false
	copyUnless := func(to, from net.Conn, held network) {
		defer to.Close()
		buffer := make([]byte, 32<<10)
		for {
			n, err := from.Read(buffer)
			r.mu.Lock()
			if !isSocket && bytes.Contains(buffer[:n], []byte("Upgrade: websocket\r\n")) {
				isSocket, r.sockets = true, append(r.sockets, browser, edge)
			}
			for isSocket && r.state == held {
				r.changed.Wait()
			}
			lost := isSocket && r.state == down
			if to == browser {
				r.downloaded += n
			}
			r.mu.Unlock()
			if err != nil || lost {
				return
			}
			if _, err := to.Write(buffer[:n]); err != nil {
				return
			}
		}
	}
	go copyUnless(edge, browser, holdingRequests)
	copyUnless(browser, edge, holdingReplies)
}
