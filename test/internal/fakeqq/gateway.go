package fakeqq

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"golang.org/x/time/rate"
)

const (
	intentMessages = 1 << 25
	intentButtons  = 1 << 26
)

// Counted by Calls, though they are gateway frames and take no faults.
const (
	Identify  Endpoint = "identify"
	Resume    Endpoint = "resume"
	Heartbeat Endpoint = "heartbeat"
)

// session outlives its socket, and keeps every event for a resume.
type session struct {
	intents int
	events  []object
	socket  *socket
}

type socket struct {
	conn *websocket.Conn
	// out carries frames and, last of all, a websocket.StatusCode.
	out     chan any
	session *session
	stalled bool
}

// locateGateway allows two calls a minute. QQ documents a burst of 10, but has refused the third.
func (s *Server) locateGateway(req *http.Request, _ []byte) response {
	if !s.lookups.AllowN(s.now(), 1) {
		r := failure(http.StatusBadRequest, 40023001, "接口调用超过频率限制")
		r.body["code"] = 100017
		return r
	}
	return ok(object{"url": "ws://" + req.Host + "/websocket"})
}

// ForgetLookups restores the allowance of /gateway calls, as if a minute had passed.
func (s *Server) ForgetLookups() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lookups = rate.NewLimiter(s.lookups.Limit(), s.lookups.Burst())
}

func (sock *socket) receiving() bool { return sock.session != nil && !sock.stalled }

// WaitOnline returns once the bot is receiving events.
func (s *Server) WaitOnline() {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	// The connection of a worker that has just been killed can linger, so it has to answer a ping.
	for dead := map[*socket]bool{}; ; {
		var live *socket
		s.wait("the bot to come online", func() bool {
			for sock := range s.sockets {
				if sock.receiving() && !dead[sock] {
					live = sock
				}
			}
			return live != nil
		})
		if live.conn.Ping(ctx) == nil {
			return
		}
		dead[live] = true
	}
}

// WaitCalls returns once an endpoint has had that many requests in all.
func (s *Server) WaitCalls(endpoint Endpoint, count int) {
	s.t.Helper()
	s.wait("calls of "+string(endpoint), func() bool { return s.calls[endpoint] >= count })
}

// Disconnect closes every gateway connection with a close code, or for 0 without one.
// Sessions survive 0, 1000, 4008 and 4009, and no other code.
func (s *Server) Disconnect(code websocket.StatusCode) {
	defer s.change()()
	for sock := range s.sockets {
		s.hangUp(sock, code)
	}
	if code != 0 && code != 1000 && code != 4008 && code != 4009 {
		clear(s.sessions)
	}
}

// ForgetSessions makes the next resume fail, as it does after too long a gap.
func (s *Server) ForgetSessions() {
	defer s.change()()
	clear(s.sessions)
}

// RequestReconnect sends op 7. The present connections then get nothing more.
func (s *Server) RequestReconnect() {
	defer s.change()()
	for sock := range s.sockets {
		sock.write(object{"op": 7})
		sock.stalled = true
	}
}

// Stall leaves the present connections open but silent, like a network that has gone away.
func (s *Server) Stall() {
	defer s.change()()
	for sock := range s.sockets {
		sock.stalled = true
	}
}

// SendFrame writes any text to every gateway connection.
func (s *Server) SendFrame(text string) {
	defer s.change()()
	for sock := range s.sockets {
		sock.write([]byte(text))
	}
}

func (sock *socket) write(frame any) {
	if !sock.stalled {
		sock.out <- frame
	}
}

func (s *Server) hangUp(sock *socket, code websocket.StatusCode) {
	if !s.sockets[sock] {
		return
	}
	delete(s.sockets, sock)
	if sock.session != nil && sock.session.socket == sock {
		sock.session.socket = nil
	}
	sock.out <- code
}

func (s *Server) dispatch(event Event) Event {
	for _, session := range s.sessions {
		if session.intents&event.intent != 0 {
			session.emit(object{"t": event.name, "id": event.envelope, "d": event.data})
		}
	}
	return event
}

func (session *session) emit(frame object) {
	frame["op"], frame["s"] = 0, len(session.events)+1
	session.events = append(session.events, frame)
	if session.socket != nil {
		session.socket.write(frame)
	}
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	done := s.change()
	status, blocked := s.meet(Socket, Chat{}, nil).fault.Status, s.policy.AddressNotAllowed
	done()
	switch {
	case blocked:
		addressRefused().write(w)
		return
	case status != 0:
		w.WriteHeader(status)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	sock := &socket{conn: conn, out: make(chan any, 1<<14)}
	done = s.change()
	s.sockets[sock] = true
	interval := cmp.Or(s.policy.Heartbeat, 41250*time.Millisecond)
	sock.write(object{"op": 10, "d": object{"heartbeat_interval": interval.Milliseconds()}})
	done()

	go func() {
		for {
			// The floor keeps a busy test machine from passing for a dead client.
			ctx, cancel := context.WithTimeout(context.Background(), max(2*interval, patience))
			_, frame, err := conn.Read(ctx)
			cancel()
			done := s.change()
			if err != nil {
				s.hangUp(sock, 0)
				done()
				return
			}
			if s.sockets[sock] {
				s.receive(sock, frame)
			}
			done()
		}
	}()
	// A failed write also fails the reader, which hangs up.
	for item := range sock.out {
		switch item := item.(type) {
		case []byte:
			_ = conn.Write(context.Background(), websocket.MessageText, item)
		case object:
			_ = wsjson.Write(context.Background(), conn, item)
		case websocket.StatusCode:
			if item != 0 {
				_ = conn.Close(item, "")
			}
			_ = conn.CloseNow()
			return
		}
	}
}
