package channel

import (
	"context"
	"errors"
	"sync"
	"time"
)

// listener keeps the channel's Listen running between begin and end.
type listener struct {
	*runtime
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// recoveryTime is how long Listen has to last for its earlier failure to count as over.
const recoveryTime = 5 * time.Second

func (l *listener) begin(ctx context.Context) {
	if l.cancel != nil {
		return
	}
	ctx, l.cancel = context.WithCancel(ctx)
	l.running.Go(func() {
		defer l.clearProblem()
		for pauses := newBackOff(time.Minute); ; {
			start := time.Now()
			err := l.listen(ctx)
			if ctx.Err() != nil {
				return
			}
			if time.Since(start) > time.Minute {
				pauses.Reset()
			}
			if err == nil {
				err = errors.New("the channel stopped listening")
			}
			l.noteProblem("cannot listen to the platform", err)
			if !pause(ctx, pauses, err) {
				return
			}
		}
	})
}

func (l *listener) listen(ctx context.Context) error {
	listening, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop()
	watching.Go(func() { l.awaitRecovery(listening) })
	return l.channel.Listen(ctx, inbox{l.runtime})
}

func (l *listener) awaitRecovery(ctx context.Context) {
	reporter, reports := l.channel.(ConnectionReporter)
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(recoveryTime):
		}
		if !reports || reporter.Connected() {
			l.clearProblem()
			return
		}
	}
}

func (l *listener) clearProblem() { l.state.update(func(s *status) { s.problem = "" }) }

func (l *listener) end() {
	if l.cancel != nil {
		l.cancel()
		l.running.Wait()
		l.cancel = nil
	}
}
