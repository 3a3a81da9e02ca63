// Package signals gives every long-running program the same answer to signals.
package signals

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// StopTimeout is how long a service may take to stop. An orderly stop takes well under it.
const StopTimeout = 20 * time.Second

// Watch returns a context that SIGINT or SIGTERM ends, and a channel for SIGHUP. They are apart so that no burst of
// reloads can crowd out a stop. From then on, a log whose reader has gone no longer ends the process.
func Watch(parent context.Context) (stopping context.Context, hangups <-chan os.Signal, release func()) {
	// Unlike signal.Ignore, this is not passed on to children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	reloads := make(chan os.Signal, 1)
	signal.Notify(reloads, syscall.SIGHUP)
	stopping, release = signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM)
	return stopping, reloads, release
}

// WatchService is Watch for a service's main function. It also exits with 1 if the process is still there StopTimeout
// after it was told to stop, as when it is stuck on a file. That is as safe as a crash.
func WatchService() (stopping context.Context, hangups <-chan os.Signal) {
	stopping, hangups, _ = Watch(context.Background())
	context.AfterFunc(stopping, func() {
		time.Sleep(StopTimeout)
		os.Exit(1)
	})
	return stopping, hangups
}
