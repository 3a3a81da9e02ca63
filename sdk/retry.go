package sdk

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v7"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	// callTimeout ends a call to a service that is connected but silent.
	callTimeout = 15 * time.Second
	// lateReply is how long after giving up a reply is still awaited, such as the news that the deadline has passed.
	lateReply = 2 * time.Second
	// retryPause is short because gRPC paces the reconnects, and a call fails locally in between.
	retryPause = 100 * time.Millisecond
)

// retry repeats call until it ends clearly, ctx ends or giveUp has passed. It always calls once.
func retry[T any](ctx context.Context, giveUp time.Time, call func(context.Context) (T, error)) (T, error) {
	var explained error
	for {
		callCtx, cancel := context.WithTimeout(ctx, min(callTimeout, max(time.Until(giveUp), 0)+lateReply))
		result, err := call(callCtx)
		cancel()
		if errorInfo(err) != nil {
			explained = err
		} else if explained != nil && status.Code(err) == codes.DeadlineExceeded {
			// approvald's own words say more than a try that was cut short.
			err = explained
		}
		if !transient(err) || !time.Now().Before(giveUp) || !pause(ctx, retryPause) {
			return result, err
		}
	}
}

// newLimitBackOff has a wide jitter, to spread out the many callers that a restart sends back at the same moment.
func newLimitBackOff() backoff.BackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 2 * retryPause, Multiplier: 2, RandomizationFactor: 0.8, MaxInterval: time.Second}
}

// pause sleeps, and reports false if ctx ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
