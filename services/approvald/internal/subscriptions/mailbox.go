package subscriptions

import (
	"cmp"
	"sync"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
)

// event is a committed change to a record.
type event struct {
	serial       uint64
	record       *approval.Record
	sessionsOnly bool
	// was is the record before a change that left it pending.
	was *approval.Record
	// notice is set if record is only its envelope.
	notice *pb.Notice
}

// mailbox is a queue whose sender never waits.
type mailbox struct {
	ready chan struct{}

	mu     sync.Mutex
	events []*event
	bytes  int
	end    error
}

func newMailbox() *mailbox { return &mailbox{ready: make(chan struct{}, 1)} }

// put queues an event. Past a limit in bytes, if one is given, it drops the whole queue and reports false.
func (m *mailbox) put(ev *event, limit int) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.end != nil {
		return true
	}
	m.bytes += ev.record.Size
	if limit > 0 && m.bytes > limit {
		m.events = nil
		return false
	}
	m.events = append(m.events, ev)
	m.signal()
	return true
}

// close makes take return reason along with whatever is still queued.
func (m *mailbox) close(reason error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.end = cmp.Or(m.end, reason)
	m.signal()
}

func (m *mailbox) signal() {
	select {
	case m.ready <- struct{}{}:
	default:
	}
}

// take empties the queue. Wait for ready first.
func (m *mailbox) take() ([]*event, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	events := m.events
	m.events, m.bytes = nil, 0
	return events, m.end
}
