package chatcard

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func withPrefix(prefix string) Format { return Format{Traits: &pb.WorkerTraits{CommandPrefix: prefix}} }

func TestATypedCommandIsReadInTheWorkersSpelling(t *testing.T) {
	for _, c := range []struct{ prefix, typed, want string }{
		{"/approvald ", " /ApprovalD\u3000deny j1  why ", "/deny j1  why"},
		{"/approvald ", "/approvald /pending", "/pending"},
		{"/approvald ", "/approvald", "/help"},
		{"/approvald ", "/approvaldx id", "/approvaldx id"},
		{"/approvald ", "/approve j1 deny", "/approve j1 deny"},
		{"!", "!id", "/id"},
		{"!", "! no", "! no"},
		{"/", "/", "/"},
		{"", "／id", "/id"},
	} {
		assert.Equal(t, c.want, withPrefix(c.prefix).Unspell(c.typed), c.typed)
	}
	assert.True(t, withPrefix("!").IsAnswer("!APPROVE j1 allow-once"), "no button may run it in that spelling either")
	for _, prefix := range []string{"bot ", " /", "/a\n", "/" + strings.Repeat("x", 32)} {
		assert.Error(t, withPrefix(prefix).Check(), prefix)
	}
}

func TestOnlyApprovaldsOwnCommandsAreRespelt(t *testing.T) {
	for _, language := range []string{"en", "zh"} {
		format := withPrefix("$")
		format.Language = language
		for _, phrase := range []chattext.Phrase{chattext.Help, chattext.Usage, chattext.DenyWhich, chattext.GrantsUsage, chattext.AnswerUsage, chattext.NotAChoice} {
			assert.Equal(t, strings.ReplaceAll(phrase.In(language), "/", "$"), format.Say(phrase))
		}
	}
	assert.Equal(t, "Recorded. /deny", withPrefix("!").Say(chattext.Recorded, "/deny"))
	card := withPrefix("!").Fit(&pb.Card{Parts: []*pb.CardPart{Literal("", "rm /id"), Prose("", "https://example.com/approve/1"), Prose("", "Send /pending")}})
	assert.Equal(t, "rm /id\nhttps://example.com/approve/1\nSend !pending", card.GetFallbackText())
}

func TestAShortFormSaysThatItIsCutAndOffersNoAllow(t *testing.T) {
	id := strings.Repeat("i", 128)
	request := func(command string) *pb.Card {
		card := &pb.Card{Approval: &pb.Approval{Id: id}, Parts: []*pb.CardPart{Literal("Command", command), Literal("ID", id)}}
		for _, decision := range []pb.Decision{pb.Decision_DECISION_ALLOW_ONCE, pb.Decision_DECISION_DENY} {
			card.Buttons = append(card.Buttons, &pb.CardButton{Action: action(card, decision, decision.String())})
		}
		return Format{}.Fit(card)
	}
	assert.Nil(t, request("ls").GetShortForm())
	for _, command := range []string{strings.Repeat("🙂", 9000), strings.Repeat("\n", 99)} {
		short := request(command).GetShortForm()
		require.Len(t, short.GetButtons(), 1)
		assert.Equal(t, pb.Decision_DECISION_DENY, short.GetButtons()[0].GetApproval().GetDecision())
		assert.Contains(t, short.GetFallbackText(), id)
		assert.Contains(t, short.GetFallbackText(), "offers no Allow")
		assert.NotContains(t, short.GetFallbackText(), "ALLOW_ONCE")
		assert.Less(t, len([]rune(short.GetFallbackText())), 1200)
	}
}
