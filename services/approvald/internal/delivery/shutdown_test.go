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
		ctx, leave := context.WithCancel(w.Context())
		defer leave()
		starting := &worker{w: w, inbox: make(chan *pb.Task, 10)}
		go func() {
			_ = w.AttachWorker(ctx, w.as("chat"), &pb.AttachWorkerRequest{WorkerId: "w0", Platform: "chat", Starting: true, Problem: "no network"}, starting.Send)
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

func TestAShutdownLeavesTheCardsOfDurableRequestsToTheNextStart(t *testing.T) {
	run(t, func(w *world) {
		ask := func(id string) {
			req := request("slow", id, "touch "+id)
			req.Durable = true
			w.send(req)
		}
		k := w.attach("chat", "w1")
		ask("shown")
		k.drain()
		ask("on-its-way")
		held := k.expect("post on-its-way a1")
		ask("queued")

		require.NoError(w, w.Approvals.Stop())
		start := time.Now()
		w.Stop(delivery.ShutdownGrace)
		assert.Zero(w, time.Since(start))
		k.expect()
		require.NoError(w, w.Ledger.Close())

		w.start()
		k = w.attach("chat", "w1", held.GetDeliveryId())
		k.sent(held, "m2")
		assert.Equal(w, []string{"post queued a1"}, describe(k.drain()))
		w.allow("shown")
		assert.Equal(w, []string{"finalize shown a1"}, describe(k.drain()))
		time.Sleep(30 * time.Minute)
		assert.Equal(w, []string{"remind on-its-way a1", "remind queued a1"}, describe(k.drain()))
	})
}
