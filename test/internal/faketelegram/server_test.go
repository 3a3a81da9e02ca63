package faketelegram_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/faketelegram"
)

type reply struct {
	Result      json.RawMessage
	Description string
}

// call posts name and value pairs. A transport error shows up as the description.
func call(telegram *faketelegram.Server, method string, pairs ...string) (r reply) {
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	resp, err := http.PostForm(telegram.URL+"/bot"+telegram.Token+"/"+method, form)
	if err == nil {
		defer resp.Body.Close()
		err = json.NewDecoder(resp.Body).Decode(&r)
	}
	if err != nil {
		r.Description = err.Error()
	}
	return r
}

func TestRefusesWhatTelegramRefuses(t *testing.T) {
	button := func(fields string) string { return `{"inline_keyboard":[[{"text":"x",` + fields + `}]]}` }
	for want, pairs := range map[string][]string{
		"message is too long":           {"text", strings.Repeat("😀", 2049)},
		"text is too long":              {"text", strings.Repeat("&#0000060;", 4000), "parse_mode", "HTML"},
		"message text is empty":         {"text", " \n"},
		`Unsupported start tag "br"`:    {"text", "a<br>", "parse_mode", "HTML"},
		`start tag "pre"`:               {"text", "<pre>a", "parse_mode", "HTML"},
		"middle of a UTF-16 symbol":     {"text", "😀", "entities", `[{"type":"code","offset":0,"length":1}]`},
		"must be of type Array":         {"reply_markup", `{"inline_keyboard":null}`},
		"object expected":               {"reply_markup", "null"},
		"BUTTON_DATA_INVALID":           {"reply_markup", button(`"callback_data":"` + strings.Repeat("é", 33) + `"`)},
		"Wrong HTTP URL":                {"reply_markup", button(`"url":"http://localhost:8080/a"`)},
		"Only HTTPS links":              {"reply_markup", button(`"web_app":{"url":"http://a.example/"}`)},
		"BUTTON_TYPE_INVALID":           {"chat_id", "-1001234567890", "reply_markup", button(`"web_app":{"url":"https://a.example/"}`)},
		"message thread not found":      {"chat_id", "-1001234567890", "message_thread_id", "1"},
		"chat not found":                {"chat_id", "7"},
		"can't initiate conversation":   {"chat_id", "43"},
		"upgraded to a supergroup chat": {"chat_id", "-5"},
	} {
		t.Run(want, func(t *testing.T) {
			telegram := faketelegram.New(t)
			telegram.User(42, "Ana")
			telegram.Newcomer(43, "Ben")
			telegram.Group(-1001234567890, 7)
			telegram.Group(-5).Upgrade(-1009999999999)
			got := call(telegram, "sendMessage", append([]string{"chat_id", "42", "text", "hi"}, pairs...)...)
			assert.Contains(t, got.Description, want)
			assert.Empty(t, telegram.Messages())
		})
	}
}

func TestRewritesAndLinksTextSilently(t *testing.T) {
	telegram := faketelegram.New(t)
	ana := telegram.User(42, "Ana")
	call(telegram, "sendMessage", "chat_id", "42", "parse_mode", "HTML",
		"text", " 😀\r<pre>a\tb\u202e &lt; /quiet &nbsp;</pre> <b>/loud</b> evil.example \n")
	message := ana.Chat.WaitFor("loud")
	assert.Equal(t, "😀a b < /quiet &nbsp; /loud evil.example", message.Text)
	assert.Equal(t, []string{"a b < /quiet &nbsp;"}, message.Marked("pre"))
	assert.Equal(t, []string{"/loud", "evil.example"}, message.Marked("bot_command", "url"))
	assert.True(t, message.Preview)
}

func TestTheLibraryCanSendEditAndUpload(t *testing.T) {
	telegram := faketelegram.New(t)
	ana := telegram.User(42, "Ana")
	client, err := bot.New(telegram.Token, bot.WithServerURL(telegram.URL), bot.WithCheckInitTimeout(time.Minute))
	require.NoError(t, err)
	keyboard := models.InlineKeyboardMarkup{InlineKeyboard: [][]models.InlineKeyboardButton{{{Text: "Deny", CallbackData: "d"}}}}
	sent, err := client.SendMessage(t.Context(), &bot.SendMessageParams{ChatID: 42, Text: "card", ReplyMarkup: keyboard})
	require.NoError(t, err)
	card := ana.Chat.WaitFor("card")
	require.True(t, card.Live())

	edit := &bot.EditMessageTextParams{ChatID: 42, MessageID: sent.ID, Text: "card"}
	_, err = client.EditMessageText(t.Context(), edit)
	require.NoError(t, err)
	assert.False(t, card.Now().Live(), "an edit without a keyboard removes it")
	_, err = client.EditMessageText(t.Context(), edit)
	assert.ErrorContains(t, err, "message is not modified")

	file := &models.InputFileUpload{Filename: "a.txt", Data: strings.NewReader("all of it")}
	_, err = client.SendDocument(t.Context(), &bot.SendDocumentParams{ChatID: 42, Document: file, Caption: "file"})
	require.NoError(t, err)
	assert.Equal(t, &faketelegram.Document{Name: "a.txt", Content: "all of it"}, ana.Chat.WaitFor("file").Document)
}

func TestUpdatesRepeatUntilConfirmedAndOldPressesAreDropped(t *testing.T) {
	telegram := faketelegram.New(t)
	ana := telegram.User(42, "Ana")
	ana.SendIn(telegram.Group(-5), 0, "chatter that privacy mode hides")
	ana.SendIn(telegram.Group(-6), 0, "/id") // and so a bare command, where the bot has not posted
	press := ana.PressData(ana.Send("hello"), "x")
	count := func(pairs ...string) int {
		var updates []models.Update
		require.NoError(t, json.Unmarshal(call(telegram, "getUpdates", pairs...).Result, &updates))
		return len(updates)
	}
	assert.Equal(t, 2, count())
	assert.Equal(t, 2, count("offset", "5000"), "an offset far from the queue confirms nothing")
	telegram.Advance(151 * time.Second)
	assert.Equal(t, 1, count())
	assert.Equal(t, 0, count("offset", "902"))
	assert.Contains(t, call(telegram, "answerCallbackQuery", "callback_query_id", press.ID()).Description, "query is too old")
}

func TestOneConsumerAtATime(t *testing.T) {
	telegram := faketelegram.New(t)
	older := make(chan reply)
	go func() { older <- call(telegram, "getUpdates", "timeout", "50") }()
	telegram.WaitPolling()
	assert.Empty(t, call(telegram, "getUpdates").Description)
	assert.Contains(t, (<-older).Description, "terminated by other getUpdates")

	assert.Contains(t, call(telegram, "setWebhook", "url", "http://a.example/").Description, "HTTPS")
	assert.Empty(t, call(telegram, "setWebhook", "url", "https://a.example/").Description)
	assert.Contains(t, call(telegram, "getUpdates").Description, "webhook is active")
}

func TestAGroupTakesTwentyMessagesAMinute(t *testing.T) {
	telegram := faketelegram.New(t)
	group := telegram.Group(-5)
	var last reply
	for i := range 21 {
		last = call(telegram, "sendMessage", "chat_id", "-5", "text", fmt.Sprint(i))
		telegram.Advance(time.Second)
	}
	assert.Contains(t, last.Description, "Too Many Requests: retry after")
	assert.Len(t, group.Messages(), 20)
}

func TestALostReplyStillHasItsEffect(t *testing.T) {
	telegram := faketelegram.New(t)
	ana := telegram.User(42, "Ana")
	telegram.Inject(faketelegram.Fault{Method: "sendMessage", Times: 1, LoseReply: true})
	assert.NotEmpty(t, call(telegram, "sendMessage", "chat_id", "42", "text", "one").Description)
	assert.Empty(t, call(telegram, "sendMessage", "chat_id", "42", "text", "two").Description)
	assert.Len(t, ana.Chat.Messages(), 2)
}
