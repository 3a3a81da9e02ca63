package fakeqq_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/fakeqq"
)

type reply struct {
	Token string `json:"access_token"`
	Code  int    `json:"err_code"`
}

func post(t *testing.T, url, token, body string) (r reply) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "QQBot "+token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	require.NoError(t, json.NewDecoder(response.Body).Decode(&r))
	return r
}

func token(t *testing.T, fake *fakeqq.Server) string {
	return post(t, fake.TokenURL, "", fmt.Sprintf(`{"appId":%q,"clientSecret":%q}`, fakeqq.AppID, fakeqq.Secret)).Token
}

func TestATokenIsReplacedOnlyInItsLastMinute(t *testing.T) {
	fake := fakeqq.Start(t)
	first := token(t, fake)
	fake.Advance(time.Hour)
	assert.Equal(t, first, token(t, fake))
	fake.Advance(time.Hour - time.Minute)
	assert.NotEqual(t, first, token(t, fake))

	send := func() int { return post(t, fake.URL+"/v2/users/A/messages", first, `{"content":"x"}`).Code }
	assert.Zero(t, send())
	fake.Advance(time.Minute)
	assert.Equal(t, 40011027, send())
}

func TestSendsThatBreakARuleGetItsCode(t *testing.T) {
	fake := fakeqq.Start(t)
	group := fakeqq.Group("G")
	said, press := fake.Say(group, "A", "hi").ID, fake.PressData(group, "A", "x").ID
	send := func(body string) int { return post(t, fake.URL+"/v2/groups/G/messages", token(t, fake), body).Code }
	button := func(label string) string {
		return `{"id":"` + label + `","render_data":{"label":"` + label + `"},"action":{"type":1,"data":"d","permission":{"type":2}}}`
	}
	keyboard := func(buttons string) string {
		return `{"msg_type":2,"markdown":{"content":"x"},"keyboard":{"content":{"rows":[{"buttons":[` + buttons + `]}]}}}`
	}
	replyTo := func(field, id string, sequence int) string {
		return fmt.Sprintf(`{"content":"x",%q:%q,"msg_seq":%d}`, field, id, sequence)
	}

	assert.Equal(t, 22006, send(`{"msg_type":2,"content":"x","markdown":{"content":"x"}}`))
	assert.Zero(t, send(keyboard(button("Allow once"))))
	assert.Equal(t, 305007, send(keyboard(button("Allow always"))))
	assert.Equal(t, 40034029, send(keyboard(strings.Repeat(button("a")+",", 5)+button("b"))))
	assert.Equal(t, 40054010, send(`{"content":"see example.com"}`))
	assert.Equal(t, 40054007, send(`{"content":"`+strings.Repeat("长", 4001)+`"}`))
	assert.Equal(t, 40034024, send(replyTo("msg_id", press, 1)))
	assert.Equal(t, 40034025, send(replyTo("event_id", said, 1)))
	for sequence := 1; sequence <= 5; sequence++ {
		assert.Zero(t, send(replyTo("msg_id", said, sequence)))
	}
	assert.Equal(t, 40054005, send(replyTo("msg_id", said, 1)))
	assert.Equal(t, 40034128, send(replyTo("msg_id", said, 6)))
	fake.Advance(6 * time.Minute)
	assert.Equal(t, 40034026, send(replyTo("event_id", press, 1)))
}

func TestRenderFindsLiveMarkup(t *testing.T) {
	seen := fakeqq.Render("**b** \\*c\\* ![i](x) <@A>\n\n```\n<qqbot-at-everyone />\n```", true)
	assert.Equal(t, []string{"p", "strong", "img", "pre", "code"}, seen.Elements)
	assert.Equal(t, []string{"<@A>", "<qqbot-at-everyone />"}, seen.Tags)
	assert.Contains(t, seen.Text, "b *c*")
}
