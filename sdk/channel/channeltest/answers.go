package channeltest

import (
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk/channel"
)

func aPressSettlesAndEveryCardShowsWhoWon(w *world) {
	w.startWorker()
	w.ask("both", "job1")
	anas := w.awaitCard(w.ana, "job1", 1)
	w.awaitCard(w.ben, "job1", 1)
	assert.True(w, holds(anas.Text, "touch job1"), "the card shows the command")
	require.Len(w, anas.Buttons, 2, "allow once and deny")

	w.press(w.ana, anas, anas.allow())

	outcome := w.awaitSettled("job1").GetOutcome()
	assert.Equal(w, pb.Decision_DECISION_ALLOW_ONCE, outcome.GetDecision())
	assert.Equal(w, "ana", outcome.GetResolver().GetName())
	assert.Equal(w, w.channel, outcome.GetResolver().GetSurface())
	w.awaitOutcome(w.ana, "job1", chattext.AllowedOnce, "ana")
	w.awaitOutcome(w.ben, "job1", chattext.AllowedOnce, "ana")
	w.awaitIdle()
	messages := 2
	if w.subject.Edits {
		messages = 1
	}
	assert.Len(w, w.Messages(w.ben), messages, "the outcome is shown once")
}

func aLatePressIsToldTheWinner(w *world) {
	w.startWorker()
	w.ask("both", "job1")
	anas, bens := w.awaitCard(w.ana, "job1", 1), w.awaitCard(w.ben, "job1", 1)
	w.press(w.ana, anas, anas.allow())
	w.awaitSettled("job1")

	w.press(w.ben, bens, bens.deny())

	w.awaitTold(w.ben, w.ben, opening(chattext.AlreadySettled), opening(chattext.AllowedOnce), "ana")
	assert.Equal(w, pb.Status_STATUS_ALLOWED, w.approvald.get("job1").GetStatus())
}

func theLongestIDWorks(w *world) {
	w.startWorker()
	// They differ only at the end, so a shortened id would answer the wrong one.
	first, second := strings.Repeat("x", 127)+"1", strings.Repeat("x", 127)+"2"
	w.ask("solo", first)
	w.ask("solo", second)
	card := w.awaitCard(w.ana, second, 1)

	w.press(w.ana, card, card.allow())

	assert.Equal(w, pb.Status_STATUS_ALLOWED, w.awaitSettled(second).GetStatus())
	w.requirePending(first)
	w.awaitOutcome(w.ana, second, chattext.AllowedOnce)
}

func aStrangerIsToldTheirIDAndChangesNothing(w *world) {
	if w.subject.SharedChat == "" {
		w.Skip("the channel has no shared chats")
	}
	w.channel += "/group"
	group := channel.Chat{ID: w.subject.SharedChat, Shared: true}
	w.startWorker()
	w.ask("group", "job1")
	card := w.awaitCard(group, "job1", 1)

	w.press(w.stranger, card, card.allow())

	w.awaitTold(w.stranger, group, opening(chattext.NotAReviewer), w.stranger.ID)
	w.requirePending("job1")
	assert.Len(w, w.liveCards(group, "job1"), 1, "the buttons stay")

	w.press(w.ana, card, card.deny())
	w.awaitOutcome(group, "job1", chattext.Denied, "ana")
}

func aForgedButtonChangesNothing(w *world) {
	w.startWorker()
	w.ask("solo", "job1")
	card := w.awaitCard(w.ana, "job1", 1)
	fields := strings.Split(card.allow(), ":")
	require.Len(w, fields, 5, "buttons carry the data that approvald gave them")
	forge := func(field int, value string) string {
		return strings.Join(append(append(fields[:field:field], value), fields[field+1:]...), ":")
	}
	forgeries := []string{"some other bot's data", forge(1, "2"), forge(2, "2"), forge(3, "0"), forge(4, "job"), forge(4, "job2")}

	for i, data := range forgeries {
		w.press(w.ana, card, data)
		await(w, "an answer to "+data, func() bool { return w.timesTold(w.ana, w.ana, opening(chattext.InvalidButton)) > i })
	}

	w.requirePending("job1")
}

func aRouteHidesRequestsFromOtherReviewers(w *world) {
	w.startWorker()
	w.ask("solo", "job1")
	w.awaitCard(w.ana, "job1", 1)

	w.Say(w.ben.ID, w.ben, "/pending", nil)
	w.awaitTold(w.ben, w.ben, opening(chattext.NothingPending))
	w.Say(w.ben.ID, w.ben, "/approve job1 allow-once", nil)
	w.awaitTold(w.ben, w.ben, opening(chattext.NotFound))

	w.requirePending("job1")
	assert.Empty(w, w.about(w.ben, "job1"))
}

func aTypedCommandAnswersAndATypoDoesNot(w *world) {
	w.startWorker()
	w.ask("solo", "job1")

	w.Say(w.ana.ID, w.ana, "/approve job1 alow", nil)
	w.awaitTold(w.ana, w.ana, opening(chattext.Usage))
	w.requirePending("job1")

	w.Say(w.ana.ID, w.ana, "/approve job1 deny use an upsert", nil)
	outcome := w.awaitSettled("job1").GetOutcome()
	assert.Equal(w, pb.Decision_DECISION_DENY, outcome.GetDecision())
	assert.Equal(w, "use an upsert", outcome.GetNote())
	w.awaitTold(w.ana, w.ana, opening(chattext.Recorded), opening(chattext.Denied))

	w.ask("solo", "job2")
	w.Say(w.ana.ID, w.ana, "/approve job2 deny 👩\u200d💻 use DB_PASSWORD=tulips", nil)
	assert.Equal(w, "👩\u200d💻 use DB_PASSWORD=***", w.awaitSettled("job2").GetOutcome().GetNote())
	w.awaitTold(w.ana, w.ana, opening(chattext.NoteMasked))
}

func helpSpellsCommandsAsTheyAreTyped(w *world) {
	w.startWorker()
	w.Say(w.stranger.ID, w.stranger, "/help", nil)
	w.awaitTold(w.stranger, w.stranger, w.spell("/pending"), w.spell("/invite CODE"))
}

func aReplyDeniesWithANoteAfterARestart(w *world) {
	if !w.subject.Replies {
		w.Skip("the channel has no replies")
	}
	worker := w.startWorker()
	w.ask("solo", "job1")
	w.ask("solo", "job2")
	card := w.awaitCard(w.ana, "job1", 1)
	w.awaitIdle()
	require.Zero(w, worker.stop(w.T), "exit status after SIGTERM")
	w.startWorker()

	w.Say(w.ana.ID, w.ana, "use an upsert", &card.Message)

	assert.Equal(w, "use an upsert", w.awaitSettled("job1").GetOutcome().GetNote())
	w.awaitOutcome(w.ana, "job1", chattext.Denied, "use an upsert")
	w.requirePending("job2")
}

func anInviteCodeEnrolsItsSender(w *world) {
	w.startWorker()
	w.ask("both", "job1")
	cleo := w.stranger
	w.Say(cleo.ID, cleo, "/id", nil)
	w.awaitTold(cleo, cleo, opening(chattext.YourID), cleo.ID)
	invite, err := w.admin.Admin().CreateInvite(w.Context(), &pb.CreateInviteRequest{Reviewer: "cleo"})
	require.NoError(w, err)

	w.Say(cleo.ID, cleo, invite.GetCode(), nil)
	w.awaitTold(cleo, cleo, opening(chattext.Enrolled), "cleo")
	w.Say(cleo.ID, cleo, "/pending", nil)
	card := w.awaitCard(cleo, "job1", 1)
	w.press(cleo, card, card.allow())

	w.awaitOutcome(cleo, "job1", chattext.AllowedOnce, "cleo")
}

func allowIsOfferedOnlyWithTheWholeRequest(w *world) {
	w.startWorker()
	w.askFor("solo", "job1", "echo '"+strings.Repeat("<a>&🙂", 1200)+"' theveryend", time.Hour)
	card := w.awaitCard(w.ana, "job1", 1)

	if len(w.about(w.ana, "theveryend")) == 0 {
		assert.Len(w, card.Buttons, 1, "a cut card offers only Deny")
		assert.True(w, holds(card.Text, opening(chattext.Incomplete)), "a cut card says so")
		w.awaitIdle()
		w.Say(w.ana.ID, w.ana, "/approve job1 allow-once", nil)
		await(w, "an answer to a typed Allow", func() bool {
			require.Equal(w, pb.Status_STATUS_PENDING, w.approvald.get("job1").GetStatus(), "the receipt of a cut card must be Partial")
			return w.timesTold(w.ana, w.ana, opening(chattext.Unread)) > 0
		})
	}
	w.press(w.ana, card, card.deny())
	w.awaitOutcome(w.ana, "job1", chattext.Denied)
}

func anExpiredCardSaysSo(w *world) {
	w.startWorker()
	w.ask("solo", "warmup")
	w.awaitCard(w.ana, "warmup", 1)
	w.awaitIdle()
	// On a busy machine a short deadline can pass before the card is sent, and then there rightly is none.
	id := "job"
	for timeout := time.Second; len(w.about(w.ana, "job")) == 0; timeout *= 2 {
		require.Less(w, timeout, patience, "no card arrived")
		id += "1"
		w.askFor("solo", id, "true", timeout)
		w.awaitSettled(id)
		w.awaitIdle()
	}
	w.awaitOutcome(w.ana, id, chattext.Expired)
}
