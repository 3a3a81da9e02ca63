// Package fakepush is a Web Push service on loopback, together with the browsers that subscribe to it.
// It checks messages as RFC 8030 and RFC 8292 ask, and decrypts them as RFC 8291 says a browser does.
// Where Apple or Google ask for more, it holds a sender to that too.
package fakepush

import (
	"crypto/ecdh"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	maxBodyBytes  = 4096
	maxTTLSeconds = 28 * 24 * 60 * 60
)

var topicForm = regexp.MustCompile(`^[\w-]{0,32}$`)

// Server is the push service. A message that a real one would refuse fails the test.
type Server struct {
	// Host is HOST:PORT, for push.allowed_hosts.
	Host string

	t   testing.TB
	url string
	mux *http.ServeMux
}

// New starts a push service that stops with the test.
func New(t testing.TB) *Server {
	t.Helper()
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return &Server{Host: server.Listener.Addr().String(), t: t, url: server.URL, mux: mux}
}

// Message is a push as the browser gets it.
type Message struct {
	Text    string
	TTL     time.Duration
	Urgency string
}

// Subscription is one browser's mailbox.
type Subscription struct {
	Endpoint string
	P256DH   []byte
	Auth     []byte

	server    *Server
	serverKey []byte
	key       *ecdh.PrivateKey

	mu       sync.Mutex
	messages []Message
	requests int
	faults   []http.HandlerFunc
	// notBefore is the end of the last Retry-After.
	notBefore time.Time
}

// Subscribe makes a subscription that accepts only messages signed for serverKey.
func (s *Server) Subscribe(serverKey []byte) *Subscription {
	s.t.Helper()
	key, err := ecdh.P256().GenerateKey(rand.Reader)
	require.NoError(s.t, err)
	path := "/push/" + rand.Text()
	sub := &Subscription{
		Endpoint: s.url + path, P256DH: key.PublicKey().Bytes(), Auth: make([]byte, 16),
		server: s, serverKey: serverKey, key: key,
	}
	_, _ = rand.Read(sub.Auth)
	s.mux.HandleFunc(path, sub.serve)
	return sub
}

// Messages returns what has been accepted so far, oldest first.
func (s *Subscription) Messages() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.messages)
}

// Requests counts all requests to the endpoint, accepted or not.
func (s *Subscription) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// AnswerNext has handler answer one request in place of the service. Several calls queue up.
func (s *Subscription) AnswerNext(handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, handler)
}

// FailNext answers one request with an HTTP status.
func (s *Subscription) FailNext(status int) {
	s.AnswerNext(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
}

// RefuseNext answers one request with a status and a reason, in Apple's form.
func (s *Subscription) RefuseNext(status int, reason string) {
	s.AnswerNext(func(w http.ResponseWriter, _ *http.Request) { refuse(w, status, reason) })
}

// ThrottleNext answers one request with 429 and a Retry-After. Another request before that has passed fails the test.
func (s *Subscription) ThrottleNext(wait time.Duration) {
	s.AnswerNext(func(w http.ResponseWriter, _ *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.notBefore = time.Now().Add(wait)
		w.Header().Set("Retry-After", strconv.Itoa(int(wait.Seconds())))
		refuse(w, http.StatusTooManyRequests, "TooManyRequests")
	})
}

func refuse(w http.ResponseWriter, status int, reason string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"reason":%q}`, reason)
}

func (s *Subscription) serve(w http.ResponseWriter, r *http.Request) {
	if fault := s.nextFault(); fault != nil {
		fault(w, r)
		return
	}
	message, err := s.accept(r)
	if !assert.NoError(s.server.t, err, "a push service would refuse this message") {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.messages = append(s.messages, message)
	w.WriteHeader(http.StatusCreated)
}

func (s *Subscription) nextFault() (fault http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	if len(s.faults) > 0 {
		fault, s.faults = s.faults[0], s.faults[1:]
	}
	return fault
}

func (s *Subscription) accept(r *http.Request) (Message, error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBodyBytes+1))
	ttl, ttlErr := strconv.ParseUint(r.Header.Get("TTL"), 10, 31)
	s.mu.Lock()
	early := time.Now().Before(s.notBefore)
	s.mu.Unlock()
	switch {
	case err != nil:
		return Message{}, err
	case early:
		return Message{}, errors.New("Retry-After has not passed")
	case r.Method != http.MethodPost || r.Header.Get("Content-Encoding") != "aes128gcm":
		return Message{}, errors.New("not a POST in aes128gcm")
	case len(body) > maxBodyBytes:
		return Message{}, errors.New("the body is over 4096 bytes")
	case ttlErr != nil || ttl == 0 || ttl > maxTTLSeconds:
		return Message{}, errors.New("TTL is not from 1 second to 28 days")
	case !topicForm.MatchString(r.Header.Get("Topic")):
		return Message{}, errors.New("the topic is not up to 32 characters of base64url")
	}
	if err := verifyVAPID(r.Header.Get("Authorization"), s.serverKey, s.server.url); err != nil {
		return Message{}, err
	}
	text, err := decrypt(body, s.key, s.Auth)
	return Message{Text: string(text), TTL: time.Duration(ttl) * time.Second, Urgency: r.Header.Get("Urgency")}, err
}
