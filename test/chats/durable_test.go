package chats_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/faketelegram"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestADurableRequestKeepsItsCardAndReminderAcrossARestart(t *testing.T) {
	t.Parallel()
	const config = `
reviewers: {ana: {accounts: {telegram: 42}}}
channels: {telegram: {}}
routes: [{reviewers: [ana], channels: [telegram], remind_after: 3s}]
`
	telegram := faketelegram.New(t)
	ana := telegram.User(42, "Ana")
	stack := teststack.New(t, teststack.Options{Config: config, Env: []string{"APPROVALD_CHANNEL_LANGUAGE=en"}})
	stack.StartProcess("approval-telegram", telegram.Env())
	telegram.WaitPolling()
	for id, durable := range map[string]bool{"kept": true, "lost": false} {
		_, err := stack.Client("agent").Approvals().RequestApproval(t.Context(),
			&approvaldv1.RequestApprovalRequest{Id: id, Action: sdk.Command("/srv", "touch", id), Durable: durable})
		require.NoError(t, err)
	}
	card, lost := cardOf(ana, "kept"), cardOf(ana, "lost")

	stack.Restart()

	assert.Contains(t, lost.WaitRetired().Text, "restart")
	ana.Chat.WaitFor("Still waiting", "kept")
	assert.Contains(t, ana.Press(card, "Allow once").Answer().Text, "Recorded")
	assert.Contains(t, card.WaitRetired().Text, "ana (telegram)")
	assert.Equal(t, approvaldv1.Status_STATUS_ALLOWED, stack.Get("kept").GetStatus())
}
