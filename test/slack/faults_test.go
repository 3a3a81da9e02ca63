package slack_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/test/internal/fakeslack"
)

func TestAWrongTokenStopsTheWorkerAndIsNamed(t *testing.T) {
	w := start(t)
	for setting, message := range map[string]string{
		"APPROVALD_SLACK_BOT_TOKEN=xoxb-1-stale":        "the bot token is wrong (Slack says invalid_auth)",
		"APPROVALD_SLACK_APP_TOKEN=xapp-1-stale":        "the app token is wrong (Slack says invalid_auth)",
		"APPROVALD_SLACK_BOT_TOKEN=" + w.slack.AppToken: "the bot token is wrong (it must be one word that begins with xoxb-)",
		"APPROVALD_SLACK_APP_TOKEN=":                    "APPROVALD_SLACK_APP_TOKEN is not set",
	} {
		// Each would be a standby, which must not put off the news until it is needed.
		worker := w.launch(setting)
		assert.Equal(t, 78, worker.Wait(), message)
		assert.Contains(t, worker.Logs(), message)
	}

	w.slack.Revoke(w.slack.AppToken)
	w.slack.Disconnect("refresh_requested")
	assert.Equal(t, 78, w.worker.Wait())
	assert.Contains(t, w.worker.Logs(), "the app token is wrong (Slack says token_revoked)")
}

func TestAStandbyOpensNoSocketUntilItTakesOver(t *testing.T) {
	w := start(t)
	standby := w.launch()
	standby.AwaitLog("attached to approvald")
	id := w.ask(shell("make deploy"))
	card := w.ana.DM.WaitForCard(id)
	w.slack.Disconnect("warning")
	w.ana.Command(w.ops, "id")
	w.ana.WaitTold(ops)
	assert.Equal(t, 2, w.slack.Dials(), "the active worker's first socket, and the one that replaced it")

	// A form needs nothing of the worker that opened it.
	modal := w.ana.OpenModal(card, denyWithNote)
	assert.Zero(t, w.worker.Stop())
	assert.Empty(t, modal.Submit("not today"))
	assert.Equal(t, "not today", w.outcome(id).GetNote())
	assert.Equal(t, 3, w.slack.Dials())
}

func TestEveryCardGetsItsOutcomeWhateverSlackSays(t *testing.T) {
	w := start(t)
	w.slack.Inject(fakeslack.Fault{Method: "chat.postMessage", Times: 1, Body: `{"ok":false}`})
	id := w.ask(shell("make deploy"))
	card := w.ana.DM.WaitForCard(id)
	w.ben.DM.Delete(w.ben.DM.WaitForCard(id))
	w.ops.WaitForCard(id)
	w.slack.Inject(fakeslack.Fault{Method: "chat.update", Times: 1, RetryAfter: time.Second})
	w.slack.Inject(fakeslack.Fault{Method: "chat.update", Containing: ops, Error: "edit_window_closed"})

	w.ana.Press(card, "Deny")

	assert.Equal(t, card.TS, w.ana.DM.WaitFor(id, "Denied").TS, "the card is edited")
	w.ben.DM.WaitFor(id, "Denied")
	w.ops.WaitFor(id, "Denied")

	w.ops.RemoveBot()
	w.ask(shell("make docs"))
	w.worker.AwaitLog("not_in_channel: send /invite @approvald")
}
