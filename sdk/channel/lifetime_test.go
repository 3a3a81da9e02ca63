package channel

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// connecting is a channel whose Listen hangs, whether or not it has got through.
type connecting struct {
	Channel
	connected atomic.Bool
}

func (*connecting) Listen(ctx context.Context, _ Inbox) error {
	<-ctx.Done()
	return ctx.Err()
}

func (c *connecting) Connected() bool { return c.connected.Load() }

func TestAProblemLastsUntilTheChannelHasGotThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		platform := &connecting{}
		l := listener{runtime: &runtime{channel: platform}}
		l.state.update(func(s *status) { s.problem = "no network" })
		l.begin(t.Context())
		defer l.end()

		time.Sleep(time.Minute + time.Second)
		assert.NotEmpty(t, l.state.snapshot().problem)
		platform.connected.Store(true)
		time.Sleep(recoveryTime)
		assert.Empty(t, l.state.snapshot().problem)
	})
}

func TestAStoppingWorkerStaysWhileOutcomesKeepComing(t *testing.T) {
	outcome := &pb.Task{DeliveryId: "d1", Step: pb.TaskStep_TASK_STEP_FINALIZE}
	for name, c := range map[string]struct {
		outcomes int
		stays    time.Duration
	}{
		"none":           {0, stopQuiet},
		"a few":          {6, 4 * stopQuiet},
		"an endless row": {100, drainTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				working, cancel := context.WithTimeout(t.Context(), drainTimeout)
				defer cancel()
				// A repeat of a task in hand needs no platform.
				r := &runtime{working: working, held: heldTasks{performed: map[*pb.Task]bool{}}}
				messages := make(chan *pb.AttachWorkerResponse, c.outcomes)
				go func() {
					for i := 0; i < c.outcomes && working.Err() == nil; i++ {
						r.held.take(outcome)
						messages <- &pb.AttachWorkerResponse{Message: &pb.AttachWorkerResponse_Task{Task: outcome}}
						time.Sleep(450 * time.Millisecond)
					}
					r.held.release(outcome)
				}()
				start := time.Now()
				r.finishOutcomes(messages)
				assert.Equal(t, c.stays, time.Since(start))
				time.Sleep(time.Second)
			})
		})
	}
}
