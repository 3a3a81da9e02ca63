package telegram_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/faketelegram"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestReplyingToACardDeniesItWithThatNote(t *testing.T) {
	r := start(t, config(toAna, "-1001234567890/7"))
	defer r.finish()
	forum := r.telegram.Group(groupID, 7)
	const note = "use an upsert: <b>a & b</b> 😀\nsee /srv/db@main"
	for _, chat := range []*faketelegram.Chat{r.ana.Chat, forum} {
		agent, id, refused := r.Client("agent"), sdk.NewID(), make(chan error)
		go func() {
			_, err := agent.Ask(t.Context(), sdk.Request{ID: id, Action: shell("psql -c 'DELETE FROM rides'")})
			refused <- err
		}()
		card := cardOf(chat, &approvaldv1.Approval{Id: id})
		confirmation := r.ana.Reply(card, note).WaitReply()
		assert.Contains(t, confirmation.Text, "Denied")
		assert.Equal(t, card.Topic, confirmation.Topic)
		refusal, ok := errors.AsType[*sdk.RefusedError](<-refused)
		require.True(t, ok)
		assert.Equal(t, note, refusal.Note())
		assert.Contains(t, card.WaitRetired().Text, note)
	}
}

func TestATypedAnswerWorksAndATypoSettlesNothing(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	approval := r.ask("uptime")
	id := idOn(cardOf(r.ana.Chat, approval))
	assert.Contains(t, r.ana.Send("/approve "+id+" alow-once").WaitReply().Text, "Nothing changed")
	assert.Equal(t, pending, r.status(approval))

	assert.Contains(t, r.ana.Send("/approve@"+strings.ToUpper(r.telegram.Username)+" "+id+" deny not today").WaitReply().Text, "Denied")
	assert.Equal(t, "not today", r.Get(id).GetOutcome().GetNote())
}

func TestPendingSendsCardsThatAreFinalizedToo(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	approval := r.ask("uptime")
	first := cardOf(r.ana.Chat, approval)
	r.awaitQuiet()
	r.ana.Send("/pending")
	again := r.ana.Chat.WaitUntil("a second card", func(m faketelegram.Message) bool { return m.Live() && m.ID > first.ID })
	r.ana.Press(again, "Allow once").Answer()
	assert.Contains(t, first.WaitRetired().Text, "Allowed once")
}

func TestIDAndHelpAnswerAnyoneButOtherBotsCommandsAreLeftAlone(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	forum := r.telegram.Group(groupID, 7)
	r.eve.SendIn(forum, 7, "/id@another_bot")
	inTopic := r.eve.SendIn(forum, 7, "/id@"+r.telegram.Username).WaitReply()
	assert.Equal(t, []string{"666", "-1001234567890/7", "telegram"}, inTopic.Marked("code"))
	assert.Equal(t, 7, inTopic.Topic)
	assert.Len(t, forum.Messages(), 1)

	assert.Contains(t, r.eve.SendIn(forum, 0, "/id").WaitReply().Marked("code"), "-1001234567890")
	assert.Contains(t, r.eve.Send("/help").WaitReply().Text, "/approve ID")
	teststack.Await(t, "the command menu", func() bool { return len(r.telegram.Menu()) > 0 })
	assert.Equal(t, []string{"pending", "grants", "id", "help"}, r.telegram.Menu())
}

func TestAnInviteTakesANewcomerToAFirstTap(t *testing.T) {
	r := start(t, "channels: {telegram: {}}\nroutes: [{reviewers: [li], channels: [telegram]}]")
	defer r.finish()
	li := r.telegram.Newcomer(5_000_000_001, "Li")
	invite, err := r.Client("admin").Admin().CreateInvite(t.Context(), &approvaldv1.CreateInviteRequest{Reviewer: "li"})
	require.NoError(t, err)
	assert.Contains(t, li.Send("/start").WaitReply().Text, "/invite CODE")
	assert.Contains(t, li.Send(invite.GetCode()).WaitReply().Text, "answer as li")
	assert.Contains(t, r.eve.Send("/start "+invite.GetCode()).WaitReply().Text, "not a live invite")

	approval := r.ask("uptime")
	li.Press(cardOf(li.Chat, approval), "Allow once").Answer()
	assert.Equal(t, "li", r.Get(approval.GetId()).GetOutcome().GetResolver().GetName())
}

func TestBadCallbacksChangeNothingAndGetAnHonestReply(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	target, settled := r.ask("rm a.tmp"), r.ask("rm b.tmp")
	card, other := cardOf(r.ana.Chat, target), cardOf(r.ana.Chat, settled)
	r.Resolve(settled, deny, "")
	other.WaitRetired()
	allow := card.Keyboard[0][0].Data
	for name, press := range map[string]*faketelegram.Press{
		"garbage":               r.ana.PressData(card, "\x00🙂"),
		"another program's":     r.ana.PressData(card, "tga1:e:o:"+target.GetId()),
		"a typed command":       r.ana.PressData(other, "c1:/approve "+target.GetId()+" allow-once"),
		"a shortened id":        r.ana.PressData(other, allow[:len(allow)-1]),
		"another kind":          r.ana.PressData(card, strings.Replace(allow, "a1:1:", "a1:2:", 1)),
		"from a different card": r.ana.PressData(other, allow),
		"a stranger's":          r.eve.PressData(card, allow),
	} {
		answer := press.Answer()
		assert.Contains(t, answer.Text, "nothing changed", name)
		assert.True(t, answer.Alert, name)
	}
	assert.Equal(t, pending, r.status(target))
}

func TestOfTwoTapsThatWaitedOutAnOutageTheFirstCounts(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	approval := r.askAs(r.Client("agent"), "twice", "uptime", time.Hour)
	card := cardOf(r.ana.Chat, approval)
	require.Zero(t, r.worker.Stop())
	first := r.ana.Press(card, "Deny")
	var later []*faketelegram.Press
	for range 10 {
		later = append(later, r.ana.Press(card, "Allow once"))
	}
	r.startWorker()
	assert.Contains(t, first.Answer().Text, "Recorded")
	for _, press := range later {
		assert.Contains(t, press.Answer().Text, "Already settled. ⛔ Denied")
	}
}

func TestAYesToACardSettlesNothingAndDenyDenies(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	approval := r.ask("uptime")
	card := cardOf(r.ana.Chat, approval)
	assert.Contains(t, r.ana.Reply(card, "yes").WaitReply().Text, "press Allow once")
	assert.Equal(t, pending, r.status(approval))
	assert.Contains(t, r.ana.Reply(card, "/deny").WaitReply().Text, "Denied")

	cardOf(r.ana.Chat, r.ask("make deploy"))
	assert.Contains(t, r.ana.Send("/deny").WaitReply().Text, "Denied")
}

func TestInAGroupTheBotAdvisesCommandsThatReachIt(t *testing.T) {
	r := start(t, config(toAna, "-1001234567890"))
	defer r.finish()
	group, at := r.telegram.Group(groupID), "@"+r.telegram.Username
	help := r.eve.SendIn(group, 0, "/help"+at).WaitReply()
	assert.Equal(t, []string{
		"/approve" + at, "/approve" + at, "/answer" + at, "/deny" + at, "/pending" + at, "/grants" + at, "/invite" + at, "/id" + at, "/help" + at,
	}, help.Marked("bot_command"))

	approval := r.ask("echo /id /help")
	assert.Equal(t, []string{"echo /id /help"}, cardOf(group, approval).Marked("pre"))
	group.AnotherBotPosts()
	assert.Contains(t, r.ana.SendIn(group, 0, "/deny"+at+" "+approval.GetId()).WaitReply().Text, "Denied")
}
