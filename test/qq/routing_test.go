package qq_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/fakeqq"
)

func TestARequestReachesOnlyItsOwnReviewer(t *testing.T) {
	const config = `
channels: {qq: {}}
reviewers: {ana: {accounts: {qq: [OPENID_A]}}, ben: {accounts: {qq: [OPENID_B]}}}
routes:
  - {match: {agents: [billing]}, reviewers: [ana], channels: [qq]}
  - {match: {agents: [blog]}, reviewers: [ben], channels: [qq]}
`
	run(t, setup{config: config}, func(w *world) {
		approval := w.request(w.Dial(w.NewAgentToken("billing")), &pb.RequestApprovalRequest{Action: shell("refund 4711")})
		card := w.card(anasChat, approval)

		w.answer(w.qq.Say(bensChat, ben, "/pending"))
		w.answer(w.qq.Say(bensChat, ben, "/approve "+approval.GetId()+" allow-once"))
		w.answer(w.qq.PressData(bensChat, ben, card.Buttons[0].Data).Event)
		w.requirePending(approval)
		assert.Zero(t, w.count(bensChat, "refund"))
	})
}

func TestAHundredRepeatsSendAtMostThreeCards(t *testing.T) {
	run(t, setup{}, func(w *world) {
		first := w.ask("df -h")
		for range 99 {
			w.ask("df -h")
		}
		w.card(anasChat, w.request(w.Dial(w.NewAgentToken("other")), &pb.RequestApprovalRequest{Action: shell("uptime")}))
		assert.LessOrEqual(t, w.count(anasChat, "df -h"), 3)

		w.tap(w.card(anasChat, first), ana, allowOnce)
		w.AwaitPending(100)
		consume := &pb.ConsumeApprovalRequest{Id: first.GetId(), Action: shell("df -h")}
		_, err := w.agent.Approvals().ConsumeApproval(t.Context(), consume)
		require.NoError(t, err)
		_, err = w.agent.Approvals().ConsumeApproval(t.Context(), consume)
		assert.Error(t, err)
	})
}

func TestOneReminderIsSentAndTheOldCardStillCounts(t *testing.T) {
	const config = `
channels: {qq: {}}
reviewers: {ana: {accounts: {qq: [OPENID_A]}}}
routes: [{reviewers: [ana], channels: [qq], remind_after: 1s}]
`
	run(t, setup{config: config}, func(w *world) {
		approval := w.ask("df -h")
		card := w.card(anasChat, approval)
		w.qq.WaitMessage(anasChat, "仍在等待", approval.GetId())
		w.qq.WaitMessage(anasChat, "仍在等待", w.ask("uptime").GetId())
		assert.Equal(t, 1, w.count(anasChat, "仍在等待", approval.GetId()))
		w.tap(card, ana, allowOnce)
		w.awaitStatus(approval, pb.Status_STATUS_ALLOWED)
	})
}

func TestABlockedOrHangingChatHoldsUpNoOther(t *testing.T) {
	for name, fault := range map[string]fakeqq.Fault{"blocked": {Code: 40054004}, "hanging": {Hold: true}, "rate limited": {Status: 429}} {
		t.Run(name, func(t *testing.T) {
			run(t, setup{config: anaAndBen}, func(w *world) {
				fault.Endpoint, fault.Chat = fakeqq.Send, anasChat
				blocked := w.qq.Inject(fault)
				first := w.ask("df -h")
				blocked.Wait(1)
				for _, approval := range []*pb.Approval{first, w.ask("uptime")} {
					w.tap(w.card(bensChat, approval), ben, allowOnce)
					w.qq.WaitMessage(bensChat, allowed, approval.GetId())
				}
				assert.Empty(t, w.qq.Messages(anasChat))
			})
		})
	}
}

func TestAnOutcomeThatAChatRefusesFollowsWhenSomeoneNextWrites(t *testing.T) {
	run(t, setup{}, func(w *world) {
		approval := w.ask("df -h")
		w.card(anasChat, approval)
		w.qq.SetPolicy(fakeqq.Policy{NoProactive: []fakeqq.Chat{anasChat}})
		w.Resolve(approval, pb.Decision_DECISION_DENY, "")
		w.worker.AwaitLog("40054013")
		w.answer(w.qq.Say(anasChat, ana, "hello"), denied, approval.GetId())
	})
}

func TestAChatThatRefusesProactiveMessagesCanAskForItsCards(t *testing.T) {
	run(t, setup{policy: &fakeqq.Policy{Domains: []string{pageHost}, NoProactive: []fakeqq.Chat{anasChat}}}, func(w *world) {
		approval := w.ask("df -h")
		w.worker.AwaitLog("turned off this bot's proactive messages")
		w.Approvald.AwaitLog("delivery failed")

		w.qq.Say(anasChat, ana, "/pending")
		w.tap(w.card(anasChat, approval), ana, allowOnce)
		w.awaitStatus(approval, pb.Status_STATUS_ALLOWED)
	})
}
