package channeltest

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func anAnswerDuringSendingStillFinalizes(w *world) {
	w.startWorker()
	release := w.Stall(w.ana)
	defer release()
	approval := w.ask("solo", "job1")
	w.awaitCard(w.ana, "job1", 1)

	w.approvald.resolve(approval, pb.Decision_DECISION_DENY, "too soon")
	release()

	w.awaitOutcome(w.ana, "job1", chattext.Denied, "too soon")
}

func aStalledChatHoldsUpNoOther(w *world) {
	w.startWorker()
	release := w.Stall(w.ana)
	defer release()
	w.ask("both", "job1")
	w.awaitCard(w.ana, "job1", 1)

	w.ask("both", "job2")
	card := w.awaitCard(w.ben, "job2", 1)
	w.press(w.ben, card, card.allow())
	w.awaitOutcome(w.ben, "job2", chattext.AllowedOnce)

	assert.Empty(w, w.about(w.ana, "job2"), "the stalled chat keeps its order")
}

func aWorkerKilledAfterSendingLosesNothing(w *world) {
	worker := w.startWorker()
	release := w.Stall(w.ana)
	defer release()
	w.ask("solo", "job1")
	unrecorded := w.awaitCard(w.ana, "job1", 1)
	worker.kill()
	release()
	w.startWorker()
	w.awaitIdle()

	w.press(w.ana, unrecorded, unrecorded.allow())

	assert.Equal(w, pb.Status_STATUS_ALLOWED, w.awaitSettled("job1").GetStatus())
	w.awaitOutcome(w.ana, "job1", chattext.AllowedOnce)
}

func aCrashBetweenDecisionAndEditLosesNothing(w *world) {
	worker := w.startWorker()
	decided := w.ask("solo", "job1")
	w.ask("solo", "job2")
	undecided := w.awaitCard(w.ana, "job2", 1)
	w.awaitIdle()
	worker.kill()
	w.approvald.resolve(decided, pb.Decision_DECISION_ALLOW_ONCE, "")

	w.approvald.kill()
	w.approvald.start()
	w.startWorker()

	w.awaitOutcome(w.ana, "job1", chattext.AllowedOnce)
	w.awaitOutcome(w.ana, "job2", chattext.Restarted)
	w.press(w.ana, undecided, undecided.allow())
	w.awaitTold(w.ana, w.ana, opening(chattext.AlreadySettled), opening(chattext.Restarted))
}

func aPressWhileApprovaldIsDownClaimsNoSuccess(w *world) {
	w.startWorker()
	w.ask("solo", "job1")
	card := w.awaitCard(w.ana, "job1", 1)
	w.approvald.kill()

	w.press(w.ana, card, card.allow())

	// Which of the two depends on whether the worker has noticed yet.
	await(w, "ana to be told of the outage", func() bool {
		return w.timesTold(w.ana, w.ana, opening(chattext.Unreachable))+w.timesTold(w.ana, w.ana, opening(chattext.Unconfirmed)) > 0
	})
	w.approvald.start()
	w.awaitOutcome(w.ana, "job1", chattext.Restarted)
	assert.Zero(w, w.timesTold(w.ana, w.ana, opening(chattext.AllowedOnce)))
}

func aStandbyTakesOver(w *world) {
	first := w.startWorker()
	w.startWorker()
	workers := w.status().GetWorkers()
	require.Len(w, workers, 2)
	assert.True(w, workers[0].GetActive() && !workers[1].GetActive(), "one worker is active")
	w.ask("solo", "job1")
	card := w.awaitCard(w.ana, "job1", 1)
	w.awaitIdle()

	first.kill()
	await(w, "the standby to take over", func() bool { return len(w.status().GetWorkers()) == 1 })
	w.press(w.ana, card, card.allow())

	w.awaitOutcome(w.ana, "job1", chattext.AllowedOnce)
	assert.LessOrEqual(w, len(w.liveCards(w.ana, "job1")), 1, "a recorded card is not sent again")
}
