package channel

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/approvald/approvald/internal/chatcard"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const someRef = "YxKQDaksbnJn4Sw8Ab5kEpt25khpTK5KDJf4jlcFpp8"

func requestCard(id, command string) Card {
	from := &pb.Card{
		Approval: &pb.Approval{Id: id, Kind: pb.Kind_KIND_EXEC, CreateTime: timestamppb.Now()}, ResolutionRef: someRef, Title: "Approval needed",
		Parts: []*pb.CardPart{
			{Label: "Command", Text: command, Style: pb.CardPartStyle_CARD_PART_STYLE_BLOCK},
			{Label: "Directory", Text: "/srv", Style: pb.CardPartStyle_CARD_PART_STYLE_LITERAL},
			{Label: "ID", Text: id, Style: pb.CardPartStyle_CARD_PART_STYLE_LITERAL},
			{Label: "Allow always", Text: "covers this.", Style: pb.CardPartStyle_CARD_PART_STYLE_PROSE},
		},
	}
	for i, word := range []string{"allow-once", "allow-always", "deny"} {
		from.Buttons = append(from.Buttons, &pb.CardButton{Label: word, Action: &pb.CardButton_Approval{Approval: &pb.ApprovalAction{
			Id: id, Kind: pb.Kind_KIND_EXEC, Decision: pb.Decision(i + 1), TypedCommand: "/approve " + id + " " + word,
		}}})
	}
	from.Buttons = append(from.Buttons, &pb.CardButton{Label: "Open", Action: &pb.CardButton_Url{Url: "https://example.com/approve/1"}})
	return Worker{CallbackBytes: 64}.NewCard(from)
}

func labels(card Card) (all []string) {
	for _, button := range card.Buttons {
		all = append(all, button.Label)
	}
	return all
}

func within(limit int) func(Card) bool {
	return func(card Card) bool { return utf8.RuneCountInString(card.Text()) <= limit }
}

func TestACardOffersAllowExactlyWhenItIsWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		command := strings.Repeat([]string{"a", "<&>", "🙂", "a\n"}[random.IntN(4)], 1+random.IntN(1500))
		limit := 400 + random.IntN(1600)
		card := requestCard("job1", command)

		fitted := card.Fit(within(limit))

		require.True(t, within(limit)(fitted))
		require.True(t, utf8.ValidString(fitted.Text()))
		require.Contains(t, fitted.Text(), "ID: job1")
		whole := fitted.Parts[0].Text == command
		require.Equal(t, whole, slices.ContainsFunc(fitted.Buttons, Button.allows))
		require.Equal(t, whole, strings.Contains(fitted.Text(), "allow-once"))
		require.Equal(t, !whole, strings.Contains(fitted.Text(), "offers no Allow"))
		require.Equal(t, requestCard("job1", command).Parts, card.Parts, "the original is left alone")
	}
}

func TestACutCardKeepsDenyTheLinkAndItsShortParts(t *testing.T) {
	fitted := requestCard("job1", strings.Repeat("x", 9000)).Fit(within(1000))
	assert.Equal(t, []string{"deny", "Open"}, labels(fitted))
	assert.Contains(t, fitted.Text(), "x…\nDirectory: /srv")
	assert.NotContains(t, fitted.Text(), "covers this")
	assert.Equal(t, 1000, utf8.RuneCountInString(fitted.Text()), "no room is wasted")
	assert.Equal(t, fitted.Parts, fitted.Partial().Parts, "it says so once")
}

func TestAnAttachedRequestKeepsItsButtons(t *testing.T) {
	fitted := requestCard("job1", strings.Repeat("x", 9000)).FitAttached(within(1000))
	assert.True(t, within(1000)(fitted))
	assert.Len(t, fitted.Buttons, 4)
	assert.Contains(t, fitted.Text(), "attached file")
}

func TestACardThatCannotFitHoldsNothingOfTheRequester(t *testing.T) {
	fitted := requestCard("job1", "forbidden words").Fit(func(Card) bool { return false })
	assert.NotContains(t, fitted.Text(), "forbidden")
	assert.Contains(t, fitted.Text(), "/approve job1 deny")
	assert.Equal(t, []string{"deny", "Open"}, labels(fitted))
}

func TestAButtonCarriesTheExactIDOrTheWholeRef(t *testing.T) {
	for length := 1; length <= 128; length++ {
		id := "p:" + strings.Repeat("x", length)
		card := requestCard(id, "ls")
		require.Len(t, card.Buttons, 4)
		data := card.Buttons[1].Data
		require.LessOrEqual(t, len(data), 64)
		pressed, ok := chatcard.ReadDecision(data)
		require.True(t, ok)
		assert.True(t, pressed.Is(card.Approval))
		assert.Equal(t, pb.Decision_DECISION_ALLOW_ALWAYS, pressed.Decision)
		if len(id) <= 48 {
			assert.Equal(t, id, pressed.Target)
		} else {
			assert.Equal(t, someRef, pressed.Target)
		}
	}
}

func TestOnlyDataThatTheRuntimeWritesIsACallback(t *testing.T) {
	for _, data := range []string{"", "a1:", "a1:1:1:s:", "a2:1:1:s:id", "a1::1:s:id", "a1:01:1:s:id", "a1:1:+1:s:id", "a1:1:x:s:id", "a1:1:4294967297:s:id"} {
		_, ok := chatcard.ReadDecision(data)
		assert.False(t, ok, data)
	}
}

func TestOlderButtonsBecomeTypedActions(t *testing.T) {
	add := func(card Card, input string) (Card, error) {
		var button ButtonInput
		require.NoError(t, json.Unmarshal([]byte(input), &button))
		return card.WithButton(button)
	}
	card := requestCard("job1", "ls")
	for input, want := range map[string]Button{
		`{"label":"B","url":"https://example.com/a"}`:            {Action: ActionURL, URL: "https://example.com/a"},
		`{"label":"B","webApp":{"url":"https://example.com/a"}}`: {Action: ActionWebApp, URL: "https://example.com/a"},
		`{"label":"B","value":"/pending"}`:                       {Action: ActionCommand, Command: "/pending", Data: "c1:/pending"},
		`{"label":"B","value":"snooze"}`:                         {Action: ActionCallback, Data: "snooze"},
	} {
		got, err := add(card, input)
		require.NoError(t, err, input)
		want.Label, want.ShortLabel = "B", "B"
		assert.Equal(t, want, got.Buttons[4])
	}

	const allow = `{"label":"Ship it","value":"/approve job1 allow-once"}`
	got, err := add(card, allow)
	require.NoError(t, err)
	assert.Equal(t, []string{"Ship it", "allow-always", "deny", "Open"}, labels(got))
	assert.Equal(t, card.Buttons[0].Data, got.Buttons[0].Data)
	_, err = add(card.Partial(), allow)
	assert.Error(t, err, "an incomplete card gets no Allow this way either")

	for _, input := range []string{
		`{"label":"B"}`, `{"url":"https://example.com"}`, `{"label":"B","url":"https://example.com","value":"x"}`,
		`{"label":"B","url":"javascript:alert(1)"}`, `{"label":"B","value":"/approve job2 allow-once"}`, `{"label":"B","value":"/APPROVE job1 deny"}`,
		`{"label":"B","value":"a1:1:1:s:job1"}`, `{"label":"B","value":"` + strings.Repeat("x", 65) + `"}`,
	} {
		_, err := add(card, input)
		assert.Error(t, err, input)
	}
}
