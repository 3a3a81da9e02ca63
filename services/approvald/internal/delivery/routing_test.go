package delivery_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestCardsGoToTheRoutesReviewersAndSharedChats(t *testing.T) {
	run(t, func(w *world) {
		chat, ops := w.attach("chat", "w1"), w.attach("chat/ops", "w2")
		w.ask("both", "j1")
		w.ask("ops", "j2")
		w.ask("unrouted", "j3")
		quiet := request("both", "j4", "true")
		quiet.Delivery = &pb.DeliveryOptions{InboxOnly: true, WaiveRoute: true}
		w.send(quiet)

		assert.ElementsMatch(w, []string{"post j1 a1", "post j1 b1", "post j2 a1"}, describe(chat.drain()))
		tasks := ops.drain()
		assert.ElementsMatch(w, []string{"post j2 a1", "post j2 room"}, describe(tasks))
		for _, task := range tasks {
			assert.Equal(w, task.GetChat().GetId() == "room", task.GetChat().GetShared())
			assert.Nil(w, task.GetCard().GetApproval().GetSource())
		}
	})
}

func TestAChannelIsARouteWithAWorkerAndForAMinuteAfter(t *testing.T) {
	run(t, func(w *world) {
		routed := func(agent string) bool {
			return w.send(request(agent, "", "true")).GetRoute() == pb.DeliveryRoute_DELIVERY_ROUTE_FORWARDER
		}
		assert.False(w, routed("solo"), "no worker yet")
		k := w.attach("chat", "w1")
		assert.True(w, routed("solo"))
		assert.False(w, routed("nobody"), "its only reviewer has no chat")

		time.Sleep(time.Hour)
		k.kill()
		time.Sleep(59 * time.Second)
		assert.True(w, routed("solo"))
		time.Sleep(time.Second)
		assert.False(w, routed("solo"))

		w.attach("chat", "w1")
		time.Sleep(time.Hour)
		w.crash()
		w.start()
		assert.True(w, routed("solo"), "the worker has not had time to come back")
		time.Sleep(time.Minute)
		assert.False(w, routed("solo"))
	})
}

func TestRepeatsOfOneRequestSendThreeCardsAndHoldUpNoOther(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		for i := range 100 {
			w.send(request("solo", fmt.Sprint("df", i), "df -h"))
		}
		w.ask("other", "j1")
		assert.Equal(w, []string{"post df0 a1", "post df1 a1", "post df2 a1", "post j1 a1"}, describe(k.drain()))
	})
}

func TestOneReminderIsSentAndALateAnswerCounts(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.ask("slow", "j1")
		k.sent(k.expect("post j1 a1"), "m1")
		assert.Zero(w, w.status("chat").GetBacklog(), "a reminder that is not due is no backlog")

		reminder, after := k.nextWithin(time.Hour)
		assert.Equal(w, 30*time.Minute, after)
		assert.Equal(w, pb.TaskStep_TASK_STEP_REMIND, reminder.GetStep())
		assert.Equal(w, "m1", reminder.GetReceipt().GetMessageKey())
		assert.Empty(w, reminder.GetCard().GetButtons())
		k.sent(reminder, "m2")

		time.Sleep(time.Hour)
		k.expect()
		w.allow("j1")
		assert.Equal(w, []string{"finalize j1 a1"}, describe(k.drain()))
	})
}

func TestAnAnswerCallsTheReminderOff(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.ask("slow", "j1")
		k.drain()
		w.allow("j1")
		k.drain()
		time.Sleep(time.Hour)
		k.expect()
	})
}

func TestARemovedReviewerIsSentNothingMore(t *testing.T) {
	for name, edit := range map[string][2]string{
		"from the route":    {"reviewers: [ana, ben]", "reviewers: [ana]"},
		"from the accounts": {"chat: [b1]", "chat: [b2]"},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(w *world) {
				w.ask("both", "j1")
				w.configure(strings.Replace(configuration, edit[0], edit[1], 1))
				assert.Equal(w, []string{"post j1 a1"}, describe(w.attach("chat", "w1").drain()))
				assert.Zero(w, w.status("chat").GetBacklog())
			})
		})
	}
}

func TestTheStatusAndMetricsShowWorkersBacklogAndTheLastError(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.attach("chat", "w2")
		w.ask("solo", "j1")
		w.ask("solo", "j2")
		w.ask("solo", "j3")
		k.failed(k.expect("post j1 a1"), &pb.TaskFailure{Message: "blocked\x1b[2J", Permanent: true})
		_, err := w.RenewLease(w.as("chat"), &pb.RenewLeaseRequest{WorkerId: "w2", Problem: "no network"})
		require.NoError(w, err)

		status := w.status("chat")
		assert.True(w, status.GetConfigured())
		assert.EqualValues(w, 2, status.GetBacklog())
		assert.Equal(w, `post in chat a1: blocked\u{1B}[2J`, status.GetLastError())
		require.Len(w, status.GetWorkers(), 2)
		assert.True(w, status.GetWorkers()[0].GetActive())
		assert.False(w, status.GetWorkers()[1].GetActive())
		assert.Equal(w, "no network", status.GetWorkers()[1].GetProblem())
		assert.Empty(w, w.status("chat/ops").GetWorkers())
		assert.NoError(w, testutil.GatherAndCompare(w.registry, strings.NewReader(`
# HELP approvald_delivery_backlog Chat messages that wait to be sent or edited.
# TYPE approvald_delivery_backlog gauge
approvald_delivery_backlog{channel="chat"} 2
approvald_delivery_backlog{channel="chat/ops"} 0
`), "approvald_delivery_backlog"))
	})
}
