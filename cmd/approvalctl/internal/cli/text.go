package cli

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/approvald/approvald/internal/sanitize"
)

// Span is a stretch of text in one style. The only ways to make one escape whatever a terminal would act on.
type Span struct {
	text string
	sgr  string
}

func styled(sgr, text string) Span { return Span{sanitize.Escape(text), sgr} }

// Plain is text in the terminal's own style.
func Plain(text string) Span { return styled("", text) }

// Writing is Plain for what a person wrote. It keeps the joiners that emoji and many scripts need.
func Writing(text string) Span {
	return Span{text: sanitize.EscapeWriting(strings.ReplaceAll(text, "\t", "    "))}
}

// Bold is text that matters most.
func Bold(text string) Span { return styled("1", text) }

// Dim is a label or an aside.
func Dim(text string) Span { return styled("2", text) }

// Inverse is a selection, or text that stands for something else.
func Inverse(text string) Span { return styled("7", text) }

// Red is a refusal, a risk or an error.
func Red(text string) Span { return styled("31", text) }

// Green is a success.
func Green(text string) Span { return styled("32", text) }

// Yellow is something unsettled.
func Yellow(text string) Span { return styled("33", text) }

// Cyan is something to copy or open.
func Cyan(text string) Span { return styled("36", text) }

// Line is one line of styled text.
type Line []Span

// String returns the text without styles.
func (l Line) String() string { return l.render(false) }

func (l Line) render(colour bool) string {
	var out strings.Builder
	for _, span := range l {
		if colour && span.sgr != "" && span.text != "" {
			out.WriteString("\x1b[" + span.sgr + "m" + span.text + "\x1b[0m")
		} else {
			out.WriteString(span.text)
		}
	}
	return out.String()
}

// Width returns how many columns the line fills.
func (l Line) Width() int {
	columns := 0
	for _, span := range l {
		for _, r := range span.text {
			columns += runeWidth(r)
		}
	}
	return columns
}

func runeWidth(r rune) int {
	if r < 0x300 {
		return 1
	}
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// Cut shortens the line to a width, with an ellipsis in place of what is missing.
func (l Line) Cut(columns int) Line {
	var kept Line
	used := 0
	for n, span := range l {
		for i, r := range span.text {
			used += runeWidth(r)
			if used >= columns && kept == nil {
				kept = append(slices.Clone(l[:n]), Span{span.text[:i], span.sgr}, Dim("…"))
			}
			if used > columns {
				return kept
			}
		}
	}
	return l
}

// Wrap breaks the line, after a space where it can, into lines of at most a width. It drops no character.
func (l Line) Wrap(columns int) []Line {
	if l.Width() <= columns {
		return []Line{l}
	}
	lines := []Line{nil}
	used := 0
	for _, span := range l {
		for piece := range strings.SplitAfterSeq(span.text, " ") {
			if w := (Line{{text: piece}}).Width(); used > 0 && used+w > columns && w <= columns {
				lines, used = append(lines, nil), 0
			}
			start := 0
			for i, r := range piece {
				if used > 0 && used+runeWidth(r) > columns {
					lines[len(lines)-1].add(piece[start:i], span.sgr)
					lines, used, start = append(lines, nil), 0, i
				}
				used += runeWidth(r)
			}
			lines[len(lines)-1].add(piece[start:], span.sgr)
		}
	}
	return lines
}

func (l *Line) add(text, sgr string) {
	if last := len(*l) - 1; last >= 0 && (*l)[last].sgr == sgr {
		(*l)[last].text += text
	} else {
		*l = append(*l, Span{text, sgr})
	}
}
