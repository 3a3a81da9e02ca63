package telegram

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/approvald/approvald/sdk/channel"
)

// limit is so many messages or edits in any span.
type limit struct {
	count int
	span  time.Duration
}

// Telegram allows about one a second in a chat, with short bursts, 20 a minute in a group and 30 a second in all.
var (
	chatPace    = limit{5, 5 * time.Second}
	groupPace   = limit{20, 62 * time.Second}
	overallPace = limit{25, time.Second}
)

// longestPause is spent inside a call. A longer one is handed back to approvald, which keeps the work meanwhile.
const longestPause = 6 * time.Second

var errPaced = errors.New("waiting for Telegram's rate limit in this chat")

// pacer keeps calls within Telegram's rate limits. A forum's topics share one limit. The zero value is ready.
type pacer struct {
	mu      sync.Mutex
	overall history
	chats   map[int64]*history
	swept   time.Time
}

// history holds the times of the latest calls, oldest first.
type history struct {
	calls     []time.Time
	notBefore time.Time
}

func (h *history) wait(now time.Time, limits ...limit) time.Duration {
	wait := h.notBefore.Sub(now)
	for _, l := range limits {
		if len(h.calls) >= l.count {
			wait = max(wait, h.calls[len(h.calls)-l.count].Add(l.span).Sub(now))
		}
	}
	return wait
}

func (h *history) record(now time.Time) {
	h.calls = append(h.calls[max(0, len(h.calls)-overallPace.count):], now)
}

// do makes a call in a chat's turn, and keeps the chat quiet for as long as a 429 asks.
func (p *pacer) do(ctx context.Context, chat int64, call func() error) error {
	for wait := p.take(chat); wait > 0; wait = p.take(chat) {
		if wait > longestPause {
			return channel.RetryAfter(wait, errPaced)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return channel.RetryAfter(wait, errPaced)
		}
	}
	err := explain(call())
	if wait, flooded := channel.RetryDelay(err); flooded {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.historyOf(chat).notBefore = time.Now().Add(wait)
	}
	return err
}

// take claims a turn, or says how long it is until one may be free.
func (p *pacer) take(chat int64) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	p.forgetIdle(now)
	own := p.historyOf(chat)
	wait := max(p.overall.wait(now, overallPace), own.wait(now, chatPace))
	if chat < 0 {
		wait = max(wait, own.wait(now, groupPace))
	}
	if wait <= 0 {
		own.record(now)
		p.overall.record(now)
	}
	return wait
}

func (p *pacer) historyOf(chat int64) *history {
	if p.chats == nil {
		p.chats = map[int64]*history{}
	}
	if p.chats[chat] == nil {
		p.chats[chat] = &history{}
	}
	return p.chats[chat]
}

// forgetIdle bounds memory, since anyone can start a chat with a bot.
func (p *pacer) forgetIdle(now time.Time) {
	if now.Sub(p.swept) > groupPace.span {
		p.swept = now
		maps.DeleteFunc(p.chats, func(_ int64, h *history) bool { return h.wait(now, limit{1, groupPace.span}) <= 0 })
	}
}
