package telegram

import (
	"context"
	"encoding/json"
	"net/url"
	"testing"
	"time"

	"github.com/go-telegram/bot/models"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	a, telegram := connectToStub(t, nil)
	for _, fields := range []string{
		`"from":{"id":1087968824,"is_bot":true},"sender_chat":{"id":-5}`,
		`"forward_origin":{"type":"hidden_user","date":1,"sender_user_name":"Eve"}`,
		`"via_bot":{"id":9,"is_bot":true}`,
	} {
		assert.Empty(t, hear(t, a, `"text":"/approve x allow-once",`+fields), fields)
	}
	require.Len(t, telegram.sent(), 3)
	for _, reply := range telegram.sent() {
		assert.Contains(t, reply, "Nothing was done")
	}
}

func TestAPileOfForwardedMessagesGetsOneRefusalAndHoldsUpNobody(t *testing.T) {
	sending, release := make(chan struct{}, maxUpdatesInHand+1), make(chan struct{})
	a, telegram := connectToStub(t, results{"sendMessage": func(url.Values) any {
		sending <- struct{}{}
		select {
		case <-release:
		case <-t.Context().Done():
		}
		return models.Message{ID: 1}
	}})
	var forwarded models.Update
	require.NoError(t, json.Unmarshal([]byte(`{"message":{"date":1,"from":{"id":666},"chat":{"id":666},"text":"look",
		"forward_origin":{"type":"hidden_user","date":1,"sender_user_name":"Mallory"}}}`), &forwarded))
	updates := newDispatcher(a, nil)
	updates.dispatch(t.Context(), &forwarded)
	<-sending

	for range maxUpdatesInHand {
		updates.dispatch(t.Context(), &forwarded)
	}

	require.Eventually(t, func() bool { return len(updates.inHand) <= 1 }, time.Minute, time.Millisecond, "room for other people's updates")
	close(release)
	updates.running.Wait()
	assert.Len(t, telegram.sent(), 1)
}

func TestWhatAGroupMessageMeans(t *testing.T) {
	a, _ := connectToStub(t, nil)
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
	const ours = "https://approve.example.com/"
	for want, info := range map[string]models.WebhookInfo{
		"another program has changed": {URL: "https://other.example.com/"},
		"check that your proxy":       {URL: ours, PendingUpdateCount: 1, LastErrorDate: int(time.Now().Add(time.Hour).Unix())},
	} {
		a, _ := connectToStub(t, results{"getWebhookInfo": func(url.Values) any { return info }})
		a.settings.webhook = &webhookSettings{url: ours, listen: "127.0.0.1:0", secret: "secret"}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		assert.ErrorContains(t, a.serveWebhook(ctx, newDispatcher(a, nil), 10*time.Millisecond), want)
		cancel()
	}
}
