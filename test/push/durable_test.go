package push_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

func (w *world) askDurably(id string) *pb.Approval {
	w.t.Helper()
	return w.request(w.Token("agent"), &pb.RequestApprovalRequest{Id: id, Action: sdk.Command("/srv", "echo", id), Durable: true}).GetApproval()
}

// stallNext keeps the next message, and all behind it, from being accepted while this approvald runs.
func (b *browser) stallNext() {
	b.AnswerNext(func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body) // or the server would not notice the caller leaving
		<-request.Context().Done()
	})
}

func (b *browser) awaitRequests(n int) {
	b.t.Helper()
	teststack.Await(b.t, "a push to be tried", func() bool { return b.Requests() >= n })
}

func TestOnlyTheUnsentPushesOfPendingDurableRequestsOutlastARestart(t *testing.T) {
	for name, end := range map[string]func(*world){"a stop": (*world).Stop, "a crash": (*world).Kill} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "")
			ana := w.browser("ana")
			w.askDurably("sent")
			ana.await(1)
			ana.stallNext()
			w.askDurably("on-its-way")
			ana.awaitRequests(2)
			w.askDurably("queued")
			w.Resolve(w.askDurably("answered"), pb.Decision_DECISION_DENY, "")
			w.ask(w.Token("agent"), "not-durable")

			end(w)
			w.Start()

			ana.await(3)
			w.askDurably("last")
			assert.ElementsMatch(t, []string{"sent", "on-its-way", "queued", "last"}, ana.awaitIDs(4))
		})
	}
}

func TestTheReminderOfADurableRequestOutlastsACrash(t *testing.T) {
	w := newWorld(t, "{reviewers: [ana], remind_after: 1s}")
	ana := w.browser("ana")
	ana.stallNext()
	w.askDurably("a")
	ana.awaitRequests(1)
	w.Kill()
	w.Start()
	messages := ana.await(2)
	assert.ElementsMatch(t, []string{"Approval needed", "Still waiting for approval"}, []string{messages[0].Title, messages[1].Title})
}

func TestTheJournalHasEachChangeOfASubscriptionOnceAndNotItsEndpoint(t *testing.T) {
	w := newWorld(t, "")
	ana := w.browser("ana")
	ana.Bridge("PushService/SetPushSubscription", ana.params())
	ana.Bridge("PushService/DeletePushSubscription", nil)
	ana.Bridge("PushService/DeletePushSubscription", nil)
	ana.Bridge("PushService/SetPushSubscription", ana.params())
	ana.FailNext(http.StatusGone)
	_ = ana.refusal("SendTestPush", nil)

	listed, err := pb.NewAuditServiceClient(w.Client("admin").Conn()).ListJournal(t.Context(), &pb.ListJournalRequest{Type: "push"})
	require.NoError(t, err)
	var lines []string
	for _, entry := range listed.GetEntries() {
		lines = append(lines, entry.GetType()+" by "+entry.GetActor().GetName())
	}
	assert.Equal(t, []string{"push.unsubscribed by approvald", "push.subscribed by ana", "push.unsubscribed by ana", "push.subscribed by ana"}, lines)
	assert.NotContains(t, listed.String(), ana.Endpoint)
}
