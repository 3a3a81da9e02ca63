package run

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// onInterrupt returns a context that a terminating signal ends. finish restores the signals and reports
// whether one came, so that none is lost between the allow and the start of the command.
func onInterrupt(parent context.Context) (ctx context.Context, finish func() (interrupted bool)) {
	signals := make(chan os.Signal, 1)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		// What nohup ignores must stay ignored, for the command too.
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	ctx, cancel := context.WithCancel(parent)
	came := make(chan bool)
	go func() {
		_, got := <-signals
		cancel()
		came <- got
	}()
	return ctx, func() bool {
		signal.Stop(signals)
		close(signals)
		return <-came
	}
}
