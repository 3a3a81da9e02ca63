package slackbot

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/approvald/approvald/sdk/channel"
)

// method is a call that Slack limits, with the calls that it allows in a minute. Zero means no limit for a chat.
type method struct {
	name                     string
	perWorkspace, perChannel int
}

var (
	postMessage   = method{"chat.postMessage", 300, 60}
	updateMessage = method{"chat.update", 50, 0}
	postEphemeral = method{"chat.postEphemeral", 100, 0}
	// An upload is several calls, of which conversations.open has the lowest limit.
	uploadFile = method{"files", 50, 0}
)

// longestPause is spent inside a call. A longer one is handed back to approvald, which keeps the work meanwhile.
const longestPause = 6 * time.Second

var errPaced = errors.New("waiting for Slack's rate limit")

// pacer keeps calls within Slack's rate limits. It matters more than elsewhere: a 429 that one busy chat
// has earned stops that method in every chat. The zero value is ready.
type pacer struct {
	mu      sync.Mutex
	buckets map[bucket]*rate.Limiter
	// blocked holds the end of each method's Retry-After.
	blocked map[method]time.Time
}

type bucket struct {
	method method
	// chat is empty for the whole workspace.
	chat string
}

// do makes a call in its turn, and returns its error explained.
func (p *pacer) do(ctx context.Context, m method, chat string, call func() error) error {
	for wait := p.take(time.Now(), m, chat); wait > 0; wait = p.take(time.Now(), m, chat) {
		if deadline, ok := ctx.Deadline(); wait > longestPause || ok && time.Until(deadline) < wait+longestPause {
			return channel.RetryAfter(wait, errPaced)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return channel.RetryAfter(wait, errPaced)
		}
	}
	err := explain(call(), botToken)
	if wait, limited := channel.RetryDelay(err); limited {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.blocked[m] = time.Now().Add(wait)
	}
	return err
}

// take claims a turn, or says how long it is until one may be free.
func (p *pacer) take(now time.Time, m method, chat string) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.buckets == nil {
		p.buckets, p.blocked = map[bucket]*rate.Limiter{}, map[method]time.Time{}
	}
	// A full bucket is as good as a new one, so memory is held only for chats that were busy in the last seconds.
	maps.DeleteFunc(p.buckets, func(_ bucket, l *rate.Limiter) bool { return l.TokensAt(now) >= float64(l.Burst()) })
	limiters := []*rate.Limiter{p.limiter(bucket{m, ""}, m.perWorkspace)}
	if m.perChannel > 0 {
		limiters = append(limiters, p.limiter(bucket{m, chat}, m.perChannel))
	}
	wait := p.blocked[m].Sub(now)
	for _, l := range limiters {
		if missing := 1 - l.TokensAt(now); missing > 0 {
			wait = max(wait, time.Millisecond+time.Duration(missing/float64(l.Limit())*float64(time.Second)))
		}
	}
	if wait <= 0 {
		for _, l := range limiters {
			l.AllowN(now, 1)
		}
	}
	return wait
}

// limiter gives a fifth of a minute's calls at once and spreads the rest, so that no minute has more than its share.
func (p *pacer) limiter(key bucket, perMinute int) *rate.Limiter {
	if p.buckets[key] == nil {
		burst := perMinute / 5
		p.buckets[key] = rate.NewLimiter(rate.Limit(perMinute-burst-1)/60, burst)
	}
	return p.buckets[key]
}
