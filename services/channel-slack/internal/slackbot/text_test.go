package slackbot

import (
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/sdk/channel"
)

func TestAMessageIsReadAsItWasTyped(t *testing.T) {
	for sent, typed := range map[string]string{
		"a &amp;&amp; b &lt;c&gt; &amp;lt;":         "a && b <c> &lt;",
		"edit <http://main.py|main.py>":             "edit main.py",
		"<mailto:a@b.example|a@b.example>":          "a@b.example",
		"<https://b.example/?a&amp;b|the runbook>":  "the runbook (https://b.example/?a&b)",
		"ask <@U1> in <#C1|ops>, <!here>":           "ask @U1 in #ops, @here",
		"<!subteam^S1|@sre> &lt;!channel&gt; :bug:": "@sre <!channel> :bug:",
	} {
		assert.Equal(t, typed, asTyped(sent))
	}
}

func TestWhatSlackMightHideOrDecodeStaysVisible(t *testing.T) {
	content := look{}.render(channel.Card{Parts: []channel.Part{{Text: "a\u200f\r\tb&lt;c", Style: channel.Block}}})
	encoded, err := json.Marshal(content.blocks)
	require.NoError(t, err)
	assert.JSONEq(t, `[{"type":"rich_text","elements":[{"type":"rich_text_preformatted","border":0,"elements":[
		{"type":"text","text":"a\\u{200F}\\u{D}\tb&"},{"type":"text","text":"lt;c"}]}]}]`, string(encoded))
}

func TestANameIsNoChat(t *testing.T) {
	for _, chat := range []channel.Chat{{ID: "ana"}, {ID: "@ana"}, {ID: "C0OPS"}, {ID: "#ops", Shared: true}, {ID: "U0ANA", Shared: true}} {
		assert.True(t, channel.IsPermanent(checkChat(chat)), chat.ID)
	}
}

func TestAnErrorHoldsNoResponseURL(t *testing.T) {
	err := withoutURL(&url.Error{Op: "Post", URL: "https://hooks.slack.example/actions/secret", Err: errors.New("EOF")})
	assert.EqualError(t, err, "call hooks.slack.example: EOF")
}

func TestTheManualGivesTheManifest(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/slack.md")
	require.NoError(t, err)
	assert.Contains(t, string(manual), manifest)
}
