package sdk

import (
	"context"
	"time"
)

const (
	// callTimeout ends a call to a service that is connected but silent.
	callTimeout = 15 * time.Second
	// retryPause is short because gRPC paces the reconnects, and a call fails locally in between.
	retryPause = 100 * time.Millisecond
)

// retry repeats call until it ends clearly, ctx ends or giveUp has passed. It always calls once.
func retry[T any](ctx context.Context, giveUp time.Time, call func(context.Context) (T, error)) (T, error) {
	for {
		callCtx, cancel := context.WithTimeout(ctx, callTimeout)
		result, err := call(callCtx)
		cancel()
		if !transient(err) || !time.Now().Before(giveUp) || !pause(ctx, retryPause) {
			return result, err
		}
	}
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
