package telegram

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/httptransport/transporttest"
	"github.com/approvald/approvald/sdk/channel"
)

func TestASilentlyDeadConnectionIsLeftWithinAMinute(t *testing.T) {
	transporttest.LeavesADeadConnection(t, newHTTPClient())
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
	a, telegram := connectToFake(t)
	ana := telegram.User(42, "Ana")
	inbox := stalling{heard: make(chan string, 2), release: make(chan struct{})}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- a.Listen(ctx, inbox) }()
	telegram.WaitPolling()
	assert.True(t, a.Connected())

	ana.Send("first")
	require.Equal(t, "first", <-inbox.heard)
	for range 20 { // time for a poll, if one were coming
		info, err := a.api.GetWebhookInfo(t.Context())
		require.NoError(t, err)
		require.Equal(t, 1, info.PendingUpdateCount, "a worker that started now would get it")
	}
	close(inbox.release)
	telegram.WaitConfirmed()

	telegram.RedrawUpdateIDs()
	ana.Send("under a lower id")
	assert.Equal(t, "under a lower id", <-inbox.heard)
	telegram.WaitConfirmed()
	stop()
	assert.ErrorIs(t, <-ended, context.Canceled)
	assert.Empty(t, inbox.heard)
	assert.False(t, a.Connected())
}
