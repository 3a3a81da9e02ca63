package gateway

import (
	"encoding/binary"
	"math"
	"net"
	"sync"
	"time"
)

const (
	textFrame = 0x81
	pingFrame = 0x89

	// A client has this long to take one write, and a second more for each slowestBytesPerSecond in it.
	writeTimeout          = 30 * time.Second
	slowestBytesPerSecond = 64 << 10
)

// outbox holds a socket's unsent frames. It has a goroutine and a buffer only while there are some, and sends
// all that have gathered in one write. The WebSocket library would flush each by itself, so frames are built
// here; the library's control frames are single writes, which net.Conn keeps apart from these.
type outbox struct {
	conn  net.Conn
	limit int

	mu      sync.Mutex
	queue   []byte
	writing int // The size of the write under way.
	active  bool
	// overrun is set once frames have been dropped. No later one may follow, or the client would see a gap.
	overrun bool
	waiters []func(sent bool)
}

// add queues one frame. If the client is too far behind, it drops all whose write has not begun, and takes no more.
// One frame alone always fits.
func (o *outbox) add(kind byte, payload []byte) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if unsent := len(o.queue) + o.writing; o.overrun || unsent > 0 && unsent+len(payload) > o.limit {
		o.overrun, o.queue = true, nil
		return false
	}
	if o.queue == nil {
		o.queue = make([]byte, 0, len(payload)+10)
	}
	switch size := len(payload); {
	case size < 126:
		o.queue = append(o.queue, kind, byte(size))
	case size <= math.MaxUint16:
		o.queue = binary.BigEndian.AppendUint16(append(o.queue, kind, 126), uint16(size))
	default:
		o.queue = binary.BigEndian.AppendUint64(append(o.queue, kind, 127), uint64(size))
	}
	o.queue = append(o.queue, payload...)
	o.wake()
	return true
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
	allowed := writeTimeout + time.Duration(len(batch)/slowestBytesPerSecond)*time.Second
	if err := o.conn.SetWriteDeadline(time.Now().Add(allowed)); err != nil || len(batch) == 0 {
		return err
	}
	if _, err := o.conn.Write(batch); err != nil {
		return err
	}
	return o.conn.SetWriteDeadline(time.Time{})
}
