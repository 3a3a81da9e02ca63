package channel

import (
	"context"
	"math/rand/v2"
	"time"
)

const firstPause = 200 * time.Millisecond

// backoff is a pause that doubles each time, up to limit.
type backoff struct {
	limit, last time.Duration
}

// wait pauses, for longer if cause is a rate limit that asks for it. It is false if ctx ended first.
func (b *backoff) wait(ctx context.Context, cause error) bool {
	b.last = min(max(2*b.last, firstPause), b.limit)
	asked, _ := RetryDelay(cause)
	select {
	case <-time.After(max(asked, b.last-rand.N(b.last/4))):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

func (b *backoff) reset() { b.last = 0 }
