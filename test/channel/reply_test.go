package channel_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk/channel"
)

func replyTo(card channel.Card, text string) channel.Message {
	return channel.Message{Chat: ana, SenderID: "a1", Text: text, RepliesTo: "unrecorded", RepliesToData: card.Buttons[0].Data}
}

func TestAReplyThatAgreesGetsAHintAndSettlesNothing(t *testing.T) {
	r := newRig(t, channel.English)
	card := r.ask()
	for _, text := range []string{"yes", "OK, go ahead", "👍", "好的", "同意", "/allow", "/同意"} {
		assert.Contains(t, r.say(replyTo(card, text)), "press Allow once", text)
	}
	assert.Equal(t, pb.Status_STATUS_PENDING, r.stack.Get(card.Approval.GetId()).GetStatus())

	assert.Contains(t, r.say(replyTo(card, "yes, but not today")), "Recorded. ⛔ Denied")
	assert.Contains(t, r.say(replyTo(card, "yes")), "Already settled. ⛔ Denied")
}

func TestDenyDeniesTheQuotedOrNamedRequest(t *testing.T) {
	r := newRig(t, channel.English)
	other := r.ask()
	for _, c := range []struct {
		text, note string
		quotes     bool
	}{
		{"/deny", "", true},
		{"/Deny too risky", "too risky", true},
		{"/deny: ok on Monday", "ok on Monday", true},
		{"/deny ID wrong table", "wrong table", true},
		{"／拒绝太危险了", "太危险了", true},
		{"/deny ID", "", false},
		{"/拒绝　ID 先备份", "先备份", false},
	} {
		card := r.ask()
		message := replyTo(card, strings.Replace(c.text, "ID", card.Approval.GetId(), 1))
		if !c.quotes {
			message.RepliesTo, message.RepliesToData = "", ""
		}
		assert.Contains(t, r.say(message), "Recorded. ⛔ Denied", c.text)
		outcome := r.stack.Get(card.Approval.GetId()).GetOutcome()
		assert.Equal(t, deny, outcome.GetDecision(), c.text)
		assert.Equal(t, c.note, outcome.GetNote(), c.text)
	}
	assert.Equal(t, pb.Status_STATUS_PENDING, r.stack.Get(other.Approval.GetId()).GetStatus())
}

func TestABareDenyCountsOnlyWhereOneRequestCanBeMeant(t *testing.T) {
	r := newRig(t, channel.English)
	bare := func(sender string, written time.Time) string {
		return r.say(channel.Message{Chat: channel.Chat{ID: sender}, SenderID: sender, Text: "/deny", Time: written})
	}
	assert.Contains(t, bare("a1", time.Now()), "Nothing is waiting")
	first, second := r.ask().Approval, r.ask().Approval
	assert.Contains(t, bare("a1", time.Now()), "Name the request")
	r.stack.Resolve(first, deny, "")
	assert.Contains(t, bare("a1", time.Now().Add(-time.Hour)), "Name the request", "it was written before this request")
	assert.Contains(t, bare("x1", time.Now()), "not a reviewer")
	assert.Equal(t, channel.Invalid, r.inbox.Press(t.Context(), channel.Press{Chat: ana, SenderID: "a1", Data: "c1:/deny " + second.GetId()}).Result)

	assert.Contains(t, bare("a1", time.Now()), "Recorded. ⛔ Denied")
	assert.Equal(t, pb.Status_STATUS_DENIED, r.stack.Get(second.GetId()).GetStatus())
}

func TestWordsFromAFormAreTheNoteOfAPressAndNeverAnAnswerToACommand(t *testing.T) {
	r := newRig(t, channel.English)
	card := r.ask()
	press := channel.Press{Chat: ana, SenderID: "a1", Data: card.Buttons[0].Data, Answer: "yes"}
	assert.Equal(t, channel.Invalid, r.inbox.Press(t.Context(), press).Result)

	press.Data, press.Answer, press.Note = card.Buttons[2].Data, "", "use an upsert"
	assert.Equal(t, channel.Recorded, r.inbox.Press(t.Context(), press).Result)
	assert.Equal(t, "use an upsert", r.stack.Get(card.Approval.GetId()).GetOutcome().GetNote())
}
