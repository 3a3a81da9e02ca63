// Package fakeslack is a loopback stand-in for Slack's Web API and Socket Mode. It serves one app in one workspace,
// enforces the limits and errors that Slack documents, and lets a test act as the people there.
//
//	slack := fakeslack.New(t) // give slack.Env() to approval-slack
//	ana := slack.User("U0ANA")
//	card := ana.DM.WaitForCard("make deploy")
//	ana.Press(card, "Allow once") // or ana.DenyWithNote(card, "not today")
//
// Methods that wait fail the test when their deadline passes, so call them from the test's own goroutine.
package fakeslack

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	// Team is the workspace's id.
	Team    = "T0HOME"
	botUser = "U0BOT"
	// patience is how long a waiting method waits. It is generous because tests share loaded machines.
	patience = 60 * time.Second
)

type object = map[string]any

// Server is Slack as one app sees it.
type Server struct {
	// URL stands in for https://slack.com/api.
	URL                string
	BotToken, AppToken string

	t       testing.TB
	origin  string
	closing chan struct{}

	mu      sync.Mutex
	changed chan struct{} // closed and replaced whenever anything happens
	skew    time.Duration
	serial  int
	revoked map[string]bool
	users   map[string]*User
	chats   map[string]*Chat
	calls   []Call
	faults  []*Fault
	stalls  map[*Chat]chan struct{}
	// recent holds the times of the last minute's calls, by rate limit.
	recent map[string][]time.Time
	// blocked holds, by method, the end of a Retry-After.
	blocked   map[string]time.Time
	files     map[string]*File
	triggers  map[string]*trigger
	responses map[string]*responseURL
	tickets   map[string]bool
	sockets   []*socket
	dials     int
	acks      map[string]*ack
}

// New starts a workspace with the app installed. It stops when the test ends.
func New(t testing.TB) *Server {
	s := &Server{
		BotToken: "xoxb-1-" + rand.Text(), AppToken: "xapp-1-" + rand.Text(),
		t: t, closing: make(chan struct{}), changed: make(chan struct{}),
		revoked: map[string]bool{}, users: map[string]*User{}, chats: map[string]*Chat{}, stalls: map[*Chat]chan struct{}{},
		recent: map[string][]time.Time{}, blocked: map[string]time.Time{}, files: map[string]*File{},
		triggers: map[string]*trigger{}, responses: map[string]*responseURL{}, tickets: map[string]bool{}, acks: map[string]*ack{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/{method}", s.serveAPI)
	mux.HandleFunc("POST /upload/{file}", s.serveUpload)
	mux.HandleFunc("POST /respond/{secret}", s.serveResponse)
	mux.HandleFunc("GET /link", s.serveSocket)
	listener := httptest.NewServer(mux)
	s.origin, s.URL = listener.URL, listener.URL+"/api"
	t.Cleanup(func() {
		close(s.closing)
		listener.Close()
	})
	return s
}

// Env returns the settings that point approval-slack at this app.
func (s *Server) Env() []string {
	return []string{"APPROVALD_SLACK_API_URL=" + s.URL, "APPROVALD_SLACK_BOT_TOKEN=" + s.BotToken, "APPROVALD_SLACK_APP_TOKEN=" + s.AppToken}
}

// Advance moves Slack's clock forward, which ages triggers and response URLs and refills the rate limits.
func (s *Server) Advance(d time.Duration) { s.change(func() { s.skew += d }) }

// Revoke makes every later call with a token fail.
func (s *Server) Revoke(token string) { s.change(func() { s.revoked[token] = true }) }

// Transcript describes every chat and every failed call, for a test that has gone wrong.
func (s *Server) Transcript() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var out strings.Builder
	for id, chat := range s.chats {
		for _, m := range chat.messages {
			fmt.Fprintf(&out, "%s %s: %.600q %v\n", id, m.TS, m.Text, m.Labels())
		}
	}
	for id, user := range s.users {
		for _, text := range user.told {
			fmt.Fprintf(&out, "only for %s: %q\n", id, text)
		}
	}
	for _, call := range s.calls {
		if call.Error != "" {
			fmt.Fprintf(&out, "%s failed: %s\n", call.Method, call.Error)
		}
	}
	return out.String()
}

func (s *Server) now() time.Time { return time.Now().Add(s.skew) }

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%06d", prefix, s.serial)
}

// newTS returns a message's id, which is also its time.
func (s *Server) newTS() string {
	now := s.now()
	return fmt.Sprintf("%d.%06d", now.Unix(), now.Nanosecond()/1000)
}

func (s *Server) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	close(s.changed)
	s.changed = make(chan struct{})
}

// await blocks until done, which runs under the lock, is true.
func (s *Server) await(what string, done func() bool) {
	s.t.Helper()
	deadline := time.After(patience)
	for {
		s.mu.Lock()
		finished, changed := done(), s.changed
		s.mu.Unlock()
		if finished {
			return
		}
		select {
		case <-changed:
		case <-deadline:
			s.t.Fatalf("fakeslack: gave up waiting for %s\n%s", what, s.Transcript())
		}
	}
}
