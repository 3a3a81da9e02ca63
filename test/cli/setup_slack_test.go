package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/fakeslack"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestSetupLeadsFromASlackManifestToADeniedPush(t *testing.T) {
	w, slack := newUser(t, "approval-slack"), fakeslack.New(t)
	ana := slack.User("U0ANA")

	tm := w.onTerminal("setup", "--channel", "slack", "--name", "ana", "--hook", "claude", "--api-url", slack.URL)
	t.Cleanup(func() { tm.Stop() })
	tm.await("socket_mode_enabled: true")
	for attempt, appToken := range []string{"xapp-1-mistyped", slack.AppToken} {
		for _, asked := range [][2]string{{"Paste the bot token", slack.BotToken}, {"Paste the app token", appToken}} {
			teststack.Await(t, asked[0], func() bool { return strings.Count(tm.screen(), asked[0]) > attempt })
			tm.press(asked[1] + "\n")
		}
	}
	ana.Send(awaitCode(t, tm.screen))
	ana.Press(ana.DM.WaitForCard("Test card"), "Allow once")
	tm.await("the app token is wrong", "Run approvald in this terminal now?")
	tm.press("y\n")
	tm.await("approvald is up")
	teststack.Await(t, "the worker", w.workerAttached)

	hook := w.asClaudeCode()
	ana.DenyWithNote(ana.DM.WaitForCard("git push origin main"), "open a pull request instead")
	hook.denies("denied by ana: open a pull request instead")
	ana.DM.WaitFor("git push origin main", "Denied")

	tm.press("\x03")
	require.Zero(t, tm.Wait())
	assert.NotContains(t, tm.screen(), slack.BotToken)
	assert.NotContains(t, tm.screen(), slack.AppToken)
}
