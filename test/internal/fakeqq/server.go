// Package fakeqq stands in, on loopback, for the QQ bot platform (API v2): its token endpoint, REST API
// and WebSocket gateway. It enforces the documented limits and answers with the documented errors, and
// lets a test act as the people in a chat and inject faults.
package fakeqq

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"
)

// The credentials of the one bot that the fake knows.
const (
	AppID  = "102000001"
	Secret = "fake-qq-secret-DG5g3B4j9X2K"
)

const patience = 60 * time.Second

// Policy is what QQ permits this bot. The zero value is a new bot with markdown and keyboards.
type Policy struct {
	NoMarkdown bool
	NoKeyboard bool
	// NoButtonEvents withholds the intent for INTERACTION_CREATE.
	NoButtonEvents bool
	// AddressNotAllowed turns on an IP allow-list that lacks the bot's address.
	AddressNotAllowed bool
	// Domains are the hosts registered in the console. A message that names any other is refused.
	Domains []string
	// BannedWords make moderation refuse a message.
	BannedWords []string
	// MaxLength is a message's limit in characters. QQ publishes none; zero means 4,000.
	MaxLength int
	// NoProactive lists the chats that accept only replies.
	NoProactive []Chat
	// Heartbeat is the interval that the gateway asks for; zero means QQ's 41.25 s.
	Heartbeat time.Duration
}

// Server is a running fake. Its methods that wait or fail the test belong on the test's goroutine.
type Server struct {
	// URL is the base of the REST API.
	URL string
	// TokenURL is the token endpoint.
	TokenURL string

	t       testing.TB
	closing chan struct{}

	mu       sync.Mutex
	changed  chan struct{}
	skew     time.Duration
	serial   int
	policy   Policy
	lookups  *rate.Limiter
	faults   []*Injected
	calls    map[Endpoint]int
	tokens   map[string]time.Time
	token    string
	sessions map[string]*session
	sockets  map[*socket]bool
	tickets  map[string]*ticket
	presses  map[string]*Press
	messages []Message
	refusals []Refusal
}

// Start runs a fake until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{
		t:        t,
		closing:  make(chan struct{}),
		changed:  make(chan struct{}),
		lookups:  rate.NewLimiter(rate.Every(30*time.Second), 2),
		calls:    map[Endpoint]int{},
		tokens:   map[string]time.Time{},
		sessions: map[string]*session{},
		sockets:  map[*socket]bool{},
		tickets:  map[string]*ticket{},
		presses:  map[string]*Press{},
	}
	mux := http.NewServeMux()
	mux.Handle("POST /app/getAppAccessToken", s.endpoint(Token, s.issueToken))
	mux.Handle("GET /users/@me", s.endpoint(Profile, s.profile))
	mux.Handle("GET /gateway", s.endpoint(Gateway, s.locateGateway))
	mux.Handle("POST /v2/users/{user}/messages", s.endpoint(Send, s.send))
	mux.Handle("POST /v2/groups/{group}/messages", s.endpoint(Send, s.send))
	mux.Handle("PUT /interactions/{id}", s.endpoint(Acknowledge, s.acknowledge))
	mux.HandleFunc("GET /websocket", s.serveSocket)
	server := httptest.NewServer(mux)
	s.URL, s.TokenURL = server.URL, server.URL+"/app/getAppAccessToken"
	t.Cleanup(func() {
		close(s.closing)
		s.Disconnect(0)
		server.Close()
	})
	return s
}

// Env returns the settings that point approval-qq at this fake.
func (s *Server) Env() []string {
	return []string{
		"APPROVALD_QQ_APP_ID=" + AppID,
		"APPROVALD_QQ_SECRET=" + Secret,
		"APPROVALD_QQ_API_URL=" + s.URL,
		"APPROVALD_QQ_TOKEN_URL=" + s.TokenURL,
	}
}

// SetPolicy replaces what the bot is permitted.
func (s *Server) SetPolicy(policy Policy) {
	defer s.change()()
	s.policy = policy
}

// Advance moves the clock that ages tokens, reply windows and rate limits.
func (s *Server) Advance(d time.Duration) {
	defer s.change()()
	s.skew += d
}

// Calls counts the requests to an endpoint, refused ones included.
func (s *Server) Calls(endpoint Endpoint) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[endpoint]
}

// Messages returns what the bot has sent to a chat, oldest first.
func (s *Server) Messages(chat Chat) []Message {
	return slices.DeleteFunc(s.AllMessages(), func(m Message) bool { return m.Chat != chat })
}

// AllMessages returns what the bot has sent to every chat, oldest first.
func (s *Server) AllMessages() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.messages)
}

// Refusals returns the sends that broke a rule or a limit. Injected faults are not among them.
func (s *Server) Refusals() []Refusal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

// WaitMessage returns the first message in a chat whose text holds every one of parts.
func (s *Server) WaitMessage(chat Chat, parts ...string) Message {
	s.t.Helper()
	return s.WaitMatch(fmt.Sprintf("%q in %v", parts, chat), func(m Message) bool {
		return m.Chat == chat && m.Contains(parts...)
	})
}

// WaitMatch returns the first message that matches. The function must not call the Server.
func (s *Server) WaitMatch(what string, matches func(Message) bool) (found Message) {
	s.t.Helper()
	s.wait("a message with "+what, func() bool {
		i := slices.IndexFunc(s.messages, matches)
		if i >= 0 {
			found = s.messages[i]
		}
		return i >= 0
	})
	return found
}

// change locks the state, and returns the function that wakes waiters and unlocks it.
func (s *Server) change() (done func()) {
	s.mu.Lock()
	return func() {
		close(s.changed)
		s.changed = make(chan struct{})
		s.mu.Unlock()
	}
}

// wait fails the test unless condition, which runs under the lock, comes true.
func (s *Server) wait(what string, condition func() bool) {
	s.t.Helper()
	deadline := time.After(patience)
	for {
		s.mu.Lock()
		met, changed := condition(), s.changed
		s.mu.Unlock()
		if met {
			return
		}
		select {
		case <-changed:
		case <-deadline:
			s.t.Fatalf("fakeqq: gave up waiting for %s\n%s", what, s.Transcript())
		}
	}
}

// Transcript describes everything sent and refused, for a failing test's output.
func (s *Server) Transcript() string {
	var out strings.Builder
	for _, m := range s.AllMessages() {
		fmt.Fprintf(&out, "--- to %v\n%s\n%v\n", m.Chat, m.Source, m.Buttons)
	}
	fmt.Fprintf(&out, "--- refused: %v", s.Refusals())
	return out.String()
}

func (s *Server) now() time.Time { return time.Now().Add(s.skew) }

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%06d", prefix, s.serial)
}

func (s *Server) timestamp() string {
	return s.now().In(time.FixedZone("CST", 8*60*60)).Format(time.RFC3339)
}

type object = map[string]any

type response struct {
	status int
	body   object
}

func ok(body object) response { return response{http.StatusOK, body} }

func failure(status, code int, message string) response {
	return response{status, object{"err_code": code, "message": message, "trace_id": "fake-trace"}}
}

func (r response) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Tps-trace-ID", "fake-trace")
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(r.body) // A caller that has gone away is the test's doing.
}
