package slackbot

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
)

// listenTo runs Listen against a Slack whose sockets send one frame and then nothing, not even a ping.
func listenTo(t *testing.T, frame string, pingTimeout time.Duration) (dials int32, err error) {
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/link" {
			fmt.Fprintf(w, `{"ok":true,"url":"ws://%s/link"}`, r.Host)
			return
		}
		count.Add(1)
		if conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}); err == nil {
			_ = conn.Write(r.Context(), websocket.MessageText, []byte(frame))
			_, _, _ = conn.Read(r.Context())
			_ = conn.CloseNow()
		}
	}))
	defer server.Close()
	a := newApp(settings{apiURL: server.URL}, zap.NewNop())
	a.pingTimeout = pingTimeout
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err = a.Listen(ctx, nil)
	assert.False(t, a.Connected())
	return count.Load(), err
}

func TestASilentSocketIsReplaced(t *testing.T) {
	dials, err := listenTo(t, `{"type":"hello"}`, 10*time.Millisecond)
	require.ErrorIs(t, err, errFlapping)
	assert.Greater(t, dials, int32(1))
}

func TestSocketModeBeingOffIsReportedAndNotRedialledForEver(t *testing.T) {
	_, err := listenTo(t, `{"type":"disconnect","reason":"link_disabled"}`, time.Hour)
	assert.ErrorContains(t, err, "check that Socket Mode is on")
}
