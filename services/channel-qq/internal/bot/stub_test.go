package bot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/approvald/approvald/services/channel-qq/qq"
)

// stubAPI issues tokens, keeps the messages that it is sent, refuses a repeated reply, and fails as a test says.
type stubAPI struct {
	mu    sync.Mutex
	sent  []sentMessage
	calls int
	fault *fault
}

type sentMessage struct {
	ReplyTo  string `json:"msg_id"`
	Sequence int    `json:"msg_seq"`
	Content  string
	Markdown struct{ Content string }
}

// fault fails the sends (or token requests) whose body holds Containing: Times of them, or all if that is 0.
type fault struct {
	OnToken             bool
	Containing          string
	Times, Status, Code int
	// AfterEffect keeps the message all the same. Drop closes the connection in place of an answer.
	AfterEffect, Drop bool
}

// inject replaces any earlier fault.
func (s *stubAPI) inject(f fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = &f
}

func (s *stubAPI) messages() []sentMessage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sent)
}

func (s *stubAPI) sendCalls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

func (s *stubAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	forToken := r.URL.Path == qq.TokenPath
	if !forToken {
		s.calls++
	}
	f := s.fault
	switch {
	case f != nil && f.OnToken == forToken && strings.Contains(string(body), f.Containing):
		f.Times--
		if f.Times == 0 {
			s.fault = nil
		}
		if f.AfterEffect {
			s.keep(body)
		}
		if f.Drop {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(cmp.Or(f.Status, http.StatusBadRequest))
		fmt.Fprintf(w, `{"code":%d}`, f.Code)
	case forToken:
		fmt.Fprint(w, `{"access_token":"t","expires_in":7200}`)
	case s.keep(body):
		fmt.Fprint(w, `{"id":"m"}`)
	default:
		fmt.Fprint(w, `{"code":40054005}`)
	}
}

// keep is false for a reply whose sequence number has been used.
func (s *stubAPI) keep(body []byte) bool {
	var m sentMessage
	_ = json.Unmarshal(body, &m)
	if m.ReplyTo != "" && slices.ContainsFunc(s.sent, func(old sentMessage) bool { return old.ReplyTo == m.ReplyTo && old.Sequence == m.Sequence }) {
		return false
	}
	s.sent = append(s.sent, m)
	return true
}
