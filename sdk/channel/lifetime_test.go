package channel

import (
	"context"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/teststack"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestAWorkerIsReadyBeforeItsPlatformAnswersAndSaysThatItIsDown(t *testing.T) {
	t.Parallel()
	for token, problem := range map[string]string{"s3cret-down": "no route to the platform", "s3cret-silent": "the platform has not answered yet"} {
		t.Run(problem, func(t *testing.T) {
			t.Parallel()
			r := &rig{T: t, stack: teststack.New(t, teststack.Options{Config: configuration})}
			systemd, err := net.ListenPacket("unixgram", r.stack.State.Path("notify"))
			require.NoError(t, err)
			defer systemd.Close()
			env := r.stack.Env("BOT_TOKEN="+token, "APPROVALD_CHANNEL_HEALTH_ADDR="+teststack.FreeAddr(t), "NOTIFY_SOCKET="+r.stack.State.Path("notify"))
			worker := startProgram(t, env)

			require.NoError(t, systemd.SetReadDeadline(time.Now().Add(teststack.Patience)))
			message := make([]byte, 100)
			n, _, err := systemd.ReadFrom(message)
			require.NoError(t, err)
			assert.Equal(t, "READY=1", string(message[:n]))

			check := startProgram(t, env, "health")
			assert.Equal(t, 1, check.Wait())
			assert.Contains(t, check.Logs(), problem)
			teststack.Await(t, "the worker to be listed", func() bool { return len(r.status().GetWorkers()) == 1 })
			assert.Equal(t, problem, r.status().GetWorkers()[0].GetProblem())
			assert.Zero(t, worker.Stop())
		})
	}
}

// connecting is a channel whose Listen hangs, whether or not it has got through.
type connecting struct {
	memory
	connected atomic.Bool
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
