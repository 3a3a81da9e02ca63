package fakeqq

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"slices"
	"sync"
)

// Endpoint names a REST call.
type Endpoint string

// The REST calls that the fake serves.
const (
	Token       Endpoint = "token"
	Profile     Endpoint = "profile"
	Gateway     Endpoint = "gateway"
	Send        Endpoint = "send"
	Acknowledge Endpoint = "acknowledge"
	// Socket is the gateway's handshake. Of a fault it takes only Times and Status.
	Socket Endpoint = "socket"
)

// Fault disturbs the requests that it matches. With none of Status, Code and Drop, they succeed.
type Fault struct {
	Endpoint Endpoint
	// Chat, if set, limits the fault to sends to that chat.
	Chat Chat
	// Containing, if set, limits it to requests with this text in their JSON body.
	Containing string
	// Times limits how many requests it meets; zero means all, until Clear.
	Times int

	// AfterEffect lets the request take effect first, so that only the reply is disturbed.
	AfterEffect bool
	// Hold keeps the request waiting until Clear.
	Hold bool
	// Drop closes the connection without a reply.
	Drop bool
	// Status is the HTTP status of the error; with only a Code it is 400.
	Status int
	// Code is QQ's error code.
	Code int
}

// Injected is a fault in force.
type Injected struct {
	server  *Server
	fault   Fault
	hits    int
	cleared chan struct{}
	once    sync.Once
}

// Inject puts a fault in force. Where several match, the oldest applies.
func (s *Server) Inject(fault Fault) *Injected {
	defer s.change()()
	injected := &Injected{server: s, fault: fault, cleared: make(chan struct{})}
	s.faults = append(s.faults, injected)
	return injected
}

// Wait returns once the fault has met that many requests.
func (i *Injected) Wait(hits int) {
	i.server.t.Helper()
	i.server.wait("a request to meet the fault", func() bool { return i.hits >= hits })
}

// Clear ends the fault and lets held requests go on.
func (i *Injected) Clear() {
	defer i.server.change()()
	i.server.faults = slices.DeleteFunc(i.server.faults, func(other *Injected) bool { return other == i })
	i.once.Do(func() { close(i.cleared) })
}

func (i *Injected) matches(endpoint Endpoint, chat Chat, body []byte) bool {
	f := i.fault
	return f.Endpoint == endpoint && (f.Chat == Chat{} || f.Chat == chat) &&
		bytes.Contains(body, []byte(f.Containing)) && (f.Times == 0 || i.hits < f.Times)
}

// meet counts a request, and returns the fault that it meets, or a harmless one.
func (s *Server) meet(endpoint Endpoint, chat Chat, body []byte) *Injected {
	s.calls[endpoint]++
	i := slices.IndexFunc(s.faults, func(i *Injected) bool { return i.matches(endpoint, chat, body) })
	if i < 0 {
		return &Injected{}
	}
	s.faults[i].hits++
	return s.faults[i]
}

// endpoint wraps a handler, which runs under the lock, in authentication and faults.
func (s *Server) endpoint(name Endpoint, handle func(*http.Request, []byte) response) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		serve := func() response {
			switch {
			case name != Token && !s.authorized(r.Header.Get("Authorization")):
				return unauthorized()
			case name != Token && s.policy.AddressNotAllowed:
				return addressRefused()
			case len(body) > 0 && r.Header.Get("Content-Type") != "application/json":
				return failure(http.StatusBadRequest, codeBadRequest, "the body is not declared as JSON")
			}
			return handle(r, body)
		}

		var reply response
		done := s.change()
		injected := s.meet(name, chatOf(r), body)
		fault := injected.fault
		if fault.AfterEffect {
			reply = serve()
		}
		done()

		if fault.Hold {
			select {
			case <-injected.cleared:
			case <-r.Context().Done():
				return
			case <-s.closing:
				return
			}
		}
		switch {
		case fault.Drop:
			panic(http.ErrAbortHandler)
		case name == Token && fault.Code != 0:
			reply = ok(object{"code": fault.Code, "message": "injected fault"})
		case fault.Status != 0 || fault.Code != 0:
			reply = failure(cmp.Or(fault.Status, http.StatusBadRequest), fault.Code, "injected fault")
		case !fault.AfterEffect:
			done := s.change()
			reply = serve()
			done()
		}
		reply.write(w)
	}
}
