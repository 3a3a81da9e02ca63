package qq_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/fakeqq"
	"github.com/approvald/approvald/test/internal/teststack"
)

// askWhileSending returns once QQ has shown the card, but has not yet told the worker.
func (w *world) askWhileSending() (*pb.Approval, *fakeqq.Injected) {
	sending := w.qq.Inject(fakeqq.Fault{Endpoint: fakeqq.Send, Times: 1, AfterEffect: true, Hold: true})
	approval := w.ask("df -h")
	sending.Wait(1)
	return approval, sending
}

func TestAnAnswerWhileTheCardIsBeingSent(t *testing.T) {
	run(t, setup{}, func(w *world) {
		approval, sending := w.askWhileSending()
		w.tap(w.card(anasChat, approval), ana, allowOnce)
		w.awaitStatus(approval, pb.Status_STATUS_ALLOWED)
		sending.Clear()
	})
}

func TestAWorkerKilledAfterSending(t *testing.T) {
	run(t, setup{}, func(w *world) {
		approval, _ := w.askWhileSending()
		card := w.card(anasChat, approval)
		w.worker.Kill()
		w.worker = w.worker.Again()
		w.qq.WaitCalls(fakeqq.Identify, 2)
		w.tap(card, ana, allowOnce)
		w.awaitStatus(approval, pb.Status_STATUS_ALLOWED)
	})
}

func TestAnAnswerWhileTheWorkerThatSentTheCardIsDead(t *testing.T) {
	run(t, setup{}, func(w *world) {
		approval, _ := w.askWhileSending()
		w.worker.Kill()
		w.Resolve(approval, pb.Decision_DECISION_DENY, "")
		w.worker = w.worker.Again()
	})
}

func TestACardWhoseSendEndedUnclearly(t *testing.T) {
	run(t, setup{}, func(w *world) {
		w.qq.Inject(fakeqq.Fault{Endpoint: fakeqq.Send, Containing: asking, AfterEffect: true, Status: 504})
		approval := w.ask("df -h")
		w.card(anasChat, approval)
		w.Resolve(approval, pb.Decision_DECISION_DENY, "")
	})
}

func TestApprovaldKilledBetweenTheDecisionAndTheFollowUp(t *testing.T) {
	run(t, setup{}, func(w *world) {
		approval := w.ask("df -h")
		card := w.card(anasChat, approval)
		failing := w.qq.Inject(fakeqq.Fault{Endpoint: fakeqq.Send, Code: 50055001})
		w.tap(card, ana, allowOnce)
		w.awaitStatus(approval, pb.Status_STATUS_ALLOWED)
		failing.Wait(1)
		w.Kill()
		w.worker.Kill()
		failing.Clear()
		w.Start()
		w.worker = w.worker.Again()
	})
}

func TestARestartIsAnnouncedForEachCard(t *testing.T) {
	run(t, setup{}, func(w *world) {
		var cards []fakeqq.Message
		for _, command := range []string{"df -h", "uptime", "free"} {
			cards = append(cards, w.card(anasChat, w.ask(command)))
		}
		w.Kill()
		w.Start()
		for _, card := range cards {
			w.qq.WaitMessage(anasChat, "已重启", idOf(card))
		}
		w.qq.WaitOnline()
		tap := w.qq.Press(cards[0], ana, allowOnce)
		assert.NotEqual(t, fakeqq.AckDone, tap.WaitAck().Code)
		w.answer(tap.Event, "已重启")
	})
}

func TestATapWhileApprovaldIsDownClaimsNothing(t *testing.T) {
	run(t, setup{}, func(w *world) {
		approval := w.ask("df -h")
		card := w.card(anasChat, approval)
		w.Kill()
		tap := w.qq.Press(card, ana, allowOnce)
		assert.Equal(t, fakeqq.AckFailed, tap.WaitAck().Code)
		assert.NotContains(t, w.answer(tap.Event).Text, allowed)
		w.Start()
		w.awaitStatus(approval, pb.Status_STATUS_CANCELLED)
	})
}

func TestATapIsAcknowledgedWhileApprovaldHangs(t *testing.T) {
	run(t, setup{}, func(w *world) {
		approval := w.ask("df -h")
		card := w.card(anasChat, approval)
		w.Approvald.Signal(syscall.SIGSTOP)
		assert.Equal(t, fakeqq.AckFailed, w.qq.Press(card, ana, allowOnce).WaitAck().Code)
		w.Approvald.Signal(syscall.SIGCONT)
	})
}

func TestARefusedAcknowledgementBlocksNothingAndIsNotRepeated(t *testing.T) {
	run(t, setup{}, func(w *world) {
		old, live := w.ask("df -h"), w.ask("uptime")
		oldCard, liveCard := w.card(anasChat, old), w.card(anasChat, live)
		w.Resolve(old, pb.Decision_DECISION_DENY, "")
		refused := w.qq.Inject(fakeqq.Fault{Endpoint: fakeqq.Acknowledge, Times: 1, Code: 630003})
		w.qq.Press(oldCard, ana, allowOnce)
		refused.Wait(1)
		w.tap(liveCard, ana, allowOnce)
		w.awaitStatus(live, pb.Status_STATUS_ALLOWED)

		assert.Zero(t, w.worker.Stop())
		w.worker = w.worker.Again()
		w.qq.WaitCalls(fakeqq.Identify, 2)
		w.answer(w.qq.Say(anasChat, ana, "/id"), ana)
		assert.Equal(t, 2, w.qq.Calls(fakeqq.Acknowledge))
	})
}

func TestAStandbyKeepsOffQQUntilItTakesOver(t *testing.T) {
	run(t, setup{}, func(w *world) {
		standby := w.startWorker()
		admin := w.Client("admin")
		teststack.Await(t, "the standby to attach", func() bool {
			list, err := pb.NewChannelServiceClient(admin.Conn()).ListChannels(t.Context(), &pb.ListChannelsRequest{})
			return err == nil && len(list.GetChannels()[0].GetWorkers()) == 2
		})
		approval := w.ask("df -h")
		card := w.card(anasChat, approval)
		assert.Equal(t, 1, w.qq.Calls(fakeqq.Identify))

		w.worker.Kill()
		w.worker = standby
		w.qq.WaitCalls(fakeqq.Identify, 2)
		w.tap(card, ana, allowOnce)
		w.awaitStatus(approval, pb.Status_STATUS_ALLOWED)
	})
}

func TestATapDuringAGatewayBreakWithAnExpiredTokenCounts(t *testing.T) {
	run(t, setup{}, func(w *world) {
		approval := w.ask("df -h")
		card := w.card(anasChat, approval)
		w.worker.AwaitLog("connected to the QQ gateway")
		w.qq.Advance(3 * time.Hour)
		w.qq.Disconnect(4009)
		w.qq.Repeat(w.qq.Press(card, ana, allowOnce).Event)
		w.awaitStatus(approval, pb.Status_STATUS_ALLOWED)
		w.answer(w.qq.Say(anasChat, ana, "/id"), ana)
		w.qq.WaitMessage(anasChat, allowed)
		assert.Equal(t, 1, w.count(anasChat, allowed))
		assert.Equal(t, 1, w.qq.Calls(fakeqq.Identify))
	})
}

func TestALongGatewayOutageIsReportedAndThenResumed(t *testing.T) {
	run(t, setup{}, func(w *world) {
		approval := w.ask("df -h")
		card := w.card(anasChat, approval)
		w.worker.AwaitLog("connected to the QQ gateway")
		outage := w.qq.Inject(fakeqq.Fault{Endpoint: fakeqq.Socket, Status: 503})
		w.qq.Disconnect(0)
		w.qq.Press(card, ana, deny)
		w.qq.Press(card, ana, allowOnce)
		w.worker.AwaitLog("no connection to the QQ gateway")
		outage.Clear()
		w.awaitStatus(approval, pb.Status_STATUS_DENIED)
	})
}

func TestFollowUpsWaitOutQQsRateLimit(t *testing.T) {
	run(t, setup{}, func(w *world) {
		var approvals []*pb.Approval
		for i := range 11 {
			approvals = append(approvals, w.ask("echo "+string(rune('a'+i))))
		}
		w.card(anasChat, approvals[10])
		for _, approval := range approvals {
			w.Resolve(approval, pb.Decision_DECISION_DENY, "")
		}
		teststack.Await(t, "the limit of 20 a minute", func() bool { return len(w.qq.Refusals()) > 0 || len(w.qq.AllMessages()) == 22 })
		w.qq.Advance(time.Minute)
	})
}
