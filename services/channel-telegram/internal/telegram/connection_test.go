package telegram

import (
	"context"
	"net/http"
	"net/url"
	"testing"

	"github.com/go-telegram/bot/models"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/httptransport"
	"github.com/approvald/approvald/sdk/channel"
)

func TestTheClientPingsItsConnection(t *testing.T) {
	assert.Equal(t, httptransport.New().HTTP2, newHTTPClient().Transport.(*http.Transport).HTTP2)
}

// stalling is an inbox that is done with a message only when told so.
type stalling struct {
	channel.Inbox
	heard   chan string
	release chan struct{}
}

func (s stalling) Message(_ context.Context, message channel.Message) {
	s.heard <- message.Text
	<-s.release
}

func TestAnUpdateIsConfirmedOnlyOnceItIsHandled(t *testing.T) {
	// A poll confirms every update before its offset.
	offsets, arriving := make(chan string, 10), make(chan models.Update)
	a, _ := connectToStub(t, results{"getUpdates": func(params url.Values) any {
		if params.Get("timeout") == "0" {
			return nil
		}
		offsets <- params.Get("offset")
		select {
		case update := <-arriving:
			return []models.Update{update}
		case <-t.Context().Done():
			return nil
		}
	}})
	send := func(id int64, text string) {
		arriving <- models.Update{ID: id, Message: &models.Message{From: &models.User{ID: 42}, Chat: models.Chat{ID: 42}, Text: text}}
	}
	inbox := stalling{heard: make(chan string, 2), release: make(chan struct{})}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- a.Listen(ctx, inbox) }()
	require.Equal(t, "0", <-offsets)
	assert.True(t, a.Connected())

	send(500, "first")
	require.Equal(t, "first", <-inbox.heard)
	for range 20 { // time for a poll, if one were coming
		_, err := a.api.GetMe(t.Context())
		require.NoError(t, err)
		require.Empty(t, offsets, "a worker that started now would get it")
	}
	close(inbox.release)
	assert.Equal(t, "501", <-offsets)

	send(7, "under a lower id")
	assert.Equal(t, "under a lower id", <-inbox.heard)
	assert.Equal(t, "8", <-offsets)
	stop()
	assert.ErrorIs(t, <-ended, context.Canceled)
	assert.Empty(t, inbox.heard)
	assert.False(t, a.Connected())
}
