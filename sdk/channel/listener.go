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

// settleTime is how long Listen has to last for its earlier failure to count as cured.
const settleTime = 5 * time.Second

func (l *listener) begin(ctx context.Context) {
	if l.cancel != nil {
		return
	}
	ctx, l.cancel = context.WithCancel(ctx)
	l.running.Go(func() {
		cured := func() { l.state.update(func(s *status) { s.problem = "" }) }
		defer cured()
		for pause := (backoff{limit: time.Minute}); ; {
			settled, start := time.AfterFunc(settleTime, cured), time.Now()
			err := l.channel.Listen(ctx, inbox{l.runtime})
			if settled.Stop(); ctx.Err() != nil {
				return
			}
			if time.Since(start) > time.Minute {
				pause.reset()
			}
			if err == nil {
				err = errors.New("the channel stopped listening")
			}
			if l.noteProblem("cannot listen to the platform", err); !pause.wait(ctx, err) {
				return
			}
		}
	})
}

func (l *listener) end() {
	if l.cancel != nil {
		l.cancel()
		l.running.Wait()
		l.cancel = nil
	}
}
