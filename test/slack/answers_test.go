package slack_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/fakeslack"
)

func TestFormsTakeNotesAndAnswers(t *testing.T) {
	w := start(t)
	other := w.ask(shell("make docs"))
	id := w.ask(shell("make deploy"))
	card := w.ops.WaitForCard(id)

	assert.Contains(t, w.eve.OpenModal(card, denyWithNote).Submit("mine now"), "U0EVE", "a stranger's form stays open, with their id")
	require.Equal(t, pending, w.Get(id).GetStatus())

	// Neither a first word that is an id nor one that agrees changes what the form does.
	note := other + " ok <first> & then\nthis"
	require.Empty(t, w.ana.OpenModal(card, denyWithNote).Submit(note))
	assert.Equal(t, pb.Decision_DECISION_DENY, w.outcome(id).GetDecision())
	assert.Contains(t, w.outcome(id).GetNote(), other+" ok <first> & then")
	assert.Equal(t, pending, w.Get(other).GetStatus())
	assert.NotContains(t, w.ops.WaitFor(id, "Denied", "ana").Labels(), denyWithNote)

	question := sdk.Question("What name?", "cart")
	question.GetQuestion().FreeText = true
	id = w.ask(question)
	card = w.ben.DM.WaitForCard(id)
	assert.NotEmpty(t, w.ben.OpenModal(card, writeAnswer).Submit(" "), "a blank answer is none")
	require.Equal(t, pending, w.Get(id).GetStatus(), "nor is it a denial")
	require.Empty(t, w.ben.OpenModal(card, writeAnswer).Submit("basket"))
	assert.Equal(t, "basket", w.outcome(id).GetAnswer().GetText())

	modal := w.ana.OpenModal(w.ana.DM.WaitForCard(other), denyWithNote)
	w.Kill()
	assert.NotEmpty(t, modal.Submit("a long reason"), "the note stays in its form while approvald is down")
}

func TestOnlyTheWorkspacesOwnPeopleAreHeard(t *testing.T) {
	w := start(t, "APPROVALD_SLACK_TEAMS=t0sister")
	id := w.ask(shell("make deploy"))
	card := w.ops.WaitForCard(id)
	namesake := w.slack.Outsider("T0GUEST", "U0ANA")

	namesake.Press(card, "Allow once")
	namesake.WaitTold("only members of the workspace")
	namesake.Send(" /approve " + id + " allow-once")
	typed := func(fields map[string]any) map[string]any {
		event := map[string]any{"type": "message", "channel": w.ana.DM.ID, "user": "U0ANA", "text": "/approve " + id + " allow-once"}
		maps.Copy(event, fields)
		return event
	}
	w.slack.SendEvent("Ev1", 0, typed(map[string]any{"bot_id": "B1"}))
	w.slack.SendEvent("Ev2", 0, typed(map[string]any{"subtype": "message_changed"}))
	w.slack.SendEvent("Ev3", 0, typed(map[string]any{"user_team": ""}))
	w.slack.SendEvent("Ev4", 0, typed(map[string]any{"type": "an_event_of_next_year"}))
	w.slack.SendEvent("Ev5", 0, typed(map[string]any{"text": "/id"}))
	w.slack.SendEvent("Ev5", 1, typed(nil))
	// One person's events are handled in order, so the answer to this one shows that the others are done.
	w.ana.Command(w.ops, "id")
	w.ana.WaitTold("U0ANA", ops)
	require.Equal(t, pending, w.Get(id).GetStatus())

	w.slack.Outsider("T0SISTER", "U0BEN").Press(card, "Deny")
	assert.Equal(t, "ben", w.outcome(id).GetResolver().GetName())
}

func TestAReplyInACardsThreadIsReadAsItWasTyped(t *testing.T) {
	w := start(t)
	id := w.ask(shell("make deploy"))
	card := w.ana.DM.WaitForCard(id)
	w.awaitIdle()

	w.ana.Reply(card, "👍🏽")
	hint := w.ana.DM.WaitFor("a reply cannot allow")
	assert.Equal(t, card.TS, hint.Thread)
	require.Equal(t, pending, w.Get(id).GetStatus())

	w.ana.Reply(card, "run a && b <in, see https://wiki.example/x?a=1&b=2")
	assert.Equal(t, "run a && b <in, see https://wiki.example/x?a=1&b=2", w.outcome(id).GetNote())
}

func TestARequestsTextStaysText(t *testing.T) {
	w := start(t)
	const text = "<!channel> @here <@U0BEN> <https://evil.example|docs> https://evil.example *bold* ``` &amp; :smile:"
	command, question := shell("echo '"+text+"'"), sdk.Question(text, text, strings.Repeat("🙂", 50))
	command.Context = &pb.RequesterContext{Program: "<!here>", Task: text}

	for _, action := range []*pb.Action{command, question} {
		id := w.ask(action)
		card := w.ops.WaitForCard(id, text)
		assert.NotContains(t, card.Notification, "evil")
		assert.Empty(t, card.Live)
		w.ana.Command(w.ops, "deny "+id+" "+text)
		assert.Empty(t, w.ops.WaitFor(id, "Denied").Live)
	}
	for _, call := range w.slack.Calls("chat.postMessage") {
		assert.Equal(t, []string{"false", "false", ""}, []string{call.Params["unfurl_links"], call.Params["unfurl_media"], call.Error})
	}
}

func TestACardOffersAllowOnlyWithAllOfItsRequest(t *testing.T) {
	w := start(t)
	long := func() string { return w.ask(shell("echo " + strings.Repeat("word ", 2000) + "theveryend")) }

	id := long()
	card := w.ana.DM.WaitForCard(id)
	file := w.ana.DM.Messages()[0].File
	require.NotNil(t, file, "the file goes first")
	assert.Contains(t, file.Content, "theveryend")
	assert.Contains(t, card.Text, file.Name)
	w.awaitIdle()
	w.ana.Press(card, "Allow once")
	w.ana.DM.WaitFor(id, "Allowed once", file.Name)

	for _, fault := range []fakeslack.Fault{
		{Method: "files.completeUploadExternal", Error: "file_uploads_disabled"},
		{Method: "files.getUploadURLExternal", Error: "missing_scope"},
		{Method: "chat.postMessage", Containing: "word word", Error: "invalid_blocks"},
	} {
		lift := w.slack.Inject(fault)
		id = long()
		card = w.ana.DM.WaitForCard(id)
		w.awaitIdle()
		lift()
		assert.NotContains(t, card.Labels(), "Allow once", fault.Error)
		assert.Contains(t, card.Labels(), "Deny", fault.Error)
	}
	w.ana.Command(w.ana.DM, "approve "+id+" allow-once")
	w.ana.Command(w.ana.DM, "deny "+id)
	assert.Equal(t, pb.Decision_DECISION_DENY, w.outcome(id).GetDecision())
}
