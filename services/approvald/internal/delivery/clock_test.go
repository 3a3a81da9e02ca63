package delivery_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func (w *world) setClock(by time.Duration) {
	synctest.Wait() // a dispatcher that has just read the old clock may send one task early
	w.clockError.Add(int64(by))
	w.Ledger.Reading() // which notices the step
}

func TestAClockSetBackDelaysNoOutcome(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.ask("solo", "j1")
		k.drain()
		w.setClock(-time.Hour)
		w.allow("j1")
		k.expect("finalize j1 a1")
	})
}

func TestAClockSetBackProlongsNoWait(t *testing.T) {
	for wait, answer := range map[time.Duration]func(*worker, *pb.Task){
		time.Second: func(k *worker, post *pb.Task) { k.failed(post, &pb.TaskFailure{Message: "timeout"}) },
		40 * time.Second: func(k *worker, post *pb.Task) {
			k.failed(post, &pb.TaskFailure{RetryAfter: durationpb.New(40 * time.Second)})
		},
		2 * time.Minute:  func(*worker, *pb.Task) {},
		30 * time.Minute: func(k *worker, post *pb.Task) { k.sent(post, "m1") },
	} {
		run(t, func(w *world) {
			k := w.attach("chat", "w1")
			w.ask("slow", "j1")
			answer(k, k.expect("post j1 a1"))
			w.setClock(-time.Hour)
			_, took := k.nextWithin(time.Hour)
			assert.Equal(w, wait, took)
		})
	}
}

func TestAClockSetBackKeepsNoAbandonedChannelARoute(t *testing.T) {
	run(t, func(w *world) {
		w.attach("chat", "w1").kill()
		w.setClock(-time.Hour)
		time.Sleep(time.Minute)
		assert.Equal(w, pb.DeliveryRoute_DELIVERY_ROUTE_NONE, w.send(request("solo", "j1", "ls")).GetRoute())
	})
}

func TestAClockSetPastTheDeadlineFinalizesTheCard(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.ask("solo", "j1")
		k.drain()
		w.setClock(3 * time.Hour)
		edit, _ := k.nextWithin(2 * time.Second)
		assert.Equal(w, pb.Status_STATUS_EXPIRED, edit.GetCard().GetApproval().GetStatus())
	})
}
