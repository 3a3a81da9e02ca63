package slack_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/fakeslack"
)

func TestACardShowsItsVotesAndKeepsWhatItOffered(t *testing.T) {
	w := start(t)
	w.Reload(strings.Replace(config, "channels: [slack]", "channels: [slack], approvals: 2", 1))
	w.slack.Inject(fakeslack.Fault{Method: "files.completeUploadExternal", Containing: ops, Error: "file_uploads_disabled"})
	id := w.ask(shell("echo " + strings.Repeat("word ", 2000)))
	card := w.ana.DM.WaitForCard(id)
	w.awaitIdle()

	w.ana.Press(card, "Vote to allow")

	assert.NotContains(t, w.ana.WaitTold("1 of 2"), "Allowed")
	assert.NotContains(t, w.ops.WaitForCard(id, "1 of 2", "ana").Labels(), "Vote to allow", "the channel never got the file")
	card = w.ben.DM.WaitForCard(id, "1 of 2", "ana", w.ben.DM.Messages()[0].File.Name)
	assert.Len(t, w.ben.DM.Messages(), 2, "one file and one card")
	require.Equal(t, pending, w.Get(id).GetStatus())

	w.ben.Press(card, "Vote to allow")
	assert.Equal(t, pb.Decision_DECISION_ALLOW_ONCE, w.outcome(id).GetDecision())
	w.ops.WaitFor(id, "Allowed once")
}

func TestARequestThatNeedsAPasskeyHasALinkAndNoAllow(t *testing.T) {
	w := start(t)
	w.Reload(strings.Replace(config, "channels: [slack]", "channels: [slack], step_up: passkey", 1))
	question := sdk.Question("What name?", "cart")
	question.GetQuestion().FreeText = true

	for _, action := range []*pb.Action{shell("make deploy"), question} {
		id := w.ask(action)
		card := w.ana.DM.WaitForCard(id, "passkey")
		var links, others []string
		for _, button := range card.Buttons {
			if button.URL == "" {
				others = append(others, button.Label)
				continue
			}
			links = append(links, button.URL)
			w.ana.PressButton(card, button) // Slack wants a link's press acknowledged too
		}
		assert.Equal(t, []string{"Deny", denyWithNote}, others)
		require.Len(t, links, 1)
		assert.Contains(t, links[0], "https://approve.example.com/")

		w.ana.Command(w.ana.DM, "approve "+id+" allow-once")
		w.ana.DenyWithNote(card, "not from here")
		assert.Equal(t, "not from here", w.outcome(id).GetNote())
	}
}
