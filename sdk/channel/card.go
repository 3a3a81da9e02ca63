package channel

import (
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/approvald/approvald/internal/chatcard"
	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// Card is the content of a message, in the worker's language and free of any platform's markup.
// Show the title, then the parts, then the buttons. Its methods return changed copies.
//
// Nobody may allow what they cannot read. So never cut or drop a part yourself: use [Card.Fit],
// [Card.FitAttached], [Card.Partial] or [Card.Minimal], and take the buttons from the result.
type Card struct {
	// Title is approvald's own words. It is empty in a short reply.
	Title   string
	Parts   []Part
	Buttons []Button
	// Approval is what the card is about, or nil in a notice and in a reply to a command. Do not change it.
	Approval *approvaldv1.Approval

	format  chatcard.Format
	partial bool
}

// Part is a line or a paragraph: "Label: text", or the text alone.
type Part struct {
	// Label is approvald's own words. It may be empty.
	Label string
	Text  string
	Style Style
	// Time is set if Text gives an instant, for platforms that can show it in each reader's own time zone.
	Time time.Time
}

// Style says whose words a part holds, and so how to show them.
type Style int

const (
	// Prose is approvald's own words. It still needs the platform's escaping.
	Prose = Style(approvaldv1.CardPartStyle_CARD_PART_STYLE_PROSE)
	// Literal is somebody else's text, on one line. Show it so that no markup, mention or link in it is live.
	Literal = Style(approvaldv1.CardPartStyle_CARD_PART_STYLE_LITERAL)
	// Block is like Literal, but set apart, and it may hold line breaks and tabs.
	Block = Style(approvaldv1.CardPartStyle_CARD_PART_STYLE_BLOCK)
)

// Fit returns the card itself if fits accepts it. Otherwise it shortens the longest parts until fits does,
// and the result says that it is incomplete and offers no Allow. fits should render the card that it is given
// and compare the size with the platform's limit. If nothing fits, the result is [Card.Minimal].
func (c Card) Fit(fits func(Card) bool) Card {
	if fits(c) {
		return c
	}
	return c.Partial().shrink(fits)
}

// FitAttached is like [Card.Fit], for use once [Card.Text] has been sent to the chat as a file.
// The result points to that file and keeps its buttons.
func (c Card) FitAttached(fits func(Card) bool) Card {
	if fits(c) {
		return c
	}
	return c.with(Part{Text: c.say(chattext.Attached), Style: Prose}).shrink(fits)
}

// Partial returns a card that says that it is incomplete, and offers Deny and the link but no Allow.
// Use it when the platform forces you to alter the request's text.
func (c Card) Partial() Card {
	if c.partial || c.Approval == nil {
		return c
	}
	c.partial = true
	if !slices.ContainsFunc(c.Buttons, Button.decides) {
		return c.with(Part{Text: c.say(chattext.Shortened), Style: Prose})
	}
	c.Buttons = slices.DeleteFunc(slices.Clone(c.Buttons), Button.allows)
	c.Parts = slices.DeleteFunc(slices.Clone(c.Parts), func(p Part) bool { return c.format.ExplainsAllow(p.Label) })
	return c.with(Part{Text: c.say(chattext.Incomplete), Style: Prose})
}

// NeedsAnswer reports whether the card is about a question that has choices or takes text.
func (c Card) NeedsAnswer() bool { return words.NeedsAnswer(c.Approval.GetPresentation()) }

// IsPartial reports whether the card has lost some of its request, and with that its Allow.
func (c Card) IsPartial() bool { return c.partial }

// Minimal returns a [Card.Partial] with none of the requester's text but the id, for a platform that refuses that text.
func (c Card) Minimal() Card {
	c = c.Partial()
	c.Parts = slices.DeleteFunc(slices.Clone(c.Parts), func(p Part) bool { return p.Style != Prose && !c.isID(p) })
	return c
}

// Commands returns a block with what to type in place of each decision button, and false if there are none.
// Show it where buttons may not appear.
func (c Card) Commands() (Part, bool) {
	var commands []string
	for _, button := range c.Buttons {
		if button.decides() && button.Command != "" {
			commands = append(commands, button.Command)
		}
	}
	label := chattext.TypeToAnswer
	if c.NeedsAnswer() || c.Approval.GetStepUp() {
		label = chattext.TypeToDeny
	}
	return Part{Label: c.say(label), Text: strings.Join(commands, "\n"), Style: Block}, len(commands) > 0
}

// Text returns the card as plain text, with typed commands and links in place of buttons.
func (c Card) Text() string {
	var text chattext.Plain
	text.Line("", c.Title)
	for _, part := range c.Parts {
		text.Part(part.Label, part.Text, part.Style == Block)
	}
	if commands, ok := c.Commands(); ok {
		text.Lines(commands.Label, commands.Text)
	}
	for _, button := range c.Buttons {
		if button.URL != "" {
			text.Line(button.Label, button.URL)
		}
	}
	return text.String()
}

// shrink finds the greatest length to which all foreign text can be cut so that the card fits.
func (c Card) shrink(fits func(Card) bool) Card {
	longest := 0
	for _, part := range c.Parts {
		longest = max(longest, len(part.Text))
	}
	tooLong := sort.Search(longest+1, func(length int) bool { return !fits(c.cutTo(length)) })
	if tooLong <= 1 {
		return c.Minimal()
	}
	return c.cutTo(tooLong - 1)
}

func (c Card) cutTo(length int) Card {
	c.Parts = slices.Clone(c.Parts)
	for i, part := range c.Parts {
		if part.Style != Prose && !c.isID(part) {
			c.Parts[i].Text = chattext.Cut(part.Text, length)
		}
	}
	return c
}

func (c Card) isID(part Part) bool {
	return part.Label == c.say(chattext.ID) && part.Text == c.Approval.GetId()
}

func (c Card) timeOf(label string) time.Time {
	switch label {
	case c.say(chattext.Expires):
		return c.Approval.GetExpireTime().AsTime()
	case c.say(chattext.SettledAt):
		return c.Approval.GetOutcome().GetResolveTime().AsTime()
	}
	return time.Time{}
}

func (c Card) with(part Part) Card {
	c.Parts = append(slices.Clip(c.Parts), part)
	return c
}

func (c Card) say(phrase chattext.Phrase) string { return c.format.Say(phrase) }

// NewCard turns a plain card of the API, as GetCard returns it, into the one that the worker's Channel would be given.
// It is for tests of a channel's rendering.
func (w Worker) NewCard(from *approvaldv1.Card) Card { return w.cardOf(w.format().Fit(from)) }

// cardOf converts a card that approvald has fitted to this worker.
func (w Worker) cardOf(from *approvaldv1.Card) Card {
	card := Card{Title: from.GetTitle(), Approval: from.GetApproval(), format: w.format()}
	for _, part := range from.GetParts() {
		style := Style(part.GetStyle())
		if style != Prose && style != Literal {
			style = Block // the safe way to show a style from a newer approvald
		}
		card.Parts = append(card.Parts, Part{Label: part.GetLabel(), Text: part.GetText(), Style: style, Time: card.timeOf(part.GetLabel())})
	}
	for _, button := range from.GetButtons() {
		if converted, err := card.newButton(button); err == nil {
			card.Buttons = append(card.Buttons, converted)
		}
	}
	card.partial = slices.ContainsFunc(card.Buttons, Button.decides) && chattext.ShowsOnlyStart(card.Approval.GetPresentation())
	return card
}
