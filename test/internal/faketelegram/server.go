// Package faketelegram is a loopback stand-in for the Telegram Bot API. It serves one bot, enforces the limits, errors
// and silent rewrites that Telegram documents or that its open-source server shows, and lets a test act as the people
// in the bot's chats.
//
//	telegram := faketelegram.New(t) // give telegram.URL and telegram.Token to the program under test
//	ana := telegram.User(42, "Ana")
//	card := ana.Chat.WaitFor("make deploy")
//	answer := ana.Press(card, "Allow once").Answer()
//
// Methods that wait fail the test when their deadline passes, so call them from the test's own goroutine.
package faketelegram

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// patience is how long a waiting method waits. It is generous because tests share loaded machines.
const patience = 60 * time.Second

var botCount atomic.Int64

// Server is the Bot API as one bot sees it.
type Server struct {
	// URL stands in for https://api.telegram.org.
	URL      string
	Token    string
	Username string
	BotID    int64

	t       testing.TB
	closing chan struct{}

	mu      sync.Mutex
	changed chan struct{} // closed and replaced whenever anything happens
	skew    time.Duration
	revoked bool
	chats   map[int64]*Chat
	calls   []Call
	faults  []*Fault
	holds   []*Hold
	sent    []time.Time // recent messages and edits, in all chats
	presses map[string]*Press
	menu    []string
	inbox
}

// Call is one request that the bot made.
type Call struct {
	// Method is spelled as the bot spelled it.
	Method string
	Params map[string]string
	// Code is 200 or the error's code, and Error its description.
	Code  int
	Error string
}

// New starts a server with a bot of its own. It stops when the test ends.
func New(t testing.TB) *Server {
	n := botCount.Add(1)
	s := &Server{
		Username: fmt.Sprintf("approvals%d_bot", n),
		BotID:    7_000_000_000 + n,
		t:        t,
		closing:  make(chan struct{}),
		changed:  make(chan struct{}),
		chats:    map[int64]*Chat{},
		presses:  map[string]*Press{},
	}
	s.Token = fmt.Sprintf("%d:AA%s", s.BotID, rand.Text())
	listener := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = listener.URL
	var webhook sync.WaitGroup
	webhook.Go(s.feedWebhook)
	t.Cleanup(func() {
		close(s.closing)
		listener.Close()
		webhook.Wait()
	})
	return s
}

// Env returns the settings that point approval-telegram at this bot.
func (s *Server) Env() []string {
	return []string{"APPROVALD_TELEGRAM_API_URL=" + s.URL, "APPROVALD_TELEGRAM_TOKEN=" + s.Token}
}

// Advance moves Telegram's clock forward, which ages presses and refills the rate limits.
func (s *Server) Advance(d time.Duration) {
	s.change(func() { s.skew += d })
}

// RevokeToken makes every later call, and a poll under way, fail with 401.
func (s *Server) RevokeToken() {
	s.change(func() { s.revoked = true })
}

// Calls returns the finished calls of a method, or of all methods if it is empty, oldest first.
func (s *Server) Calls(method string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	var calls []Call
	for _, call := range s.calls {
		if method == "" || strings.EqualFold(call.Method, method) {
			calls = append(calls, call)
		}
	}
	return calls
}

// Menu returns the commands that the bot registered with setMyCommands.
func (s *Server) Menu() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.menu
}

func (s *Server) now() time.Time { return time.Now().Add(s.skew) }

func (s *Server) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	s.notify()
}

func (s *Server) notify() {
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
			s.t.Fatalf("faketelegram: gave up waiting for %s\n%s", what, s.Transcript())
		}
	}
}

var methods = map[string]func(*Server, *request) (any, *apiError){
	"getme":                  (*Server).getMe,
	"setmycommands":          (*Server).setMyCommands,
	"sendmessage":            (*Server).sendMessage,
	"senddocument":           (*Server).sendDocument,
	"editmessagetext":        (*Server).editMessageText,
	"editmessagereplymarkup": (*Server).editMessageReplyMarkup,
	"answercallbackquery":    (*Server).answerCallbackQuery,
	"getupdates":             (*Server).getUpdates,
	"setwebhook":             (*Server).setWebhook,
	"deletewebhook":          (*Server).deleteWebhook,
	"getwebhookinfo":         (*Server).getWebhookInfo,
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	rest, isBot := strings.CutPrefix(r.URL.Path, "/bot")
	token, method, hasMethod := strings.Cut(rest, "/")
	if !isBot || !hasMethod {
		respond(w, nil, &apiError{code: http.StatusNotFound, description: "Not Found"})
		return
	}
	req, err := parseRequest(r, method)
	if err != nil {
		respond(w, nil, badRequest("%v", err))
		return
	}
	if !s.pause(req, Before) {
		return
	}

	s.mu.Lock()
	fault := s.takeFault(req)
	result, failure := s.dispatch(token, req, fault)
	call := Call{Method: method, Params: maps.Clone(req.params), Code: http.StatusOK}
	if failure != nil {
		call.Code, call.Error = failure.code, failure.description
	}
	s.calls = append(s.calls, call)
	s.notify()
	s.mu.Unlock()

	switch {
	case !s.pause(req, After):
	case fault.LoseReply:
		panic(http.ErrAbortHandler)
	case fault.ProxyPage:
		http.Error(w, "<html><body>Bad gateway for "+r.URL.Path+"</body></html>", http.StatusBadGateway)
	default:
		respond(w, result, failure)
	}
}

func (s *Server) dispatch(token string, req *request, fault Fault) (any, *apiError) {
	id, secret, _ := strings.Cut(token, ":")
	if _, err := strconv.ParseInt(id, 10, 64); err != nil || secret == "" {
		return nil, &apiError{code: http.StatusUnauthorized, description: "Unauthorized: invalid token specified"}
	}
	handle, known := methods[strings.ToLower(req.method)]
	switch {
	case token != s.Token || s.revoked:
		return nil, errUnauthorized
	case !known:
		return nil, &apiError{code: http.StatusNotFound, description: "Not Found: method not found"}
	case fault.RetryAfter > 0:
		return nil, floodWait(fault.RetryAfter)
	case fault.ProxyPage:
		return nil, &apiError{code: http.StatusBadGateway, description: "Bad Gateway"}
	case fault.Code != 0:
		return nil, &apiError{code: fault.Code, description: fault.Description}
	}
	return handle(s, req)
}

func (s *Server) getMe(*request) (any, *apiError) { return s.botUser(), nil }

func (s *Server) botUser() object {
	return object{"id": s.BotID, "is_bot": true, "first_name": "Approvals", "username": s.Username}
}

func (s *Server) setMyCommands(req *request) (any, *apiError) {
	var commands []struct{ Command, Description string }
	if json.Unmarshal([]byte(req.params["commands"]), &commands) != nil {
		return nil, badRequest("can't parse commands JSON object")
	}
	s.menu = nil
	for _, c := range commands {
		s.menu = append(s.menu, c.Command)
	}
	return true, nil
}
