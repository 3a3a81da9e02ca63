package delivery_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/delivery"
)

func TestAShutdownDoesNotWaitForAChatThatIsPausedForLonger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		defer w.Ledger.Close()
		k := w.attach("chat", "w1")
		w.ask("solo", "j1")
		k.drain()
		require.NoError(t, w.Approvals.Stop())
		k.failed(k.expect("finalize j1 a1"), &pb.TaskFailure{RetryAfter: durationpb.New(time.Minute)})

		start := time.Now()
		w.Stop(delivery.ShutdownGrace)

		assert.Zero(t, time.Since(start))
	})
}

func TestAWorkerThatHasYetToReachItsPlatformIsListedButGetsNoTasks(t *testing.T) {
	run(t, func(w *world) {
		ctx, leave := context.WithCancel(w.as("chat"))
		defer leave()
		starting := &worker{w: w, ctx: ctx, inbox: make(chan *pb.Task, 10)}
		go func() {
			_ = w.AttachWorker(&pb.AttachWorkerRequest{WorkerId: "w0", Platform: "chat", Starting: true, Problem: "no network"}, starting)
		}()
		synctest.Wait()
		w.ask("solo", "j1")
		starting.expect()
		listed := w.status("chat").GetWorkers()[0]
		assert.Equal(w, "no network", listed.GetProblem())
		assert.False(w, listed.GetActive())

		w.attach("chat", "w1").expect("post j1 a1")
		starting.expect()
	})
}
