package connections

import (
	"context"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const (
	maxQueued      = 8192
	maxQueuedBytes = 64 << 20
)

var errFellBehind = fault.New(fault.Resync, "the stream fell behind", "Connect again, and list what you follow.")

// Mailbox queues messages for one stream. Put never blocks, so it may be called from a commit.
// An empty Mailbox holds no buffer.
type Mailbox[M proto.Message] struct {
	filled chan struct{}

	mu         sync.Mutex
	queue      []M
	bytes      int
	overflowed bool
}

// NewMailbox returns an empty Mailbox.
func NewMailbox[M proto.Message]() *Mailbox[M] { return &Mailbox[M]{filled: make(chan struct{}, 1)} }

// Put queues message, which nobody may change afterwards. It reports false once the reader is too far behind.
func (m *Mailbox[M]) Put(message M) bool {
	size := proto.Size(message)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.overflowed = m.overflowed || len(m.queue) >= maxQueued || m.bytes+size > maxQueuedBytes
	if m.overflowed {
		m.queue = nil
	} else {
		m.queue, m.bytes = append(m.queue, message), m.bytes+size
	}
	select {
	case m.filled <- struct{}{}:
	default:
	}
	return !m.overflowed
}

// Drain sends every message in order. It ends with ctx or stopping, or with an error rather than skip a message.
func (m *Mailbox[M]) Drain(ctx context.Context, stopping <-chan struct{}, send func(M) error) error {
	for {
		select {
		case <-m.filled:
		case <-stopping:
			return fault.ErrShuttingDown
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		m.mu.Lock()
		queue, overflowed := m.queue, m.overflowed
		m.queue, m.bytes = nil, 0
		m.mu.Unlock()
		if overflowed {
			return errFellBehind
		}
		for _, message := range queue {
			if err := send(message); err != nil {
				return err
			}
		}
	}
}
