package gateway

import (
	"encoding/binary"
	"math"
	"net"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/approvald/approvald/services/edge/internal/unsent"
)

const (
	textFrame = 0x81
	pingFrame = 0x89
)

// outbox holds a socket's unsent frames. It has a goroutine and a buffer only while there are some, and sends
// all that have gathered in one write. The WebSocket library would flush each by itself, so frames are built
// here; the library's control frames are single writes, which net.Conn keeps apart from these.
type outbox struct {
	conn  net.Conn
	limit int
	share *unsent.Share

	mu      sync.Mutex
	queue   []byte
	writing int // The size of the write under way.
	active  bool
	// overrun is set once frames have been dropped. No later one may follow, or the client would see a gap.
	overrun bool
	waiters []func(sent bool)
}

func newOutbox(conn net.Conn, limit int, budget *unsent.Budget) *outbox {
	// Closing fails the write under way, and with it the rest. Over TLS it can block.
	return &outbox{conn: conn, limit: limit, share: budget.Share(func() { go conn.Close() })}
}

// add queues one frame. If the client is too far behind, it drops all whose write has not begun, and takes no more.
// One frame alone always fits.
func (o *outbox) add(kind byte, payload []byte) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	header := frameHeader(make([]byte, 0, 10), kind, len(payload))
	backlog, size := len(o.queue)+o.writing, len(header)+len(payload)
	if o.overrun || backlog > 0 && backlog+len(payload) > o.limit || !o.share.Add(size) {
		o.share.Done(len(o.queue))
		o.overrun, o.queue = true, nil
		return false
	}
	o.queue = append(append(slices.Grow(o.queue, size), header...), payload...)
	o.wake()
	return true
}

func frameHeader(header []byte, kind byte, size int) []byte {
	switch {
	case size < 126:
		return append(header, kind, byte(size))
	case size <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(header, kind, 126), uint16(size))
	}
	return binary.BigEndian.AppendUint64(append(header, kind, 127), uint64(size))
}

// flush waits until what has been added so far is written, and reports whether it was.
func (o *outbox) flush() bool {
	result := make(chan bool, 1)
	o.mu.Lock()
	o.waiters = append(o.waiters, func(sent bool) { result <- sent })
	o.wake()
	o.mu.Unlock()
	return <-result
}

func (o *outbox) wake() {
	if !o.active {
		o.active = true
		go o.drain()
	}
}

func (o *outbox) drain() {
	for {
		// Calls that are ready to run may add their frames first, and share the write.
		runtime.Gosched()
		o.mu.Lock()
		batch, waiters := o.queue, o.waiters
		o.queue, o.waiters, o.writing = nil, nil, len(batch)
		o.active = len(batch) > 0 || len(waiters) > 0
		active := o.active
		o.mu.Unlock()
		if !active {
			return
		}
		err := o.write(batch)
		o.share.Done(len(batch))
		if err != nil {
			// The reader then fails too, and ends the socket.
			_ = o.conn.Close()
		}
		for _, waiter := range waiters {
			waiter(err == nil)
		}
	}
}

func (o *outbox) write(batch []byte) error {
	// Setting the deadline also fails once an earlier write has closed the connection.
	if err := o.conn.SetWriteDeadline(unsent.Deadline(len(batch))); err != nil || len(batch) == 0 {
		return err
	}
	if _, err := o.conn.Write(batch); err != nil {
		return err
	}
	return o.conn.SetWriteDeadline(time.Time{})
}
