package delivery_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

func TestAStandbyInheritsTheTaskOfAWorkerThatDies(t *testing.T) {
	run(t, func(w *world) {
		first, second := w.attach("chat", "w1"), w.attach("chat", "w2")
		w.ask("solo", "j1")
		lost := first.expect("post j1 a1")
		second.expect()
		assert.False(w, second.active.Load())

		first.kill()

		assert.True(w, second.active.Load())
		assert.Equal(w, lost.GetDeliveryId(), second.expect("post j1 a1").GetDeliveryId())
	})
}

func TestAFrozenWorkerLosesItsPlaceAndBothCopiesAreFinalized(t *testing.T) {
	run(t, func(w *world) {
		first, second := w.attach("chat", "w1"), w.attach("chat", "w2")
		w.ask("solo", "j1")
		slow := first.expect("post j1 a1")
		first.freeze()

		again, after := second.nextWithin(time.Hour)
		assert.Equal(w, 20*time.Second, after)
		assert.Equal(w, fault.NotFound, fault.ReasonOf(<-first.ended))
		first.failed(slow, &pb.TaskFailure{Permanent: true})
		assert.EqualValues(w, 1, w.status("chat").GetBacklog(), "a former holder cannot fail the task")
		second.sent(again, "m2")
		first.sent(slow, "m1")
		w.allow("j1")

		var edited []string
		for _, task := range second.drain() {
			edited = append(edited, task.GetReceipt().GetMessageKey())
		}
		assert.ElementsMatch(w, []string{"m1", "m2"}, edited)
	})
}

func TestATaskThatIsNeverReportedIsSentAgain(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.ask("solo", "j1")
		k.expect("post j1 a1")
		_, after := k.nextWithin(time.Hour)
		assert.Equal(w, 2*time.Minute, after)
	})
}

func TestAStartResumesUnfinishedDeliveriesAndRespectsHeldOnes(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.ask("solo", "decided")
		w.ask("solo", "orphan")
		k.drain()
		w.ask("solo", "on-its-way")
		held := k.expect("post on-its-way a1")
		w.allow("decided")

		w.crash()
		w.start()
		k = w.attach("chat", "w1", held.GetDeliveryId())
		k.expect()
		k.sent(held, "m3")

		tasks := k.drain()
		require.Equal(w, []string{"finalize decided a1", "finalize orphan a1", "finalize on-its-way a1"}, describe(tasks))
		assert.Contains(w, tasks[0].GetCard().GetTitle(), "Allowed")
		assert.Contains(w, tasks[1].GetCard().GetTitle(), "restart")
	})
}

func TestAShutdownWaitsBrieflyForCardsToSaySo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		defer w.Ledger.Close()
		k := w.attach("chat", "w1")
		w.ask("both", "j1")
		k.drain()

		require.NoError(t, w.Approvals.Stop())
		start := time.Now()
		go w.Stop(2 * time.Second)
		time.Sleep(time.Second)
		tasks := k.tasks()
		require.ElementsMatch(t, []string{"finalize j1 a1", "finalize j1 b1"}, describe(tasks))
		k.finalized(tasks[0], pb.Finalization_FINALIZATION_REPLACED)

		assert.Equal(t, fault.ShuttingDown, fault.ReasonOf(<-k.ended))
		assert.Equal(t, 2*time.Second, time.Since(start), "a chat that does not answer cannot hold it up")
	})
}

func TestAttachingAgainKeepsThePlaceAndThePoolIsBounded(t *testing.T) {
	run(t, func(w *world) {
		old := w.attach("chat", "w0")
		for i := 1; i < 16; i++ {
			w.attach("chat", fmt.Sprint("w", i))
		}
		assert.True(w, w.attach("chat", "w0").active.Load())
		assert.Error(w, <-old.ended)
		assert.Equal(w, fault.LimitReached, fault.ReasonOf(<-w.attach("chat", "w16").ended))
		assert.Equal(w, fault.Forbidden, fault.ReasonOf(<-w.attach("qq", "w0").ended))
		assert.Equal(w, fault.InvalidRequest, fault.ReasonOf(<-w.attach("chat", "").ended))
	})
}

func TestWhateverFailsEveryRecordedCardEndsUpFinalized(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			run(t, func(w *world) {
				random := rand.New(rand.NewPCG(seed, 0))
				k := w.attach("chat", "w")
				var held []*pb.Task
				var pending []string
				live, cards := map[string]bool{}, 0
				do := func(task *pb.Task) {
					if task.GetStep() == pb.TaskStep_TASK_STEP_FINALIZE {
						require.NotEqual(w, pb.Status_STATUS_PENDING, task.GetCard().GetApproval().GetStatus())
						delete(live, task.GetReceipt().GetMessageKey())
						k.finalized(task, pb.Finalization(1+random.IntN(3)))
						return
					}
					key := fmt.Sprint(random.Uint64())
					if task.GetStep() == pb.TaskStep_TASK_STEP_POST {
						live[key], cards = true, cards+1
					}
					k.sent(task, key)
				}
				for step := range 150 {
					held = append(held, k.tasks()...)
					switch roll := random.IntN(20); {
					case roll < 4:
						pending = append(pending, fmt.Sprint("j", step))
						w.ask("both", pending[len(pending)-1])
					case roll < 7 && len(pending) > 0:
						w.allow(pending[0])
						pending = pending[1:]
					case roll == 7: // what it held is reported late
						k.kill()
						k = w.attach("chat", fmt.Sprint("w", step))
					case roll == 8 && step%3 == 0:
						w.crash()
						w.start()
						k, pending = w.attach("chat", k.id), nil
					case roll == 9 || len(held) == 0:
						time.Sleep(3 * time.Second)
					case roll == 10:
						k.failed(held[0], &pb.TaskFailure{})
						held = held[1:]
					case roll == 11:
						k.failed(held[0], &pb.TaskFailure{RetryAfter: durationpb.New(2 * time.Second)})
						held = held[1:]
					default:
						do(held[0])
						held = held[1:]
					}
				}
				for _, id := range pending {
					w.allow(id)
				}
				for rounds := 0; len(held) > 0 || w.status("chat").GetBacklog() > 0; rounds++ {
					require.Less(w, rounds, 1000, "the backlog never empties")
					for _, task := range held {
						do(task)
					}
					time.Sleep(time.Second)
					held = k.tasks()
				}
				assert.Empty(w, live)
				assert.Greater(w, cards, 5)
			})
		})
	}
}
