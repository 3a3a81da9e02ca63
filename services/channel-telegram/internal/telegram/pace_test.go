package telegram

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-telegram/bot"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/sdk/channel"
)

func succeed() error { return nil }

func TestCallsStayWithinEachOfTelegramsLimits(t *testing.T) {
	for name, test := range map[string]struct {
		chat    func(call int) int64
		allowed limit
	}{
		"private chat": {func(int) int64 { return 42 }, limit{10, 10 * time.Second}},
		"group":        {func(int) int64 { return -5 }, limit{20, time.Minute}},
		"all chats":    {func(call int) int64 { return int64(call + 1) }, limit{30, time.Second}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var pace pacer
				var calls []time.Time
				for len(calls) < 100 {
					err := pace.do(t.Context(), test.chat(len(calls)), func() error {
						calls = append(calls, time.Now())
						return nil
					})
					wait, _ := channel.RetryDelay(err)
					time.Sleep(wait)
				}
				for i, at := range calls[test.allowed.count:] {
					require.GreaterOrEqual(t, at.Sub(calls[i]), test.allowed.span)
				}
				fullSpeed := test.allowed.span * 100 / time.Duration(test.allowed.count)
				assert.Less(t, time.Since(calls[0]), fullSpeed, "it is no slower than it has to be")
			})
		})
	}
}

func TestAFloodWaitSilencesThatChatAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pace pacer
		require.Error(t, pace.do(t.Context(), 42, func() error { return &bot.TooManyRequestsError{RetryAfter: 300} }))
		time.Sleep(100 * time.Second)
		assert.NoError(t, pace.do(t.Context(), 43, succeed))
		wait, _ := channel.RetryDelay(pace.do(t.Context(), 42, succeed))
		assert.Equal(t, 200*time.Second, wait)

		time.Sleep(wait)
		assert.NoError(t, pace.do(t.Context(), 42, succeed))
		assert.Len(t, pace.chats, 1, "idle chats are forgotten")
	})
}
