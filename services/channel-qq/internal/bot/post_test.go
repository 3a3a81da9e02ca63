package bot

import (
	"crypto/rand"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap/zaptest"
	"golang.org/x/time/rate"

	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/services/channel-qq/qq"
)

type poster struct {
	*stubAPI
	t   *testing.T
	bot *bot
}

func newPoster(t *testing.T) poster {
	api := &stubAPI{}
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	config := qq.Config{AppID: "1", Secret: "s3cret", APIURL: server.URL, TokenURL: server.URL + qq.TokenPath}
	b := newBot(config, true, channel.Chinese, zaptest.NewLogger(t))
	b.proactive.SetLimit(rate.Inf)
	return poster{api, t, b}
}

func (p poster) hear() qq.ReplyTarget {
	target := qq.ReplyTarget{ID: rand.Text()}
	p.bot.replies.add(qq.Chat{ID: "ANA"}, target)
	return target
}

func (p poster) post(text string, answers any) error {
	_, err := p.bot.Post(p.t.Context(), channel.Outgoing{
		Key: text, Chat: channel.Chat{ID: "ANA"}, Answers: answers,
		Card: channel.Card{Title: "title", Parts: []channel.Part{{Text: text, Style: channel.Prose}}},
	})
	return err
}

func (p poster) repliedTo() (ids []string) {
	for _, message := range p.messages() {
		ids = append(ids, message.ReplyTo)
	}
	return ids
}

func TestRepliesAreUsedUpBeforeProactiveMessages(t *testing.T) {
	p := newPoster(t)
	a, b := p.hear(), p.hear()
	require.NoError(t, p.post("an answer to the older message", a))
	for i := range 8 {
		require.NoError(t, p.post(fmt.Sprint(i), nil))
	}
	assert.Equal(t, []string{a.ID, b.ID, b.ID, b.ID, b.ID, a.ID, a.ID, a.ID, ""}, p.repliedTo())
	assert.Equal(t, 9, p.sendCalls(), "nothing is refused")
}

func TestAReplyThatComesTooLateIsSentProactively(t *testing.T) {
	p := newPoster(t)
	target := p.hear()
	p.inject(fault{Containing: "msg_id", Code: 40034005})
	require.NoError(t, p.post("late", target))
	require.NoError(t, p.post("later", target))
	assert.Equal(t, []string{"", ""}, p.repliedTo())
	assert.Equal(t, 3, p.sendCalls(), "the reply is tried once")
}

func TestAReplyWhoseAnswerWasLostIsSentOnce(t *testing.T) {
	for _, arrived := range []bool{true, false} {
		p := newPoster(t)
		p.hear()
		p.inject(fault{Times: 1, AfterEffect: arrived, Drop: true})
		err := p.post("outcome", nil)
		require.Error(t, err)
		assert.False(t, channel.IsPermanent(err))

		p.hear()
		require.NoError(t, p.post("another", nil))
		require.NoError(t, p.post("outcome", nil))
		assert.Equal(t, 1, strings.Count(fmt.Sprint(p.messages()), "outcome"))
		assert.Len(t, p.messages(), 2)
	}
}

func TestASequenceNumberThatAnEarlierWorkerUsedLosesNoMessage(t *testing.T) {
	p := newPoster(t)
	target := p.hear()
	_, err := p.bot.client.Send(t.Context(), qq.Chat{ID: "ANA"}, qq.Message{Text: "earlier", ReplyTo: target, Sequence: 1})
	require.NoError(t, err)
	require.NoError(t, p.post("outcome", target))
	assert.Equal(t, []string{target.ID, target.ID}, p.repliedTo())
}

func TestAnUnknownRefusalIsTriedWithoutTheReplyAndWithoutMarkdown(t *testing.T) {
	p := newPoster(t)
	target := p.hear()
	p.inject(fault{Containing: "msg_id", Code: 12345})
	require.NoError(t, p.post("first", target))

	p.inject(fault{Containing: "markdown", Code: 12345})
	require.NoError(t, p.post("second", target))
	assert.Equal(t, []string{"", target.ID}, p.repliedTo())
}

func TestRateLimitsAreWaitedOutWithGrowingPauses(t *testing.T) {
	p := newPoster(t)
	p.inject(fault{Code: 40034100, Times: 3})
	for _, want := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
		pause, limited := channel.RetryDelay(p.post("one too many", nil))
		require.True(t, limited)
		assert.Equal(t, want, pause)
	}
	assert.NoError(t, p.post("one too many", nil))
}

func TestOnlyRefusalsThatWouldRecurArePermanent(t *testing.T) {
	for code, permanent := range map[int]bool{
		40034105: true, 40054013: true, 40054004: true, 40034101: true, 40054003: true, 40054002: true,
		40034102: true, 11252: true, 40054010: true, 40034006: true, 40054007: true,
		11298: false, 50055: false, 50055001: false, 40054006: false, 40054016: false, 40034100: false, 12345: false,
	} {
		p := newPoster(t)
		p.inject(fault{Code: code})
		err := p.post("see example.com", nil)
		require.ErrorContains(t, err, fmt.Sprint(code))
		assert.Equal(t, permanent, channel.IsPermanent(err), "code %d", code)
		assert.LessOrEqual(t, p.sendCalls(), 2, "no form is sent twice")
	}
}

func TestAFailureThatIsNotAboutTheMessageNeverCostsItsButtons(t *testing.T) {
	for name, c := range map[string]struct {
		fault   fault
		limited bool
	}{
		"1100100":            {fault{Code: 1100100}, true},
		"100017":             {fault{Code: 100017}, true},
		"40023001":           {fault{Code: 40023001}, true},
		"a proxy's refusal":  {fault{Status: 403}, false},
		"a failed check":     {fault{Code: 11242}, false},
		"the token endpoint": {fault{OnToken: true, Code: 12345}, false},
	} {
		p := newPoster(t)
		c.fault.Times = 1
		p.inject(c.fault)
		err := p.post("card", nil)
		_, limited := channel.RetryDelay(err)
		assert.Equal(t, c.limited, limited, name)
		if err != nil {
			require.False(t, channel.IsPermanent(err), name)
			require.NoError(t, p.post("card", nil), name)
		}
		require.Len(t, p.messages(), 1, name)
		assert.NotEmpty(t, p.messages()[0].Markdown.Content, name)
	}
}

func TestAMessageThatQQAcceptsWithoutAnIDIsNotSentAgain(t *testing.T) {
	p := newPoster(t)
	p.inject(fault{AfterEffect: true, Status: 202, Code: 304023})
	require.NoError(t, p.post("card", nil))
	assert.Len(t, p.messages(), 1)
}
