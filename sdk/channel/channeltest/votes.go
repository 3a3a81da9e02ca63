package channeltest

import (
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func aVoteIsNoAllowAndTheLastOneNamesBothVoters(w *world) {
	w.startWorker()
	w.ask("votes", "job1")
	anas, bens := w.awaitCard(w.ana, "job1", 1), w.awaitCard(w.ben, "job1", 1)

	w.press(w.ana, anas, anas.allow())

	w.awaitTold(w.ana, w.ana, opening(chattext.VoteRecorded), "1 of 2", "ana")
	w.requirePending("job1")
	require.Zero(w, w.timesTold(w.ana, w.ana, opening(chattext.AllowedOnce)))
	if w.subject.Updates {
		await(w, "the other card to show the vote", func() bool { return len(w.about(w.ben, "job1", "1 of 2", "ana")) > 0 })
		bens = w.awaitCard(w.ben, "job1", 1)
	}
	require.Len(w, w.about(w.ben, "job1"), 1, "a vote sends no new card")

	w.press(w.ben, bens, bens.allow())

	require.Equal(w, pb.Status_STATUS_ALLOWED, w.awaitSettled("job1").GetStatus())
	w.awaitOutcome(w.ana, "job1", chattext.AllowedOnce, "ana", "ben")
}
