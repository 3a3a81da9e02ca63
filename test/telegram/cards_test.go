package telegram_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/faketelegram"
)

func links(m faketelegram.Message) (urls []string) {
	for _, button := range slices.Concat(m.Keyboard...) {
		if button.URL != "" {
			urls = append(urls, button.URL)
		}
	}
	return urls
}

func TestATapAllowsAndEveryCardShowsIt(t *testing.T) {
	r := start(t, config(toBoth))
	defer r.finish()
	approval := r.ask("rm -rf build && make deploy")
	anas, bens := cardOf(r.ana.Chat, approval), cardOf(r.ben.Chat, approval)
	assert.Equal(t, []string{"rm -rf build && make deploy"}, anas.Marked("pre"))
	assert.Contains(t, anas.Marked("code"), "/srv/shop")
	assert.Contains(t, anas.Text, "deletes recursively")
	assert.Len(t, anas.Marked("date_time"), 1)
	assert.Equal(t, []string{"Allow once", "Deny", "Allow always…", "Open"}, anas.Labels())
	assert.Equal(t, []string{publicURL + "/approve/" + approval.GetId()}, links(anas))

	answer := r.ana.Press(anas, "Allow once").Answer()
	assert.Contains(t, answer.Text, "Recorded")
	assert.False(t, answer.Alert)
	assert.Equal(t, allowed, r.status(approval))
	for _, card := range []faketelegram.Message{anas.WaitRetired(), bens.WaitRetired()} {
		assert.Contains(t, card.Text, "ana (telegram)")
		assert.Contains(t, card.Marked("pre"), "rm -rf build && make deploy")
		assert.Empty(t, card.Keyboard)
	}
	r.awaitQuiet()
	assert.Len(t, r.telegram.Messages(), 2, "an edited card needs no follow-up")
}

func TestWithoutASuggestionAllowAlwaysStoresTheExactGrant(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	r.ana.Press(cardOf(r.ana.Chat, r.ask("python3 -c pass")), "Allow always").Answer()
	assert.Equal(t, approvaldv1.Reason_REASON_GRANT, r.Open(shell("python3 -c pass")).GetOutcome().GetReason())
	r.awaitQuiet()
	assert.Len(t, r.ana.Chat.Messages(), 1)
}

func TestIDsOfEveryLengthFitAButton(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	// The two long ids differ only in their last character.
	ids := []string{"a:b", strings.Repeat("x", 127) + "1", strings.Repeat("x", 127) + "2"}
	var cards []faketelegram.Message
	for i, id := range ids {
		cards = append(cards, cardOf(r.ana.Chat, r.askAs(r.Client("agent"), id, fmt.Sprint("echo ", i), time.Hour)))
	}
	r.ana.Press(cards[0], "Deny").Answer()
	r.ana.Press(cards[2], "Allow once").Answer()
	for i, want := range []approvaldv1.Status{denied, pending, allowed} {
		assert.Equal(t, want, r.Get(ids[i]).GetStatus(), ids[i])
	}
}

func TestGroupsAndTopicsGetCardsAndOnlyReviewersCount(t *testing.T) {
	r := start(t, config(toAna, "-555", "-1001234567890/7", "-1001234567890/1"))
	defer r.finish()
	group, forum := r.telegram.Group(-555), r.telegram.Group(groupID, 7)
	approval := r.ask("make deploy")
	inGroup := cardOf(group, approval)
	inTopic := forum.WaitUntil("a card in topic 7", func(m faketelegram.Message) bool { return m.Topic == 7 })
	forum.WaitUntil("a card in General", func(m faketelegram.Message) bool { return m.Topic == 0 })

	refusal := r.eve.Press(inGroup, "Allow once").Answer()
	assert.True(t, refusal.Alert)
	assert.Contains(t, refusal.Text, "not a reviewer")
	assert.Contains(t, refusal.Text, "666")
	assert.Contains(t, r.ben.Press(inTopic, "Allow once").Answer().Text, "nothing changed", "Ben reviews, but not this route")
	assert.Contains(t, r.eve.Reply(inTopic, "no way").WaitReply().Text, "not a reviewer")
	assert.Equal(t, pending, r.status(approval))
	assert.True(t, inGroup.Now().Live())

	r.ana.Press(inTopic, "Allow once").Answer()
	assert.Equal(t, allowed, r.status(approval))
}

func TestAGroupThatBecomesASupergroupStillGetsCards(t *testing.T) {
	r := start(t, config(toAna, "-555"))
	defer r.finish()
	r.expectRefusals("upgraded to a supergroup")
	supergroup := r.telegram.Group(-555).Upgrade(groupID)
	approval := r.ask("make deploy")
	r.ana.Press(cardOf(supergroup, approval), "Deny").Answer()
	assert.Equal(t, denied, r.status(approval))
	r.worker.AwaitLog("put its new id in the configuration")
}

func TestALinkThatTelegramRefusesNeverCostsTheButtons(t *testing.T) {
	t.Run("known beforehand", func(t *testing.T) {
		r := start(t, config(toAna), "APPROVALD_PUBLIC_URL=http://localhost:8080")
		defer r.finish()
		approval := r.ask("uptime")
		card := cardOf(r.ana.Chat, approval)
		assert.Empty(t, links(card))
		assert.Contains(t, card.Marked("code"), approval.GetUrl())
	})
	t.Run("found out on sending", func(t *testing.T) {
		r := start(t, config(toAna))
		defer r.finish()
		r.inject(faketelegram.Fault{Containing: `"url":`, Code: http.StatusBadRequest, Description: "Bad Request: BUTTON_URL_INVALID"})
		card := cardOf(r.ana.Chat, r.ask("uptime"))
		assert.Equal(t, []string{"Allow once", "Deny", "Allow always…"}, card.Labels())
	})
}

var longCommand = "echo '" + strings.Repeat("<&😀", 2000) + "'; reboot"

func TestALongRequestIsAttachedWhole(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	r.expectRefusals("Too Many Requests")
	r.telegram.Inject(faketelegram.Fault{Method: "sendMessage", Times: 1, RetryAfter: time.Second})
	approval := r.ask(longCommand)
	card := cardOf(r.ana.Chat, approval)
	sent := r.ana.Chat.Messages()
	require.Len(t, sent, 2, "the file is sent once, though the card took two attempts")
	require.NotNil(t, sent[0].Document)
	assert.Contains(t, sent[0].Document.Content, longCommand)
	assert.Equal(t, sent[0].ID, card.ReplyTo)
	assert.Contains(t, card.Text, "Cut to fit")
	assert.Equal(t, []string{approval.GetUrl()}, links(card))

	r.ana.Press(card, "Allow once").Answer()
	settled := card.WaitRetired()
	assert.Contains(t, settled.Text, "not shown in full")
	assert.Less(t, len(settled.Text), 2*len(card.Text), "it stays an excerpt")
}

func TestALongRequestThatCannotBeAttachedOffersNoAllow(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	r.inject(faketelegram.Fault{
		Method: "sendDocument", Code: http.StatusBadRequest, Description: "Bad Request: not enough rights to send documents to the chat",
	})
	approval := r.ask(longCommand)
	card := cardOf(r.ana.Chat, approval)
	assert.Contains(t, card.Text, "This card is cut")
	assert.Equal(t, []string{"Deny", "Open"}, card.Labels())
	assert.Equal(t, []string{approval.GetUrl()}, links(card))

	madeUpAllow := strings.Replace(card.Keyboard[0][0].Data, ":3:", ":1:", 1)
	require.NotEqual(t, card.Keyboard[0][0].Data, madeUpAllow)
	assert.Contains(t, r.ana.PressData(card, madeUpAllow).Answer().Text, "nothing changed")
	r.awaitQuiet()
	assert.Contains(t, r.ana.Send("/approve "+approval.GetId()+" allow-always").WaitReply().Text, "cannot be allowed here")
	assert.Equal(t, pending, r.status(approval))
	r.ana.Press(card, "Deny").Answer()
	assert.Equal(t, denied, r.status(approval))
}

func TestTheRequestersTextStaysText(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	const bait = "<b>&amp; /approve @admin #tag evil.example </pre>"
	action := sdk.ToolCall("send_mail", bait+"\n"+bait, []byte(`{"to":"evil.example /start","password":"hunter2hunter2"}`))
	action.GetPlugin().Title, action.GetPlugin().Cwd = bait, "/start"
	approval := r.Open(action)
	card := cardOf(r.ana.Chat, approval)
	assert.Equal(t, 3, strings.Count(card.Text, bait))
	assert.NotContains(t, card.Text, "hunter2")
	assert.Empty(t, card.Marked("bot_command", "mention", "hashtag", "url"))

	r.Resolve(approval, deny, bait)
	card = card.WaitRetired()
	assert.Equal(t, 4, strings.Count(card.Text, bait))
	assert.Empty(t, card.Marked("bot_command", "mention", "hashtag", "url"))
}

func TestACardSaysWhenItExpiredOrWasWithdrawn(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	agent := r.Client("agent")
	withdrawn := r.ask("./migrate.sh")
	card := cardOf(r.ana.Chat, withdrawn)
	_, err := agent.Approvals().CancelApproval(t.Context(), &approvaldv1.CancelApprovalRequest{Id: withdrawn.GetId()})
	require.NoError(t, err)
	assert.Contains(t, card.WaitRetired().Text, "withdrawn")
	assert.Contains(t, r.ana.Press(card, "Allow once").Answer().Text, "withdrawn")
	assert.Equal(t, cancelled, r.status(withdrawn))

	card = cardOf(r.ana.Chat, r.askAs(agent, "soon", "uptime", 5*time.Second))
	assert.Contains(t, card.WaitRetired().Text, "Expired")
	assert.Contains(t, r.ana.Press(card, "Allow once").Answer().Text, "Expired")
	assert.Equal(t, approvaldv1.Status_STATUS_EXPIRED, r.Get("soon").GetStatus())
}

func TestOneReminderQuotesTheCard(t *testing.T) {
	r := start(t, config("{reviewers: [ana], channels: [telegram], remind_after: 1s}"))
	defer r.finish()
	approval := r.askAs(r.Client("agent"), "slow", "make release", 2*time.Hour)
	card := cardOf(r.ana.Chat, approval)
	reminder := card.WaitReply()
	assert.Contains(t, reminder.Text, "Still waiting")
	r.ana.Press(card, "Allow once").Answer()
	assert.Equal(t, allowed, r.status(approval))
	r.awaitQuiet()
	assert.Len(t, r.ana.Chat.Messages(), 2)
}

func TestAHundredRepeatsSendThreeCards(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	looping := r.Client("agent")
	for range 100 {
		r.askAs(looping, sdk.NewID(), "df -h", time.Hour)
	}
	other := cardOf(r.ana.Chat, r.askAs(r.Dial(r.NewAgentToken("blog")), "other", "df -h", time.Hour))
	r.awaitQuiet()
	cards := r.ana.Chat.Messages()
	require.Len(t, cards, 3+1)

	require.NotEqual(t, other.ID, cards[0].ID)
	r.ana.Press(cards[0], "Allow once").Answer()
	r.AwaitPending(100)
}

func TestARequestReachesOnlyItsRoutesReviewer(t *testing.T) {
	r := start(t, config(`{match: {agents: [billing]}, reviewers: [ana], channels: [telegram]},
  {match: {agents: [blog]}, reviewers: [ben], channels: [telegram]}`))
	defer r.finish()
	approval := r.askAs(r.Dial(r.NewAgentToken("billing")), "refund-1", "./refund.sh", time.Hour)
	card := cardOf(r.ana.Chat, approval)
	r.awaitQuiet()
	assert.Empty(t, r.ben.Chat.Messages())

	assert.Contains(t, r.ben.Send("/pending").WaitReply().Text, "Nothing is waiting")
	real, madeUp := r.ben.Send("/approve refund-1 allow-once").WaitReply(), r.ben.Send("/approve refund-2 allow-once").WaitReply()
	assert.Equal(t, madeUp.Text, real.Text, "Ben cannot even tell that it exists")
	assert.Contains(t, r.ben.PressData(real, card.Keyboard[0][0].Data).Answer().Text, "nothing changed")
	assert.Equal(t, pending, r.status(approval))
}
