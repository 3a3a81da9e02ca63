// Package render turns cards into QQ messages, in each of the forms that QQ may insist on.
package render

import (
	"slices"
	"strings"
	"unicode/utf8"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/services/channel-qq/qq"
)

// Form says what a message has to do without.
type Form struct {
	Language channel.Language
	// Limit is the most characters that it may have.
	Limit int
	// Plain does without markdown, and so without a keyboard.
	Plain      bool
	NoKeyboard bool
	// NoLink leaves out the link to the approval page.
	NoLink bool
	// Defang spells the addresses in the text so that they are not links.
	Defang bool
	// Minimal leaves out the requester's text.
	Minimal bool
}

// Message renders a card. If any of the request is lost on the way, the message says so and offers no Allow.
func Message(card channel.Card, form Form) qq.Message { return form.render(Fit(card, form)) }

// Fit returns as much of a card as that form can show.
func Fit(card channel.Card, form Form) channel.Card {
	if form.Minimal {
		card = card.Minimal()
	}
	// Brackets that can be taken out again lose nothing.
	if form.Defang && slices.ContainsFunc(card.Parts, func(p channel.Part) bool { return looksDefanged(p.Text) }) {
		card = card.Partial()
	}
	return card.Fit(func(c channel.Card) bool {
		return rawLength(c) <= form.Limit && utf8.RuneCountInString(form.render(c).Text) <= form.Limit
	})
}

// rawLength lets Fit skip rendering what is plainly too long.
func rawLength(card channel.Card) (length int) {
	for _, part := range card.Parts {
		length += utf8.RuneCountInString(part.Text)
	}
	return length
}

func (f Form) render(card channel.Card) qq.Message {
	if f.NoLink {
		card = withoutLinks(card)
	}
	if f.Defang {
		card = f.defanged(card)
	}
	// A short reply gains nothing from markdown, and an id is easier to copy from plain text.
	if f.Plain || card.Title == "" && len(card.Buttons) == 0 {
		return qq.Message{Text: inert(card.Text())}
	}
	message := qq.Message{Markdown: true, Text: f.markdown(card)}
	if !f.NoKeyboard {
		message.Keyboard = f.keyboard(card)
	}
	return message
}

// withoutLinks keeps the address as text where the card offers no Allow, since the page is then the way to give one.
func withoutLinks(card channel.Card) channel.Card {
	isLink := func(b channel.Button) bool { return b.URL != "" }
	if i := slices.IndexFunc(card.Buttons, isLink); i >= 0 && !slices.ContainsFunc(card.Buttons, allows) {
		link := channel.Part{Label: card.Buttons[i].Label, Text: defang(card.Buttons[i].URL), Style: channel.Prose}
		card.Parts = append(slices.Clip(card.Parts), link)
	}
	card.Buttons = slices.DeleteFunc(slices.Clone(card.Buttons), isLink)
	return card
}

func allows(b channel.Button) bool {
	return b.Action == channel.ActionApproval && b.Decision != approvaldv1.Decision_DECISION_DENY
}

func (f Form) defanged(card channel.Card) channel.Card {
	parts := slices.Clone(card.Parts)
	for i := range parts {
		parts[i].Text = defang(parts[i].Text)
	}
	if !slices.Equal(parts, card.Parts) {
		parts = append(parts, channel.Part{Text: wordsIn(f.Language).defanged, Style: channel.Prose})
	}
	card.Parts, card.Buttons = parts, slices.Clone(card.Buttons)
	for i := range card.Buttons {
		card.Buttons[i].Command = defang(card.Buttons[i].Command)
	}
	return card
}

func (f Form) markdown(card channel.Card) string {
	var page document
	if card.Title != "" {
		page.block("## " + inline(card.Title))
	}
	say := wordsIn(f.Language)
	for _, part := range card.Parts {
		switch {
		case setApart(part):
			page.label(part.Label)
			page.block(codeBlock(part.Text))
		case part.Label != "" && !strings.Contains(part.Text, "\n"):
			page.item("**" + inline(part.Label) + "**" + say.colon + inline(part.Text))
		default:
			page.label(part.Label)
			page.paragraphs(part.Text)
		}
	}

	commands, decides := card.Commands()
	switch {
	case decides && f.NoKeyboard:
		// Not a code block: wrapping would spoil them for copying.
		page.label(commands.Label)
		page.paragraphs(commands.Text)
	case decides && card.NeedsAnswer():
		page.block("> " + inline(commands.Label+say.colon+commands.Text))
	case decides:
		// A client may drop a keyboard that QQ accepted.
		page.block("> " + inline(say.typedHint(strings.Split(commands.Text, "\n"))))
	}
	for _, button := range card.Buttons {
		if f.NoKeyboard && button.URL != "" {
			page.block("[" + inline(button.Label) + "](" + linkEscaper.Replace(button.URL) + ")")
		}
	}
	return page.String()
}

var linkEscaper = strings.NewReplacer("(", "%28", ")", "%29")

// setApart includes a line with an address in it, which QQ would make tappable in running text.
func setApart(part channel.Part) bool {
	return part.Style == channel.Block ||
		part.Style == channel.Literal && (strings.Contains(part.Text, "://") || strings.Contains(part.Text, "www."))
}

// document joins markdown blocks. Fields are list items, since a lone line break may not show.
type document struct {
	strings.Builder
	inList bool
}

func (d *document) block(markdown string) {
	if d.Len() > 0 {
		d.WriteString("\n\n")
	}
	d.WriteString(markdown)
	d.inList = false
}

func (d *document) item(markdown string) {
	if d.inList {
		d.WriteString("\n- " + markdown)
	} else {
		d.block("- " + markdown)
	}
	d.inList = true
}

func (d *document) label(label string) {
	if label != "" {
		d.block("**" + inline(label) + "**")
	}
}

func (d *document) paragraphs(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		d.block(paragraph(line))
	}
}

// keyboard has two buttons to a row, the most whose labels a narrow phone shows whole. Allow once and Deny come first.
func (f Form) keyboard(card channel.Card) [][]qq.Button {
	var choices, first, rest []qq.Button
	var markers []string
	for _, from := range card.Buttons {
		button := qq.Button{Label: from.Label, Data: from.Data, URL: from.URL, Style: qq.StyleGrey}
		if utf8.RuneCountInString(button.Label) > qq.MaxLabel {
			button.Label = from.ShortLabel
		}
		if from.Marker != "" {
			button.Style = qq.StyleOutline
			choices, markers = append(choices, button), append(markers, from.Marker)
			continue
		}
		switch from.Decision {
		case approvaldv1.Decision_DECISION_ALLOW_ONCE:
			button.Style = qq.StyleFilled
			first = append(first, button)
		case approvaldv1.Decision_DECISION_DENY:
			button.Style = qq.StyleRed
			first = append(first, button)
		case approvaldv1.Decision_DECISION_ALLOW_ALWAYS:
			button.Style = qq.StyleOutline
			if from.Choice == "" {
				button.Confirm = wordsIn(f.Language).confirmAlways
			}
			rest = append(rest, button)
		default:
			rest = append(rest, button)
		}
	}
	if len(choices) > 0 {
		return append(f.choiceRows(choices, markers), append(first, rest...))
	}
	return slices.Collect(slices.Chunk(append(first, rest...), 2))
}

// choiceRows fits a question's choices into four of QQ's five rows of five. Where their words would not fit,
// or might be what QQ refuses, the buttons have only the markers.
func (f Form) choiceRows(choices []qq.Button, markers []string) [][]qq.Button {
	if len(choices) <= 8 && !f.Defang {
		return slices.Collect(slices.Chunk(choices, 2))
	}
	for i := range choices {
		choices[i].Label = markers[i]
	}
	return slices.Collect(slices.Chunk(choices, 5))
}
