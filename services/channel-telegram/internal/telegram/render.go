package telegram

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"

	"github.com/approvald/approvald/sdk/channel"
)

// Lengths are in UTF-16 units, which no other way of counting exceeds.
const (
	maxTextUnits = 4096
	// excerptUnits is the size of a card that has to be cut: enough to know the request by, without screens of it.
	excerptUnits = 1500
)

// look is what a chat can be sent.
type look struct {
	group bool
	// plain leaves out what Telegram might refuse: link buttons, and times in the reader's own zone.
	plain bool
}

// rendering is a message. Formatting travels beside the text as entities, so no text is ever parsed as markup.
type rendering struct {
	text     string
	entities []models.MessageEntity
	keyboard [][]models.InlineKeyboardButton
}

// markup is an untyped nil without buttons, because Telegram refuses the library's encoding of an empty keyboard.
func (r rendering) markup() models.ReplyMarkup {
	if len(r.keyboard) == 0 {
		return nil
	}
	return models.InlineKeyboardMarkup{InlineKeyboard: r.keyboard}
}

// fitsIn measures the plain look, which is the longest.
func fitsIn(limit int) func(channel.Card) bool {
	return func(card channel.Card) bool { return units(render(card, look{plain: true}).text) <= limit }
}

// render sets a card out in paragraphs: the title, each block, the facts between them, and closing remarks.
func render(card channel.Card, how look) rendering {
	var w writer
	w.write(card.Title, bold)
	previous := channel.Part{Style: channel.Block}
	for _, part := range card.Parts {
		w.breakLine(part.Style == channel.Block || previous.Style == channel.Block || isRemark(part) != isRemark(previous))
		w.part(part, card.Approval != nil, how)
		previous = part
	}
	keyboard, links := layOut(card.Buttons, how)
	for i, link := range links {
		w.breakLine(i == 0)
		w.part(channel.Part{Label: link.Label, Text: link.URL, Style: channel.Literal}, true, how)
	}
	return rendering{text: w.text.String(), entities: w.entities, keyboard: keyboard}
}

func isRemark(part channel.Part) bool { return part.Style == channel.Prose && part.Label == "" }

var (
	unmarked = models.MessageEntity{}
	bold     = models.MessageEntity{Type: models.MessageEntityTypeBold}
	italic   = models.MessageEntity{Type: models.MessageEntityTypeItalic}
	// Only inside code and pre does Telegram leave links, @names and /commands inert.
	code = models.MessageEntity{Type: models.MessageEntityTypeCode}
	pre  = models.MessageEntity{Type: models.MessageEntityTypePre}
)

type writer struct {
	text     strings.Builder
	length   int
	entities []models.MessageEntity
}

func (w *writer) write(text string, mark models.MessageEntity) {
	mark.Offset, mark.Length = w.length, units(text)
	if mark.Type != "" && mark.Length > 0 {
		w.entities = append(w.entities, mark)
	}
	w.text.WriteString(text)
	w.length += mark.Length
}

func (w *writer) breakLine(paragraph bool) {
	switch {
	case w.length == 0:
	case paragraph:
		w.write("\n\n", unmarked)
	default:
		w.write("\n", unmarked)
	}
}

func (w *writer) part(part channel.Part, onCard bool, how look) {
	if part.Label != "" && part.Style == channel.Block {
		w.write(part.Label+"\n", bold)
	} else if part.Label != "" {
		w.write(part.Label+":", bold)
		w.write(" ", unmarked)
	}
	switch {
	case part.Style == channel.Block:
		w.write(reveal(part.Text), pre)
	case part.Style == channel.Literal:
		w.write(reveal(part.Text), code)
	case !part.Time.IsZero() && !how.plain:
		w.write(part.Text, models.MessageEntity{Type: models.MessageEntityTypeDateTime, UnixTime: int(part.Time.Unix()), DateTimeFormat: "dT"})
	case isRemark(part) && onCard:
		w.write(part.Text, italic)
	default:
		w.write(part.Text, unmarked)
	}
}

var directionMarks = regexp.MustCompile(`^[\x{200E}\x{200F}]{2}`)

// reveal spells out, in approvald's notation, the characters that Telegram would delete or replace without saying so.
func reveal(text string) string {
	var out strings.Builder
	for i, r := range text {
		// Telegram keeps a lone direction mark, which right-to-left writing needs, and changes a run of them.
		inRun := r >= 0x200E && directionMarks.MatchString(text[i:min(i+6, len(text))])
		switch {
		case r < ' ' && r != '\n', r >= 0x2028 && r <= 0x202E, inRun, r == 0x030A, r == 0x0333, r == 0x033F:
			fmt.Fprintf(&out, `\u{%X}`, r)
		default:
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
	for offset, r := range text {
		limit -= utf16.RuneLen(r)
		if limit < 1 {
			return text[:offset] + "…"
		}
	}
	return text
}
