package channeltest

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

var claimed = &pb.RequesterContext{Program: "Tinker", Project: "shop", Branch: "main", SessionLabel: "s7", Task: "mend the cart"}

// question asks ana, and returns her card.
func (w *world) question(id string, action *pb.Action) card {
	w.Helper()
	action.AgentId, action.Context = "solo", claimed
	_, err := w.admin.Approvals().RequestApproval(w.Context(), &pb.RequestApprovalRequest{Id: id, Action: action})
	require.NoError(w, err)
	return w.awaitCard(w.ana, id, 1)
}

func (w *world) awaitAnswer(id string) *pb.Answer {
	w.Helper()
	return w.awaitSettled(id).GetOutcome().GetAnswer()
}

func aChoiceAnswersAndAStaleOrForgedOneDoesNot(w *world) {
	w.startWorker()
	asked := w.question("job1", sdk.Question("Which store?", "Postgres", "SQLite"))
	require.Len(w, asked.Buttons, 3, "the choices and Deny")
	assert.True(w, holds(asked.Text, "Which store?", "Postgres", "SQLite", chattext.ClaimedOrigin.In("en"), "Tinker", "shop", "s7", "mend the cart"), asked.Text)
	w.ask("solo", "job2")
	w.awaitCard(w.ana, "job2", 1)

	stamp := strings.Split(asked.Buttons[0], ":")[2]
	for i, forged := range []string{"q1:3:" + stamp + ":job1", "q1:0:" + stamp + ":job1", "q1:1:older:job1", "q1:1:" + stamp + ":job2"} {
		w.press(w.ana, asked, forged)
		await(w, forged+" to be refused", func() bool { return w.timesTold(w.ana, w.ana, opening(chattext.InvalidButton)) > i })
	}
	w.requirePending("job1")
	w.requirePending("job2")

	w.press(w.ana, asked, asked.Buttons[1])
	assert.Equal(w, []string{"SQLite"}, w.awaitAnswer("job1").GetChoices())
	w.awaitOutcome(w.ana, "job1", chattext.Answered, "ana", "SQLite")
	w.press(w.ana, asked, asked.Buttons[0])
	w.awaitTold(w.ana, w.ana, opening(chattext.AlreadySettled))
}

func severalChoicesArePickedAndThenSent(w *world) {
	w.startWorker()
	var labels []string
	for i := range 20 {
		labels = append(labels, fmt.Sprint("region ", i+1))
	}
	action := sdk.Question("Where to?", labels...)
	action.GetQuestion().Multiple = true
	asked := w.question("job1", action)
	require.Len(w, asked.Buttons, 22, "the most choices there can be, Send and Deny")

	w.press(w.ana, asked, asked.Buttons[20])
	w.awaitTold(w.ana, w.ana, opening(chattext.NonePicked))
	for _, choice := range []int{19, 1, 4, 1} {
		w.press(w.ana, asked, asked.Buttons[choice])
	}
	w.awaitTold(w.ana, w.ana, chattext.Picked.Fill("en", "5, 20"))
	w.requirePending("job1")

	w.press(w.ana, asked, asked.Buttons[20])
	assert.Equal(w, []string{"region 5", "region 20"}, w.awaitAnswer("job1").GetChoices())
}

func aTypedAnswerCountsOnlyIfItIsOnOffer(w *world) {
	w.startWorker()
	w.question("job1", sdk.Question("Which store?", "Postgres", "SQLite"))
	w.ask("solo", "job2")

	for text, help := range map[string]chattext.Phrase{
		"/answer job1 MySQL": chattext.NotAChoice, "/answer job2 1": chattext.TakesNoAnswer,
	} {
		w.Say(w.ana.ID, w.ana, text, nil)
		w.awaitTold(w.ana, w.ana, opening(help))
	}
	// With two requests waiting, a bare choice could be meant for either.
	for i, text := range []string{"/approve job1 allow-once", "1"} {
		w.Say(w.ana.ID, w.ana, text, nil)
		await(w, "help for "+text, func() bool { return w.timesTold(w.ana, w.ana, "To answer a question") > i })
	}
	w.requirePending("job1")
	w.requirePending("job2")

	w.Say(w.ana.ID, w.ana, "/answer job1 sqlite", nil)
	assert.Equal(w, []string{"SQLite"}, w.awaitAnswer("job1").GetChoices())
}

func aReplyToAQuestionIsItsAnswer(w *world) {
	if !w.subject.Replies {
		w.Skip("the platform does not report replies")
	}
	w.startWorker()
	closed := w.question("job1", sdk.Question("Which store?", "Postgres", "SQLite"))
	w.awaitIdle() // a reply is traced by the receipt
	w.Say(w.ana.ID, w.ana, "neither", &closed.Message)
	w.awaitTold(w.ana, w.ana, opening(chattext.NotAChoice))
	w.Say(w.ana.ID, w.ana, "2", &closed.Message)
	assert.Equal(w, []string{"SQLite"}, w.awaitAnswer("job1").GetChoices())

	action := sdk.Question("What name?")
	action.GetQuestion().FreeText = true
	open, denied := w.question("job2", action), w.question("job3", action)
	w.awaitIdle()
	w.Say(w.ana.ID, w.ana, "no prefix, just cart", &open.Message)
	assert.Equal(w, "no prefix, just cart", w.awaitAnswer("job2").GetText())
	w.awaitOutcome(w.ana, "job2", chattext.Answered, "no prefix, just cart")
	w.Say(w.ana.ID, w.ana, "/deny ask later", &denied.Message)
	assert.Equal(w, pb.Status_STATUS_DENIED, w.awaitSettled("job3").GetStatus())
}

func aQuestionIsAnsweredOnlyWithAllOfItShown(w *world) {
	w.startWorker()
	for i, lines := range []int{3, 5_000, 150_000} {
		id, action := fmt.Sprint("job", i), sdk.Question("Ship it?", "Now", "Tonight")
		action.Attachments = []*pb.Attachment{{Name: "plan", Content: []byte(strings.Repeat("add a thing\n", lines) + "drop the rest")}}
		asked := w.question(id, action)
		w.awaitIdle()
		whole := holds(asked.Text, "drop the rest")
		assert.True(w, whole || lines > 3, "a short attachment is shown")
		assert.Equal(w, whole, len(asked.Buttons) > 1, "%d lines", lines)

		refused := w.timesTold(w.ana, w.ana, opening(chattext.Unread))
		w.Say(w.ana.ID, w.ana, "/answer "+id+" now", nil)
		if whole {
			assert.Equal(w, []string{"Now"}, w.awaitAnswer(id).GetChoices())
			continue
		}
		await(w, "the answer to be refused", func() bool { return w.timesTold(w.ana, w.ana, opening(chattext.Unread)) > refused })
		w.requirePending(id)
	}
}

func aNoticeHasNoButtons(w *world) {
	w.startWorker()
	_, err := w.admin.Notify(w.Context(), &pb.NotifyRequest{Text: "The build is green", AgentId: "solo", Context: claimed})
	require.NoError(w, err)

	w.awaitTold(w.ana, w.ana, "The build is green", "Tinker")
	w.awaitIdle()
	assert.Empty(w, w.about(w.ana, "The build is green")[0].Buttons)
	assert.Empty(w, w.Messages(w.ben), "the route is ana's alone")
}
