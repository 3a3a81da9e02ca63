package faketelegram

import (
	"slices"
	"strings"
	"sync"
	"time"
)

// Fault makes calls go wrong. Set one of Code, RetryAfter, ProxyPage and LoseReply.
type Fault struct {
	// Method, ChatID and Containing (a part of any parameter) choose the calls. A zero value matches all.
	Method     string
	ChatID     int64
	Containing string
	// Times is how many calls are hit. Zero means all, until the fault is lifted.
	Times int

	// Code and Description are returned in place of the result.
	Code        int
	Description string
	// RetryAfter returns a 429.
	RetryAfter time.Duration
	// ProxyPage returns a 502 in HTML that echoes the request's path, and so the token.
	ProxyPage bool
	// LoseReply carries the call out and then drops the connection.
	LoseReply bool
}

// Inject adds a fault, and returns the function that lifts it.
func (s *Server) Inject(fault Fault) (lift func()) {
	s.change(func() { s.faults = append(s.faults, &fault) })
	return func() {
		s.change(func() { s.faults = slices.DeleteFunc(s.faults, func(f *Fault) bool { return f == &fault }) })
	}
}

func (s *Server) takeFault(req *request) Fault {
	for i, fault := range s.faults {
		if !req.matches(fault.Method, fault.ChatID) || !req.contains(fault.Containing) {
			continue
		}
		fault.Times--
		if fault.Times == 0 {
			s.faults = slices.Delete(s.faults, i, i+1)
		}
		return *fault
	}
	return Fault{}
}

func (r *request) matches(method string, chatID int64) bool {
	return (method == "" || strings.EqualFold(method, r.method)) && (chatID == 0 || chatID == r.number("chat_id"))
}

func (r *request) contains(part string) bool {
	for _, value := range r.params {
		if strings.Contains(value, part) {
			return true
		}
	}
	return part == ""
}

// Stage is the point in a call at which a Hold stops it.
type Stage int

const (
	// Before stops a call that has had no effect yet. If the bot goes away meanwhile, it never has one.
	Before Stage = iota
	// After stops a call that has had its effect, but whose reply has not left.
	After
)

// Hold keeps one call waiting, so that a test can act in the middle of it.
type Hold struct {
	server  *Server
	stage   Stage
	method  string
	chatID  int64
	reached bool
	release chan struct{}
	once    sync.Once
}

// Hold stops the next call of a method for a chat, or for any chat if chatID is 0.
func (s *Server) Hold(stage Stage, method string, chatID int64) *Hold {
	hold := &Hold{server: s, stage: stage, method: method, chatID: chatID, release: make(chan struct{})}
	s.change(func() { s.holds = append(s.holds, hold) })
	return hold
}

// Wait returns once a call is being held.
func (h *Hold) Wait() {
	h.server.t.Helper()
	h.server.await("a call of "+h.method, func() bool { return h.reached })
}

// Release lets the call go on.
func (h *Hold) Release() { h.once.Do(func() { close(h.release) }) }

// pause waits out a matching hold, and reports whether the call should go on.
func (s *Server) pause(req *request, stage Stage) bool {
	s.mu.Lock()
	i := slices.IndexFunc(s.holds, func(h *Hold) bool {
		return !h.reached && h.stage == stage && req.matches(h.method, h.chatID)
	})
	if i < 0 {
		s.mu.Unlock()
		return true
	}
	hold := s.holds[i]
	hold.reached = true
	s.notify()
	s.mu.Unlock()

	select {
	case <-hold.release:
		return req.ctx.Err() == nil
	case <-req.ctx.Done():
	case <-s.closing:
	}
	return false
}
