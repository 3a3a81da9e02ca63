package slackbot

import (
	"fmt"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/sdk/channel"
)

func TestNoMinuteHasMoreCallsThanSlackAllows(t *testing.T) {
	for name, test := range map[string]struct {
		method       method
		chats, limit int
	}{
		"edits, in all chats together": {updateMessage, 40, 50},
		"messages in one chat":         {postMessage, 1, 60},
		"messages in all chats":        {postMessage, 40, 300},
	} {
		var p pacer
		var calls []time.Time
		for now := time.Unix(0, 0); len(calls) < 3*test.limit; {
			if wait := p.take(now, test.method, fmt.Sprint(len(calls)%test.chats)); wait > 0 {
				now = now.Add(wait)
			} else {
				calls = append(calls, now)
			}
		}
		for i := range calls[test.limit:] {
			require.Greater(t, calls[i+test.limit].Sub(calls[i]), time.Minute, name)
		}
		assert.Less(t, calls[len(calls)-1].Sub(calls[0]), 4*time.Minute, "%s: most of the limit is used", name)
	}
}

func TestA429PausesItsMethodInEveryChatAndNoOtherMethod(t *testing.T) {
	var p pacer
	calls := 0
	call := func() error {
		calls++
		return &slack.RateLimitedError{RetryAfter: time.Hour}
	}
	for _, chat := range []string{"C1", "C2"} {
		wait, _ := channel.RetryDelay(p.do(t.Context(), updateMessage, chat, call))
		assert.Greater(t, wait, 50*time.Minute)
	}
	assert.Equal(t, 1, calls)
	assert.NoError(t, p.do(t.Context(), postMessage, "C1", func() error { return nil }))
}
