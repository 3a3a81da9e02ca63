package main

import (
	"bytes"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/sdk/channel/channeltest"
)

const secret = "a-test-secret"

// TestMain lets the test binary stand in for the worker program.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_WORKER") != "" {
		main()
	}
	m.Run()
}

func TestContract(t *testing.T) {
	channeltest.Run(t, channeltest.Subject{
		Name: "webhook", New: newChatSystem, People: [3]string{"u100", "u200", "u300"}, SharedChat: "ops", Edits: true, Replies: true, GrantChoices: true,
	})
}

// chatSystem is the other end of the webhook.
type chatSystem struct {
	t           *testing.T
	url, events string

	mu       sync.Mutex
	messages []message
	alerts   map[string][]string
	stalls   map[string]chan struct{}
}

func newChatSystem(t *testing.T) channeltest.Platform {
	c := &chatSystem{t: t, alerts: map[string][]string{}, stalls: map[string]chan struct{}{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /messages", c.store)
	mux.HandleFunc("PUT /messages/{id}", c.store)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer free.Close()
	c.url, c.events = server.URL+"/messages", free.Addr().String()
	return c
}

func (c *chatSystem) store(out http.ResponseWriter, req *http.Request) {
	var m message
	if req.Header.Get("Authorization") != "Bearer "+secret || json.NewDecoder(req.Body).Decode(&m) != nil ||
		utf8.RuneCountInString(m.Text) > maxText || slices.ContainsFunc(m.Buttons, func(b button) bool { return len(b.Data) > 64 }) {
		http.Error(out, "refused", http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	id, err := strconv.Atoi(req.PathValue("id"))
	if err != nil {
		id, c.messages = len(c.messages), append(c.messages, m)
	}
	c.messages[id] = m
	stall := c.stalls[m.Chat]
	delete(c.stalls, m.Chat)
	c.mu.Unlock()
	if stall != nil {
		<-stall
	}
	_ = json.NewEncoder(out).Encode(map[string]string{"id": strconv.Itoa(id)})
}

func (c *chatSystem) Worker() *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = []string{"RUN_AS_WORKER=1", "WEBHOOK_URL=" + c.url, "WEBHOOK_SECRET=" + secret, "WEBHOOK_LISTEN=" + c.events}
	return cmd
}

func (c *chatSystem) Messages(chat channel.Chat) (shown []channeltest.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, m := range c.messages {
		seen := channeltest.Message{ID: strconv.Itoa(id), Text: m.Text}
		for _, b := range m.Buttons {
			if b.Data != "" {
				seen.Buttons = append(seen.Buttons, b.Data)
			}
		}
		if m.Chat == chat.ID {
			shown = append(shown, seen)
		}
	}
	return shown
}

func (c *chatSystem) Press(sender string, chat channel.Chat, on channeltest.Message, data string) {
	alert := c.send(event{Chat: chat.ID, Sender: sender, Data: data, Message: on.ID})
	c.alerts[sender] = append(c.alerts[sender], alert)
}

func (c *chatSystem) Say(sender string, chat channel.Chat, text string, quoting *channeltest.Message) {
	e := event{Chat: chat.ID, Sender: sender, Text: text}
	if quoting != nil {
		e.Message = quoting.ID
	}
	c.send(e)
}

func (c *chatSystem) Alerts(sender string) []string { return c.alerts[sender] }

func (c *chatSystem) Stall(chat channel.Chat) func() {
	c.mu.Lock()
	defer c.mu.Unlock()
	stall := make(chan struct{})
	c.stalls[chat.ID] = stall
	return sync.OnceFunc(func() { close(stall) })
}

// send tries until a worker listens, and returns the text that it answered with.
func (c *chatSystem) send(e event) string {
	body, _ := json.Marshal(e)
	var answer struct{ Text string }
	require.Eventually(c.t, func() bool {
		req, _ := http.NewRequest(http.MethodPost, "http://"+c.events+"/events", bytes.NewReader(body))
		req.Header.Set("Authorization", "Bearer "+secret)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return false
		}
		defer resp.Body.Close()
		_ = json.NewDecoder(resp.Body).Decode(&answer) // only a press has an answer
		return resp.StatusCode == http.StatusOK
	}, time.Minute, 10*time.Millisecond)
	return answer.Text
}
