package browser_test

import (
	"bytes"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// relay is the network between the browser and edge. It counts bytes, and can stall or cut WebSockets.
type relay struct {
	addr string

	mu           sync.Mutex
	changed      *sync.Cond
	target       string
	sockets      []*link
	state        network
	downloaded   int
	heldRequests int
	unplugged    bool
}

// link is one connection through the relay.
type link struct {
	browser, edge net.Conn
	isSocket      bool
	// A stranded link has lost its browser, but edge does not know. What it holds is sent once it is late.
	stranded, late bool
	// heard is set once edge has answered the late bytes, or hung up.
	heard bool
}

// network is what happens to WebSockets.  Plain requests still get through.
type network int

const (
	working network = iota
	holdingRequests
	holdingReplies
	// down closes every socket, losing what was held.
	down
)

func newRelay(t testing.TB, target string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	r := &relay{addr: listener.Addr().String(), target: target}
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
			go r.serve(browser)
		}
	}()
	return r
}

func (r *relay) set(state network) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state = state
	if state == down {
		for _, socket := range r.sockets {
			socket.browser.Close()
			socket.edge.Close()
			socket.late = true
		}
		r.sockets = nil
	}
	r.changed.Broadcast()
}

// unplug loses plain requests too.
func (r *relay) unplug(unplugged bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unplugged = unplugged
}

func (r *relay) bytesDownloaded() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.downloaded
}

// strand cuts the browser's end of every socket, and sends new ones to target. The requests that were being held
// stay on their way, until deliver hands them to edge and waits for what it makes of them.
func (r *relay) strand(target string) (deliver func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	stranded := slices.Clone(r.sockets)
	for _, socket := range stranded {
		socket.stranded = true
		socket.browser.Close()
	}
	r.state, r.target = working, target
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, socket := range stranded {
			socket.late = true
			r.changed.Broadcast()
			for !socket.heard {
				r.changed.Wait()
			}
		}
	}
}

func (r *relay) holdsARequest() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.heldRequests > 0
}

func (r *relay) serve(browser net.Conn) {
	defer browser.Close()
	r.mu.Lock()
	target := r.target
	r.mu.Unlock()
	edge, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer edge.Close()
	l := &link{browser: browser, edge: edge}
	go r.sendRequests(l)
	r.sendReplies(l)
}

func (r *relay) sendRequests(l *link) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := l.browser.Read(buffer)
		r.mu.Lock()
		if !l.isSocket && bytes.Contains(buffer[:n], []byte("Upgrade: websocket\r\n")) {
			l.isSocket, r.sockets = true, append(r.sockets, l)
		}
		r.heldRequests++
		for l.isSocket && (r.state == holdingRequests || l.stranded && !l.late) {
			r.changed.Wait()
		}
		r.heldRequests--
		lost, stranded := r.unplugged || l.isSocket && r.state == down, l.stranded
		r.mu.Unlock()
		if err == nil && !lost {
			_, err = l.edge.Write(buffer[:n])
		}
		if stranded && !lost {
			return
		}
		if err != nil || lost {
			l.edge.Close()
			return
		}
	}
}

func (r *relay) sendReplies(l *link) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := l.edge.Read(buffer)
		r.mu.Lock()
		for l.isSocket && r.state == holdingReplies {
			r.changed.Wait()
		}
		lost, stranded := l.isSocket && r.state == down, l.stranded
		r.downloaded += n
		l.heard = l.heard || err != nil || l.late && bytes.Contains(buffer[:n], []byte(`"type":"res"`))
		r.changed.Broadcast()
		r.mu.Unlock()
		if err != nil || lost {
			return
		}
		if !stranded {
			// If the browser has gone, the other direction notices and closes edge's end.
			_, _ = l.browser.Write(buffer[:n])
		}
	}
}
