package delivery_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

func TestOnlyAReplacedCardGetsNoFollowUp(t *testing.T) {
	for how, follows := range map[pb.Finalization][]string{
		pb.Finalization_FINALIZATION_REPLACED:    nil,
		pb.Finalization_FINALIZATION_RETIRED:     {"announce j1 a1"},
		pb.Finalization_FINALIZATION_UNSUPPORTED: {"announce j1 a1"},
	} {
		t.Run(how.String(), func(t *testing.T) {
			run(t, func(w *world) {
				k := w.attach("chat", "w1")
				w.ask("solo", "j1")
				k.sent(k.expect("post j1 a1"), "m1")
				w.allow("j1")
				edit := k.expect("finalize j1 a1")
				assert.Equal(w, `"m1"`, edit.GetReceipt().GetLocator())
				assert.Empty(w, edit.GetCard().GetButtons())

				k.finalized(edit, how)
				k.finalized(edit, how)

				assert.Equal(w, follows, describe(k.drain()))
			})
		})
	}
}

func TestACardReportedAfterTheDecisionIsFinalizedAtOnce(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.ask("solo", "j1")
		post := k.expect("post j1 a1")
		w.allow("j1")
		k.expect()

		k.sent(post, "m1")
		k.sent(post, "m1")

		assert.Equal(w, []string{"finalize j1 a1"}, describe(k.drain()))
	})
}

func TestASettledApprovalIsAnnouncedOnlyWhereACardMayBe(t *testing.T) {
	for name, c := range map[string]struct {
		failure *pb.TaskFailure
		then    []string
	}{
		"a timeout":    {&pb.TaskFailure{Message: "timeout"}, []string{"announce j1 a1"}},
		"a refusal":    {&pb.TaskFailure{Permanent: true}, nil},
		"a rate limit": {&pb.TaskFailure{RetryAfter: durationpb.New(time.Second)}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(w *world) {
				k := w.attach("chat", "w1")
				w.ask("solo", "j1")
				w.ask("solo", "never-tried")
				post := k.expect("post j1 a1")
				w.allow("j1")
				w.allow("never-tried")

				k.failed(post, c.failure)

				time.Sleep(time.Minute)
				assert.Equal(w, c.then, describe(k.drain()))
			})
		})
	}
}

func TestAFailedPostBacksOffUnderOneIDAndLetsOthersPass(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.ask("solo", "j1")
		w.ask("solo", "j2")
		first := k.expect("post j1 a1")
		k.failed(first, &pb.TaskFailure{})
		k.sent(k.expect("post j2 a1"), "m2")

		for i, seconds := range []float64{1, 2, 4, 8, 16, 30, 30} {
			again, after := k.nextWithin(time.Hour)
			assert.Equal(w, seconds, after.Seconds())
			assert.Equal(w, first.GetDeliveryId(), again.GetDeliveryId())
			assert.EqualValues(w, i+2, again.GetAttempt())
			k.failed(again, &pb.TaskFailure{})
		}
	})
}

func TestARateLimitPausesOneChatAndKeepsItsOrder(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.ask("solo", "j1")
		k.failed(k.expect("post j1 a1"), &pb.TaskFailure{RetryAfter: durationpb.New(7 * time.Second)})
		w.ask("both", "j2")
		k.sent(k.expect("post j2 b1"), "m1")

		time.Sleep(7*time.Second - time.Millisecond)
		k.expect()
		time.Sleep(time.Millisecond)
		assert.Equal(w, []string{"post j1 a1", "post j2 a1"}, describe(k.drain()))
		assert.Empty(w, w.status("chat").GetLastError())
	})
}

func TestAnEditThatKeepsFailingFallsBackToTheOutcomeText(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.ask("solo", "j1")
		k.drain()
		w.allow("j1")

		task, edits := k.failEdits()

		assert.Equal(w, 20, edits)
		assert.Equal(w, pb.TaskStep_TASK_STEP_ANNOUNCE, task.GetStep())
		assert.Contains(w, task.GetCard().GetFallbackText(), "Allowed once")
		k.failed(task, &pb.TaskFailure{Permanent: true})
		task, _ = k.nextWithin(time.Hour)
		k.failed(task, &pb.TaskFailure{Permanent: true})
		assert.Zero(w, w.status("chat").GetBacklog())
		got, err := w.Approvals.Get(w.Context(), w.admin, &pb.GetApprovalRequest{Id: "j1"})
		require.NoError(w, err)
		assert.Equal(w, pb.Status_STATUS_ALLOWED, got.GetApproval().GetStatus())
	})
}

// failEdits fails each edit until the outcome is to be posted in its place, and returns that task.
func (k *worker) failEdits() (task *pb.Task, edits int) {
	for task, _ = k.nextWithin(time.Hour); task.GetStep() == pb.TaskStep_TASK_STEP_FINALIZE; task, _ = k.nextWithin(time.Hour) {
		k.failed(task, &pb.TaskFailure{Message: "bad gateway"})
		edits++
	}
	return task, edits
}

func TestACardLosesItsButtonsAfterALongOutageAndIsAnnouncedOnce(t *testing.T) {
	for _, how := range []pb.Finalization{pb.Finalization_FINALIZATION_REPLACED, pb.Finalization_FINALIZATION_RETIRED} {
		run(t, func(w *world) {
			k := w.attach("chat", "w1")
			w.ask("solo", "j1")
			k.drain()
			w.allow("j1")
			outcome, _ := k.failEdits()
			k.sent(outcome, "m2")

			for start := time.Now(); time.Since(start) < 15*time.Minute; {
				edit, _ := k.nextWithin(time.Hour)
				require.Equal(w, pb.TaskStep_TASK_STEP_FINALIZE, edit.GetStep())
				k.failed(edit, &pb.TaskFailure{})
			}
			edit, _ := k.nextWithin(time.Hour)
			k.finalized(edit, how)

			assert.Zero(w, w.status("chat").GetBacklog())
		})
	}
}

func TestACardWhoseEditWasRefusedIsTriedAgainWhenPressed(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.ask("solo", "j1")
		k.sent(k.expect("post j1 a1"), "m1")
		w.allow("j1")
		k.failed(k.expect("finalize j1 a1"), &pb.TaskFailure{Permanent: true})
		k.sent(k.expect("announce j1 a1"), "m2")

		got, err := w.GetCard(w.Context(), w.as("chat"), &pb.GetCardRequest{Sender: person("a1"), MessageKey: "m1"})
		require.NoError(w, err)
		assert.False(w, got.GetTracked(), "its buttons are still there")
	})
}

func TestAnOutcomeGoesAheadOfWaitingCards(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.ask("solo", "j1")
		k.drain()
		time.Sleep(time.Second)
		w.ask("solo", "j2")
		w.ask("solo", "j3")
		second := k.expect("post j2 a1")
		time.Sleep(time.Second)
		w.allow("j1")
		k.sent(second, "m2")
		assert.Equal(w, []string{"finalize j1 a1", "post j3 a1"}, describe(k.drain()))
	})
}

func TestBadAndForeignReportsAreRefused(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.ask("solo", "j1")
		post := k.expect("post j1 a1")
		refusal := func(from *worker, sent *pb.Receipt) pb.ErrorReason {
			return fault.ReasonOf(from.report(post, &pb.ReportTaskRequest{Result: &pb.ReportTaskRequest_Sent{Sent: sent}}))
		}

		assert.Equal(w, fault.InvalidRequest, refusal(k, nil))
		assert.Equal(w, fault.InvalidRequest, refusal(k, &pb.Receipt{Locator: "{"}))
		assert.Equal(w, fault.TooLarge, refusal(k, &pb.Receipt{Locator: strings.Repeat("1", 2049)}))
		assert.Equal(w, fault.TooLarge, refusal(k, &pb.Receipt{MessageKey: strings.Repeat("1", 257)}))
		assert.Equal(w, fault.NotFound, refusal(w.attach("chat/ops", "w1"), receipt("m1")))
		assert.EqualValues(w, 1, w.status("chat").GetBacklog())
	})
}

func TestDeliveriesArePrunedWithTheirApproval(t *testing.T) {
	run(t, func(w *world) {
		w.ask("both", "j1")
		w.ask("solo", "j2")
		w.allow("j1")
		require.NoError(w, w.Ledger.Write(func(tx *ledger.Tx) error {
			_, err := store.PruneApprovals(tx, tx.Now+1, 10)
			return err
		}))
		left, err := ledger.All(w.Ledger.Reader(w.Context()), ledger.Column[string], `SELECT approval_id FROM operator_approval_deliveries`)
		require.NoError(w, err)
		assert.Equal(w, []string{"j2"}, left)
	})
}
