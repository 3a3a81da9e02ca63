package telegram_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/faketelegram"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestAnAnswerLandsWhileTheCardIsStillBeingSent(t *testing.T) {
	for name, stage := range map[string]faketelegram.Stage{"before it shows": faketelegram.Before, "before its receipt": faketelegram.After} {
		t.Run(name, func(t *testing.T) {
			r := start(t, config(toAna))
			defer r.finish()
			sending := r.telegram.Hold(stage, "sendMessage", 0)
			approval := r.ask("make deploy")
			sending.Wait()
			r.Resolve(approval, deny, "")
			sending.Release()
			assert.Equal(t, 1, r.ana.Chat.WaitFor("Denied", approval.GetId()).Edits)
		})
	}
}

func TestATapLandsBeforeItsCardsReceipt(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	sending := r.telegram.Hold(faketelegram.After, "sendMessage", 0)
	card := cardOf(r.ana.Chat, r.ask("make deploy"))
	assert.Contains(t, r.ana.Press(card, "Allow once").Answer().Text, "Recorded")
	sending.Release()
	assert.Contains(t, card.WaitRetired().Text, "Allowed once")
}

func TestAWorkerKilledAfterSending(t *testing.T) {
	t.Run("and reporting", func(t *testing.T) {
		r := start(t, config(toAna))
		defer r.finish()
		approval := r.ask("make deploy")
		card := cardOf(r.ana.Chat, approval)
		r.awaitQuiet()
		r.worker.Kill()
		r.Resolve(approval, allowOnce, "")
		r.startWorker()
		assert.Contains(t, card.WaitRetired().Text, "Allowed once")
		assert.Len(t, r.ana.Chat.Messages(), 1)
	})
	t.Run("but before reporting", func(t *testing.T) {
		r := start(t, config(toAna))
		defer r.finish()
		sending := r.telegram.Hold(faketelegram.After, "sendMessage", 0)
		approval := r.ask("make deploy")
		sending.Wait()
		r.worker.Kill()
		unrecorded := cardOf(r.ana.Chat, approval)

		r.startWorker()
		repeat := r.ana.Chat.WaitUntil("the card again", func(m faketelegram.Message) bool { return m.ID > unrecorded.ID })
		r.ana.Press(repeat, "Deny").Answer()
		repeat.WaitRetired()
		// Nobody knew of the first card. A tap on it tells the truth, and gets it edited too.
		assert.Contains(t, r.ana.Press(unrecorded, "Allow once").Answer().Text, "Already settled. ⛔ Denied")
		assert.Contains(t, unrecorded.WaitRetired().Text, "Denied")
	})
}

func TestApprovaldKilledBetweenTheDecisionAndTheEdit(t *testing.T) {
	for name, workerDies := range map[string]bool{"alone": false, "with the worker": true} {
		t.Run(name, func(t *testing.T) {
			r := start(t, config(toAna))
			defer r.finish()
			approval := r.ask("make deploy")
			card := cardOf(r.ana.Chat, approval)
			r.awaitQuiet()
			editing := r.telegram.Hold(faketelegram.Before, "editMessageText", 0)
			r.ana.Press(card, "Allow once").Answer()
			editing.Wait()
			r.Kill()
			if workerDies {
				r.worker.Kill()
				r.Start()
				require.True(t, card.Now().Live())
				r.startWorker()
			} else {
				r.expectRefusals("Bad Gateway")
				lift := r.telegram.Inject(faketelegram.Fault{Method: "editMessageText", ProxyPage: true})
				editing.Release()
				r.worker.AwaitLog("task failed")
				lift()
				r.Start()
			}
			assert.Contains(t, card.WaitRetired().Text, "Allowed once")
		})
	}
}

func TestAStandbyTakesOver(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	active := r.worker
	r.startWorker()
	earlier := r.ask("make deploy")
	card := cardOf(r.ana.Chat, earlier)
	r.awaitQuiet()
	require.Len(t, r.channelStatus().GetWorkers(), 2)
	require.Len(t, r.ana.Chat.Messages(), 1)
	for _, poll := range r.telegram.Calls("getUpdates") {
		require.Empty(t, poll.Error, "a standby does not poll")
	}

	active.Kill()
	r.expectRefusals("terminated by other getUpdates") // Telegram may not yet know that the first poll is dead
	assert.Contains(t, r.ana.Press(card, "Allow once").Answer().Text, "Recorded")
	card.WaitRetired()
	cardOf(r.ana.Chat, r.ask("make clean"))
}

func TestATapWhileApprovaldIsDownClaimsNothing(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	approval := r.ask("make deploy")
	card := cardOf(r.ana.Chat, approval)
	r.awaitQuiet()
	r.Kill()
	answer := r.ana.Press(card, "Allow once").Answer()
	assert.Contains(t, answer.Text, "nothing was recorded")
	assert.True(t, answer.Alert)
	assert.Zero(t, card.Now().Edits)

	r.Start()
	assert.Contains(t, card.WaitRetired().Text, "Cancelled by a restart")
	assert.Equal(t, cancelled, r.status(approval))
}

func TestARestartMarksEveryCardAndALateTapIsToldSo(t *testing.T) {
	for name, stop := range map[string]func(*teststack.Stack){"crash": (*teststack.Stack).Kill, "shutdown": (*teststack.Stack).Stop} {
		t.Run(name, func(t *testing.T) {
			r := start(t, config(toAna))
			defer r.finish()
			var cards []faketelegram.Message
			for _, command := range []string{"rm a.tmp", "rm b.tmp", "rm c.tmp"} {
				cards = append(cards, cardOf(r.ana.Chat, r.ask(command)))
			}
			stop(r.Stack)
			r.Start()
			for _, card := range cards {
				assert.Contains(t, card.WaitRetired().Text, "Cancelled by a restart")
			}
			// A shutdown retires the cards itself, so they do not show that the worker is back.
			teststack.Await(t, "the worker to attach again", func() bool { return len(r.channelStatus().GetWorkers()) > 0 })
			assert.Contains(t, r.ana.Press(cards[1], "Allow once").Answer().Text, "Cancelled by a restart")
		})
	}
}

func TestATapTooOldToAcknowledgeBlocksNothingAndIsNotReplayed(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	r.expectRefusals("query is too old")
	old, live := r.ask("rm a.tmp"), r.ask("rm b.tmp")
	oldCard, liveCard := cardOf(r.ana.Chat, old), cardOf(r.ana.Chat, live)
	r.Resolve(old, deny, "")
	acknowledging := r.telegram.Hold(faketelegram.Before, "answerCallbackQuery", 0)
	tap := r.ana.Press(oldCard, "Allow once")
	acknowledging.Wait()
	r.telegram.Advance(time.Minute)
	assert.Contains(t, r.ana.Press(liveCard, "Allow once").Answer().Text, "Recorded", "while the first is still unanswered")

	acknowledgements := func() []faketelegram.Call {
		return slices.DeleteFunc(r.telegram.Calls("answerCallbackQuery"), func(c faketelegram.Call) bool {
			return c.Params["callback_query_id"] != tap.ID()
		})
	}
	acknowledging.Release()
	teststack.Await(t, "the refusal", func() bool { return len(acknowledgements()) > 0 })
	r.telegram.WaitConfirmed()
	require.Zero(t, r.worker.Stop())
	r.startWorker()
	r.ana.Send("/id").WaitReply()
	r.awaitQuiet()
	require.Zero(t, r.worker.Stop())
	require.Len(t, acknowledgements(), 1)
	assert.Contains(t, acknowledgements()[0].Error, "query is too old")
}

func TestOneBlockedChatHoldsUpNoOther(t *testing.T) {
	for name, block := range map[string]func(*rig) (lift func()){
		"blocked": func(r *rig) func() {
			r.expectRefusals("blocked by the user")
			r.ana.Chat.Block()
			return func() {
				teststack.Await(r.t, "the failure", func() bool { return r.channelStatus().GetLastError() != "" })
				assert.Contains(r.t, r.channelStatus().GetLastError(), "the reviewer has to unblock the bot")
			}
		},
		"hanging": func(r *rig) func() { return r.telegram.Hold(faketelegram.Before, "sendMessage", r.ana.ID).Release },
		"flooded": func(r *rig) func() {
			r.expectRefusals("Too Many Requests")
			return r.telegram.Inject(faketelegram.Fault{ChatID: r.ana.ID, RetryAfter: time.Second})
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, config(toBoth))
			defer r.finish()
			defer block(r)()
			for _, command := range []string{"rm a.tmp", "rm b.tmp"} {
				card := cardOf(r.ben.Chat, r.ask(command))
				r.ben.Press(card, "Deny").Answer()
				card.WaitRetired()
			}
			assert.Empty(t, r.ana.Chat.Messages())
		})
	}
}

func TestACardMissedWhileTheBotWasBlockedIsMendedByATap(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	r.expectRefusals("blocked by the user")
	approval := r.ask("make deploy")
	card := cardOf(r.ana.Chat, approval)
	r.ana.Chat.Block()
	r.Resolve(approval, deny, "")
	r.awaitQuiet()
	r.ana.Chat.Unblock()
	assert.Contains(t, r.ana.Press(card, "Allow once").Answer().Text, "Already settled. ⛔ Denied")
	card.WaitRetired()
}

func TestABurstStaysWithinTelegramsRateLimit(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish() // fails on any 429
	var last *approvaldv1.Approval
	for _, name := range "abcdefghij" {
		last = r.ask("rm " + string(name))
	}
	cardOf(r.ana.Chat, last)
	r.awaitQuiet()
	assert.Len(t, r.ana.Chat.Messages(), 10)
}

func TestAnOutageOfTelegramLosesNothing(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	r.expectRefusals("Bad Gateway")
	lift := r.telegram.Inject(faketelegram.Fault{ProxyPage: true})
	r.eve.Send("/id") // ends the poll that is under way
	approval := r.ask("make deploy")
	r.worker.AwaitLog("task failed")
	r.worker.AwaitLog("cannot listen")
	assert.NotContains(t, r.channelStatus().GetLastError(), r.telegram.Token)
	lift()

	card := cardOf(r.ana.Chat, approval)
	r.telegram.Inject(faketelegram.Fault{Method: "editMessageText", Times: 1, LoseReply: true})
	r.ana.Press(card, "Allow once")
	card.WaitRetired()
	r.awaitQuiet()
	assert.Len(t, r.ana.Chat.Messages(), 1, "the repeated edit counts as a success")
}

func TestTheOutcomeFollowsACardThatCannotShowIt(t *testing.T) {
	for name, spoil := range map[string]func(*rig, faketelegram.Message){
		"deleted": func(r *rig, card faketelegram.Message) {
			r.expectRefusals("message to edit not found")
			card.Chat.Delete(card)
		},
		"new text refused": func(r *rig, _ faketelegram.Message) {
			r.inject(faketelegram.Fault{Method: "editMessageText", Code: http.StatusBadRequest, Description: "MESSAGE_TOO_LONG"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, config(toAna))
			defer r.finish()
			approval := r.ask("make deploy")
			card := cardOf(r.ana.Chat, approval)
			spoil(r, card)
			assert.Contains(t, r.ana.Press(card, "Deny").Answer().Text, "Recorded")
			assert.Greater(t, r.ana.Chat.WaitFor("Denied", approval.GetId()).ID, card.ID)
		})
	}
}

func TestANewBotLeavesTheOldBotsMessageIDsAlone(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	approval := r.ask("make deploy")
	cardOf(r.ana.Chat, approval)
	require.Zero(t, r.worker.Stop())

	r.telegram = faketelegram.New(t)
	r.ana = r.telegram.User(42, "Ana")
	r.startWorker()
	unrelated := cardOf(r.ana.Chat, r.ask("make clean"))
	r.Resolve(approval, deny, "")
	r.ana.Chat.WaitFor("Denied", approval.GetId())
	assert.Zero(t, unrelated.Now().Edits)
}
