package telegram

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
)

// stubAPI signs a bot in and keeps the texts that it sends.
type stubAPI struct {
	mu    sync.Mutex
	texts []string
}

// results holds, by method of the Bot API, what a test has it answer.
type results map[string]func(params url.Values) any

func connectToStub(t *testing.T, scripted results) (*account, *stubAPI) {
	stub := &stubAPI{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text := r.FormValue("text")
		var result any = true
		method := path.Base(r.URL.Path)
		switch method {
		case "getMe":
			result = map[string]any{"id": 9, "is_bot": true, "username": "a_bot"}
		case "sendMessage":
			stub.mu.Lock()
			stub.texts = append(stub.texts, text)
			stub.mu.Unlock()
			result = map[string]any{"message_id": 1, "date": 1, "chat": map[string]any{"id": 1}}
		}
		if script := scripted[method]; script != nil {
			result = script(r.Form)
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"ok": true, "result": result})
	}))
	t.Cleanup(server.Close)
	a, err := connect(t.Context(), settings{token: "9:token", apiURL: server.URL}, zap.NewNop())
	require.NoError(t, err)
	return a, stub
}

func (s *stubAPI) sent() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.texts)
}
