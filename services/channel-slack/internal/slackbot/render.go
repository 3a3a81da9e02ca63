package slackbot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"github.com/approvald/approvald/sdk/channel"
)

// Lengths are in UTF-16 units, which no other way of counting characters exceeds.
const (
	// maxTextUnits is the most text that a card holds. More reads better as a file.
	maxTextUnits = 6000
	// excerptUnits is the size of a card that has to be cut: enough to know the request by, without screens of it.
	excerptUnits = 2000
	// maxBlocksUnits bounds the blocks as JSON. Slack documents no such limit, but refuses them near 13,200.
	maxBlocksUnits       = 12_500
	maxNotificationUnits = 300
)

// look is how a card is rendered.
type look struct {
	language channel.Language
	// plain leaves out what Slack might refuse: link buttons, and times in the reader's own zone.
	plain bool
}

// rendering is a message. All of its text is in rich text elements, which Slack never reads as markup.
type rendering struct {
	blocks []slack.Block
	// notification is what a phone shows. Slack does read markup in it, so it holds only approvald's own words.
	notification string
	textUnits    int
}

func (r rendering) options() slack.MsgOption {
	return slack.MsgOptionCompose(slack.MsgOptionText(r.notification, false), slack.MsgOptionBlocks(r.blocks...),
		slack.MsgOptionParse(false), slack.MsgOptionDisableMarkdown(),
		slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl())
}

func (how look) fitsIn(limit int) func(channel.Card) bool {
	return func(card channel.Card) bool {
		content := how.render(card)
		if content.textUnits > limit {
			return false
		}
		encoded, err := json.Marshal(content.blocks)
		return err == nil && units(string(encoded)) <= maxBlocksUnits
	}
}

// fit cuts a card that is too long for a message down to an excerpt.
func (how look) fit(card channel.Card) channel.Card {
	if how.fitsIn(maxTextUnits)(card) {
		return card
	}
	return card.Fit(how.fitsIn(excerptUnits))
}

func (how look) render(card channel.Card) rendering {
	var w writer
	w.write(card.Title, bold)
	notification := card.Title
	for _, part := range card.Parts {
		w.part(part, card.Approval != nil, how.plain)
		if part.Style == channel.Prose {
			notification = cmp.Or(notification, part.Text)
		}
	}
	buttons, links := how.layOut(card)
	for _, link := range links {
		w.part(channel.Part{Label: link.Label, Text: link.URL, Style: channel.Literal}, false, true)
	}
	w.endParagraph()
	return rendering{
		// Without block ids Slack makes new ones, as it wants for every edit.
		blocks:       append([]slack.Block{slack.NewRichTextBlock("", w.paragraphs...)}, buttons...),
		notification: slackutilsx.EscapeMessage(cutToUnits(cmp.Or(notification, "approvald"), maxNotificationUnits)),
		textUnits:    w.length,
	}
}

var (
	bold   = &slack.RichTextSectionTextStyle{Bold: true}
	italic = &slack.RichTextSectionTextStyle{Italic: true}
	code   = &slack.RichTextSectionTextStyle{Code: true}
)

type writer struct {
	paragraphs []slack.RichTextElement
	open       []slack.RichTextSectionElement
	length     int
}

func (w *writer) part(part channel.Part, onCard, plain bool) {
	if len(w.open) > 0 && (part.Style != channel.Block || part.Label != "") {
		w.write("\n", nil)
	}
	if part.Label != "" && part.Style == channel.Block {
		w.write(part.Label, bold)
	} else if part.Label != "" {
		w.write(part.Label+": ", bold)
	}
	switch {
	case part.Text == "":
	case part.Style == channel.Block:
		w.endParagraph()
		w.write(reveal(part.Text), nil)
		w.paragraphs = append(w.paragraphs, &slack.RichTextPreformatted{Type: slack.RTEPreformatted, Elements: w.open})
		w.open = nil
	case part.Style == channel.Literal && (onCard || part.Label != ""):
		w.write(reveal(part.Text), code)
	case part.Style == channel.Literal: // a sentence with somebody's name or note in it
		w.write(reveal(part.Text), nil)
	case !part.Time.IsZero() && !plain:
		w.open = append(w.open, slack.NewRichTextSectionDateElement(part.Time.Unix(), "{date_short_pretty} {time_secs}", nil, &part.Text))
		w.length += units(part.Text)
	case part.Label == "" && onCard:
		w.write(part.Text, italic)
	default:
		w.write(part.Text, nil)
	}
}

var entity = regexp.MustCompile(`&(?:amp|lt|gt);`)

// write splits the text inside each "&lt;" and the like. Slack does not say whether it would show one as "<".
func (w *writer) write(text string, style *slack.RichTextSectionTextStyle) {
	w.length += units(text)
	for text != "" {
		end := len(text)
		if at := entity.FindStringIndex(text); at != nil {
			end = at[0] + 1
		}
		w.open, text = append(w.open, slack.NewRichTextSectionTextElement(text[:end], style)), text[end:]
	}
}

func (w *writer) endParagraph() {
	if len(w.open) > 0 {
		w.paragraphs, w.open = append(w.paragraphs, slack.NewRichTextSection(w.open...)), nil
	}
}

// reveal spells out, in approvald's notation, the characters that Slack might drop or let reorder a line.
func reveal(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&out, `\u{%X}`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func units(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

func cutToUnits(text string, limit int) string {
	if units(text) <= limit {
		return text
	}
	encoded := utf16.Encode([]rune(text))[:limit-1]
	return strings.TrimSuffix(string(utf16.Decode(encoded)), string(unicode.ReplacementChar)) + "…"
}
