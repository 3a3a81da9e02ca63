package telegram

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-telegram/bot/models"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk/channel"
)

func TestACardIsSetOutInParagraphs(t *testing.T) {
	card := channel.Card{Title: "Approval needed", Approval: &approvaldv1.Approval{}, Parts: []channel.Part{
		{Label: "Command", Text: "make\n  deploy", Style: channel.Block},
		{Label: "Directory", Text: "/srv", Style: channel.Literal},
		{Label: "Expires", Text: "noon", Style: channel.Prose, Time: time.Unix(1790000000, 0)},
		{Text: "Reply to deny.", Style: channel.Prose},
	}}
	shown := render(card, look{})
	assert.Equal(t, "Approval needed\n\nCommand\nmake\n  deploy\n\nDirectory: /srv\nExpires: noon\n\nReply to deny.", shown.text)
	isTime := func(e models.MessageEntity) bool { return e.UnixTime == 1790000000 }
	assert.True(t, slices.ContainsFunc(shown.entities, isTime))
	assert.False(t, slices.ContainsFunc(render(card, look{plain: true}).entities, isTime))
}

func TestTelegramRewritesNothingThatIsSent(t *testing.T) {
	a, telegram := connectToStub(t, nil)
	var text strings.Builder
	for _, block := range [][2]rune{{0, 0x7F}, {0x300, 0x36F}, {0x2000, 0x206F}, {0x1F600, 0x1F60F}} {
		for r := block[0]; r <= block[1]; r++ {
			text.WriteString(string(r) + string(r))
		}
	}
	card := channel.Card{Parts: []channel.Part{{Text: text.String(), Style: channel.Block}}}
	_, err := a.Post(t.Context(), channel.Outgoing{Chat: channel.Chat{ID: "42"}, Card: card})
	require.NoError(t, err)
	assert.Equal(t, []string{reveal(text.String())}, telegram.sent())
	const rewritten = `[\x00-\x09\x0B-\x1F\x{2028}-\x{202E}\x{30A}\x{333}\x{33F}]|[\x{200E}\x{200F}]{2}`
	assert.NotRegexp(t, rewritten, telegram.sent()[0])
	assert.Equal(t, []models.MessageEntity{{Type: "pre", Length: units(telegram.sent()[0])}}, render(card, look{}).entities)
	assert.Equal(t, `a\u{30A} å \u{9}`, reveal("a\u030a å \t"))
	assert.Equal(t, "نه\u200f v2 "+`\u{200F}`+"\u200e", reveal("نه\u200f v2 \u200f\u200e"))
}

func TestALinkIsAButtonOnlyWhereTelegramAcceptsIt(t *testing.T) {
	for _, test := range []struct {
		action channel.Action
		url    string
		group  bool
		want   string
	}{
		{channel.ActionURL, "https://approve.example.com/a", false, "url"},
		{channel.ActionURL, "http://192.0.2.7:8080/a", true, "url"},
		{channel.ActionURL, "http://[2001:db8::1]/a", false, "url"},
		{channel.ActionURL, "http://localhost:8080/a.b", false, "text"},
		{channel.ActionURL, "https://nas/", false, "text"},
		{channel.ActionWebApp, "https://approve.example.com/a", false, "web_app"},
		{channel.ActionWebApp, "https://approve.example.com/a", true, "url"},
		{channel.ActionWebApp, "http://approve.example.com/a", false, "url"},
	} {
		shown := render(channel.Card{Buttons: []channel.Button{{Label: "Open", Action: test.action, URL: test.url}}}, look{group: test.group})
		want := map[string]rendering{
			"url":     {keyboard: [][]models.InlineKeyboardButton{{{Text: "Open", URL: test.url}}}},
			"web_app": {keyboard: [][]models.InlineKeyboardButton{{{Text: "Open", WebApp: &models.WebAppInfo{URL: test.url}}}}},
			"text":    {text: "Open: " + test.url},
		}[test.want]
		assert.Equal(t, want.keyboard, shown.keyboard, test)
		assert.Equal(t, want.text, shown.text, test)
	}
}

func TestAnAnswerIsCutInUTF16Units(t *testing.T) {
	assert.Equal(t, "😀😀", cutToUnits("😀😀", 4))
	assert.Equal(t, "😀…", cutToUnits("😀😀a", 4))
	assert.Equal(t, "abc…", cutToUnits("abcde", 4))
}

func TestAChatIDThatIsNoNumberNamesTheCure(t *testing.T) {
	for _, id := range []string{"@ana", "", "-100123/", "-100123/x", "-100123/-2", "0"} {
		_, err := parseAddress(id)
		assert.True(t, channel.IsPermanent(err), id)
		assert.ErrorContains(t, err, "send /id")
	}
}
