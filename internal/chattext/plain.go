// Package chattext holds the words that people read in chats, in English and Chinese.
// approvald words cards and replies with it, and the worker runtime what it adds to a card that it has cut.
package chattext

import "strings"

// Plain builds the plain-text form of a card.
type Plain struct{ lines []string }

// Line adds "label: text", or the text alone. It adds nothing for empty text.
func (p *Plain) Line(label, text string) {
	if text == "" {
		return
	}
	if label != "" {
		text = label + ": " + text
	}
	p.lines = append(p.lines, text)
}

// Lines adds a label with text of our own below it.
func (p *Plain) Lines(label, text string) {
	if label != "" {
		p.lines = append(p.lines, label+":")
	}
	p.lines = append(p.lines, text)
}

// Part adds a card's part. Each line of a block is marked, so that none can pass for a line of the card.
func (p *Plain) Part(label, text string, block bool) {
	if !block {
		p.Line(label, text)
		return
	}
	p.Lines(label, "│ "+strings.ReplaceAll(text, "\n", "\n│ "))
}

func (p *Plain) String() string { return strings.Join(p.lines, "\n") }

// Cut returns text in at most limit code points, the last of which is an ellipsis if anything was left out.
func Cut(text string, limit int) string {
	count, last := 0, 0
	for offset := range text {
		if count >= limit {
			return text[:last] + "…"
		}
		count, last = count+1, offset
	}
	return text
}
