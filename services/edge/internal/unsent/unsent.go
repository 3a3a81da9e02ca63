// Package unsent bounds what edge holds for all of its clients together, and for how long.
package unsent

import (
	"container/list"
	"sync"
	"time"
)

const (
	// DefaultLimit has room for one socket's whole backlog.
	DefaultLimit = 64 << 20

	writeTimeout          = 30 * time.Second
	slowestBytesPerSecond = 64 << 10
)

// Deadline returns when a client must have taken a write of this size.
func Deadline(size int) time.Time {
	return time.Now().Add(writeTimeout + time.Duration(size/slowestBytesPerSecond)*time.Second)
}

// Budget makes room by cutting off whoever has gone longest without taking anything, so a client that reads is the last to go.
type Budget struct {
	mu          sync.Mutex
	limit, used int
	// waiting holds each *Share that has unsent bytes, the longest wait first.
	waiting list.List
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int) *Budget { return &Budget{limit: limit} }

// Share is one client's part of a Budget.
type Share struct {
	budget *Budget
	cutOff func()
	bytes  int
	place  *list.Element
	cut    bool
}

// Share returns a part for a client. cutOff must make its writes fail, and must not block.
func (b *Budget) Share(cutOff func()) *Share { return &Share{budget: b, cutOff: cutOff} }

// Add counts bytes that are about to be sent, and reports false if the client has been cut off.
// A client that waits alone is never cut off, however much it is sent.
func (s *Share) Add(size int) bool {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.cut {
		return false
	}
	if s.place == nil {
		s.place = b.waiting.PushBack(s)
	}
	s.bytes += size
	b.used += size
	for b.used > b.limit && b.waiting.Len() > 1 {
		slowest := b.waiting.Remove(b.waiting.Front()).(*Share)
		b.used -= slowest.bytes
		slowest.bytes, slowest.place, slowest.cut = 0, nil, true
		slowest.cutOff()
	}
	return !s.cut
}

// Done gives back bytes that have been sent or dropped.
func (s *Share) Done(size int) {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.place == nil || size == 0 {
		return
	}
	s.bytes -= size
	b.used -= size
	if s.bytes > 0 {
		b.waiting.MoveToBack(s.place)
		return
	}
	b.waiting.Remove(s.place)
	s.place = nil
}
