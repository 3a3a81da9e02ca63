package telegram

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/faketelegram"
	"github.com/approvald/approvald/internal/teststack"
	"github.com/approvald/approvald/sdk/channel"
)

// recorder is an inbox that keeps the messages of one sender.
type recorder struct {
	channel.Inbox
	messages []channel.Message
}

func (r *recorder) Message(_ context.Context, message channel.Message) {
	r.messages = append(r.messages, message)
}

// hear dispatches a message from user 42 in group -5, with these fields added, and returns what reached the inbox.
func hear(t *testing.T, a *account, fields string) []channel.Message {
	var update models.Update
	require.NoError(t, json.Unmarshal([]byte(`{"message":{"date":1,"from":{"id":42},"chat":{"id":-5},`+fields+`}}`), &update))
	inbox := &recorder{}
	updates := newDispatcher(a, inbox)
	updates.dispatch(t.Context(), &update)
	updates.running.Wait()
	return inbox.messages
}

func TestOnlyAPersonsOwnWordsCount(t *testing.T) {
	a, telegram := connectToFake(t)
	group := telegram.Group(-5)
	for _, fields := range []string{
		`"from":{"id":1087968824,"is_bot":true},"sender_chat":{"id":-5}`,
		`"forward_origin":{"type":"hidden_user","date":1,"sender_user_name":"Eve"}`,
		`"via_bot":{"id":9,"is_bot":true}`,
	} {
		assert.Empty(t, hear(t, a, `"text":"/approve x allow-once",`+fields), fields)
	}
	require.Len(t, group.Messages(), 3)
	for _, reply := range group.Messages() {
		assert.Contains(t, reply.Text, "Nothing was done")
	}
}

func TestAPileOfForwardedMessagesGetsOneRefusalAndHoldsUpNobody(t *testing.T) {
	a, telegram := connectToFake(t)
	eve := telegram.User(666, "Eve")
	var forwarded models.Update
	require.NoError(t, json.Unmarshal([]byte(`{"message":{"date":1,"from":{"id":666},"chat":{"id":666},"text":"look",
		"forward_origin":{"type":"hidden_user","date":1,"sender_user_name":"Mallory"}}}`), &forwarded))
	updates := newDispatcher(a, nil)
	slow := telegram.Hold(faketelegram.After, "sendMessage", eve.ID)
	updates.dispatch(t.Context(), &forwarded)
	slow.Wait()

	for range maxUpdatesInHand {
		updates.dispatch(t.Context(), &forwarded)
	}

	teststack.Await(t, "room for other people's updates", func() bool { return len(updates.inHand) <= 1 })
	slow.Release()
	updates.running.Wait()
	assert.Equal(t, 1, len(eve.Chat.Messages()))
}

func TestWhatAGroupMessageMeans(t *testing.T) {
	a, _ := connectToFake(t)
	a.id, a.username = 9, "a_bot"
	const toBot = `"reply_to_message":{"message_id":3,"from":{"id":9}}`
	for _, ignored := range []string{
		`"text":"chatter"`,
		`"text":"no","reply_to_message":{"message_id":3,"from":{"id":43}}`,
		`"text":"in a topic that the bot opened","reply_to_message":{"message_id":3,"from":{"id":9},"forum_topic_created":{}}`,
		`"text":"/id@a_bot_too"`,
		`"sticker":{},` + toBot,
	} {
		assert.Empty(t, hear(t, a, ignored), ignored)
	}
	for fields, text := range map[string]string{
		`"text":"/approve@A_Bot x deny ask @a_bot\nlater"`:    "/approve x deny ask @a_bot\nlater",
		`"text":"/srv/db@main is live",` + toBot:              "/srv/db@main is live",
		`"text":"@a_bot yes",` + toBot:                        "yes",
		`"caption":"wrong table",` + toBot:                    "wrong table",
		`"text":"not a topic","message_thread_id":3,` + toBot: "not a topic",
	} {
		heard := hear(t, a, fields)
		require.Len(t, heard, 1, fields)
		assert.Equal(t, text, heard[0].Text)
		assert.Equal(t, channel.Chat{ID: "-5", Shared: true}, heard[0].Chat)
	}
}

func TestAWebhookThatGetsNothingIsReported(t *testing.T) {
	for want, spoil := range map[string]func(*account, *faketelegram.Server){
		"another program has changed": func(a *account, _ *faketelegram.Server) {
			_, err := a.api.SetWebhook(t.Context(), &bot.SetWebhookParams{URL: "https://other.example.com/"})
			require.NoError(t, err)
		},
		"check that your proxy": func(_ *account, telegram *faketelegram.Server) {
			telegram.ProxyWebhook(teststack.FreeAddr(t))
			telegram.User(42, "Ana").Send("/id")
		},
	} {
		a, telegram := connectToFake(t)
		a.settings.webhook = &webhookSettings{url: "https://approve.example.com/", listen: "127.0.0.1:0", secret: "secret"}
		ctx, cancel := context.WithTimeout(t.Context(), teststack.Patience)
		ended := make(chan error)
		go func() { ended <- a.serveWebhook(ctx, newDispatcher(a, nil), 10*time.Millisecond) }()
		telegram.WaitWebhook()
		spoil(a, telegram)
		assert.ErrorContains(t, <-ended, want)
		cancel()
	}
}
