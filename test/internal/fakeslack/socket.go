package fakeslack

import (
	"context"
	"crypto/rand"
	"encoding/json"
	mathrand "math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const (
	maxSockets   = 10
	pingInterval = 5 * time.Second
	maxAckBytes  = 20 << 10
)

type socket struct{ conn *websocket.Conn }

// ack is the app's acknowledgement of an envelope.
type ack struct {
	EnvelopeID string `json:"envelope_id"`
	Payload    struct {
		ResponseAction string            `json:"response_action"`
		Errors         map[string]string `json:"errors"`
	} `json:"payload"`
}

// Dials returns how many sockets the app has ever opened.
func (s *Server) Dials() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dials
}

// WaitForSocket waits until the app listens.
func (s *Server) WaitForSocket() {
	s.t.Helper()
	s.await("a socket", func() bool { return len(s.sockets) > 0 })
}

// Disconnect asks the app to leave its sockets, for a reason such as "refresh_requested", and sends them nothing more.
func (s *Server) Disconnect(reason string) {
	var leaving []*socket
	s.change(func() { leaving, s.sockets = s.sockets, nil })
	for _, socket := range leaving {
		_ = wsjson.Write(s.t.Context(), socket.conn, object{"type": "disconnect", "reason": reason})
	}
}

func (s *Server) openConnection(map[string]string) (object, error) {
	ticket := rand.Text()
	s.tickets[ticket] = true
	return object{"url": "ws" + strings.TrimPrefix(s.origin, "http") + "/link?ticket=" + ticket}, nil
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	var admitted bool
	var others int
	s.change(func() {
		ticket := r.URL.Query().Get("ticket")
		others = len(s.sockets)
		admitted = s.tickets[ticket] && others < maxSockets
		delete(s.tickets, ticket)
	})
	if !admitted {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{OriginPatterns: []string{"api.slack.com"}})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(maxAckBytes)
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	go s.ping(ctx, cancel, conn)
	if wsjson.Write(ctx, conn, object{"type": "hello", "num_connections": others + 1}) != nil {
		return
	}

	own := &socket{conn}
	s.change(func() { s.sockets, s.dials = append(s.sockets, own), s.dials+1 })
	defer s.change(func() { s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == own }) })
	for {
		var got ack
		if wsjson.Read(ctx, conn, &got) != nil {
			return
		}
		s.change(func() { s.acks[got.EnvelopeID] = &got })
	}
}

func (s *Server) ping(ctx context.Context, hangUp func(), conn *websocket.Conn) {
	defer hangUp()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.closing:
			return
		case <-time.After(pingInterval):
			go func() { _ = conn.Ping(ctx) }()
		}
	}
}

// deliver sends an envelope to any one socket, and fails the test unless it is acknowledged. Slack allows
// three seconds for that, which a loaded machine could not promise. If the socket closes first, it tries the next,
// as a person would. payload runs under the lock, once there is a socket.
func (s *Server) deliver(kind string, retryAttempt int, payload func() object) *ack {
	s.t.Helper()
	for {
		var to *socket
		var id string
		var frame []byte
		s.await("a socket", func() bool {
			if len(s.sockets) == 0 {
				return false
			}
			to, id = s.sockets[mathrand.N(len(s.sockets))], s.newID("envelope")
			frame, _ = json.Marshal(object{
				"type": kind, "envelope_id": id, "accepts_response_payload": kind != "events_api",
				"retry_attempt": retryAttempt, "payload": payload(),
			})
			return true
		})
		_ = to.conn.Write(s.t.Context(), websocket.MessageText, frame)
		var got *ack
		s.await("the acknowledgement of "+kind, func() bool {
			got = s.acks[id]
			return got != nil || !slices.Contains(s.sockets, to)
		})
		if got != nil {
			return got
		}
	}
}

// SendEvent delivers any event of the Events API. Slack repeats an event under the same id.
func (s *Server) SendEvent(id string, retryAttempt int, event map[string]any) {
	s.t.Helper()
	s.deliver("events_api", retryAttempt, func() object {
		return object{
			"type": "event_callback", "team_id": Team, "event_id": id, "event": event, "is_ext_shared_channel": event["user_team"] != nil,
		}
	})
}
