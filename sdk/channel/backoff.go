package channel

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// newBackOff returns pauses that double from 200 ms up to about limit.
func newBackOff(limit time.Duration) backoff.BackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 200 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: limit}
}

// pause waits for the next of pauses, or for longer if cause is a rate limit that asks for it. It is false if ctx ended first.
func pause(ctx context.Context, pauses backoff.BackOff, cause error) bool {
	asked, _ := RetryDelay(cause)
	select {
	case <-time.After(max(asked, pauses.NextBackOff())):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
