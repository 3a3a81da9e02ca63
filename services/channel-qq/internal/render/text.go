package render

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// zeroWidthSpace breaks markup without changing what is seen. approvald spells out a requester's own
// invisible characters, so every one in a card is ours.
const zeroWidthSpace = "\u200b"

var (
	tagStart   = regexp.MustCompile(`<+[^\s<]`)
	entity     = regexp.MustCompile(`&(#?\w+;)`)
	linkBreaks = strings.NewReplacer("](", "]"+zeroWidthSpace+"(", "@everyone", "@"+zeroWidthSpace+"everyone")
)

// inert breaks tags, mentions, entities, links and images. It is applied inside code blocks and to plain text too:
// QQ's tags are live in plain text, and it does not promise that a code block stops them.
func inert(text string) string {
	text = tagStart.ReplaceAllStringFunc(text, func(tag string) string { return strings.ReplaceAll(tag, "<", "<"+zeroWidthSpace) })
	return linkBreaks.Replace(entity.ReplaceAllString(text, "&"+zeroWidthSpace+"$1"))
}

// inline makes one line of text safe in running markdown. QQ does not document backslash escapes, so they are
// kept for what merely changes the look, and left out where a name like AWS_PROFILE needs none.
func inline(text string) string {
	runes := []rune(inert(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var out strings.Builder
	for i, r := range runes {
		if strings.ContainsRune("\\`*~$", r) || r == '_' && (!inWord(i-1) || !inWord(i+1)) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

var blockStart = regexp.MustCompile(`^[\s\d#>+=|:\[-]`)

// paragraph is inline for text that begins a line, where it could start a heading, a list or a quote.
func paragraph(text string) string {
	if blockStart.MatchString(text) {
		return zeroWidthSpace + inline(text)
	}
	return inline(text)
}

var backticks = regexp.MustCompile("`+")

func codeBlock(text string) string {
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + "\n" + inert(wrap(text)) + "\n" + fence
}

// QQ does not wrap code blocks, so the end of a long line would be out of sight.
const columns = 26

// Each row of a wrapped block begins with one of these, so no text can hide a line break or a space, or fake one.
const (
	gutterNewLine    = "› "
	gutterAfterSpace = "  "
	gutterSameWord   = "↪ "
)

func wrap(text string) string {
	var rows []string
	for line := range strings.SplitSeq(text, "\n") {
		for gutter := gutterNewLine; gutter != ""; {
			row, rest, next := cutRow(line)
			rows = append(rows, gutter+row)
			line, gutter = rest, next
		}
	}
	if len(rows) == 1 {
		return text
	}
	return strings.Join(rows, "\n")
}

// cutRow takes what fits in a row, up to a space if it can. The gutter for the rest is empty if the line has ended.
func cutRow(line string) (row, rest, gutter string) {
	used, lastSpace, begun := 0, 0, false
	for i, r := range line {
		if r == ' ' && begun {
			lastSpace = i
		}
		begun = begun || r != ' '
		used += columnsOf(r)
		if used <= columns {
			continue
		}
		if lastSpace > 0 {
			return line[:lastSpace], line[lastSpace+1:], gutterAfterSpace
		}
		return line[:i], line[i:], gutterSameWord
	}
	return line, "", ""
}

func columnsOf(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case r == '\t':
		return 8
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

// QQ takes names like setup.py for domains as well.
var dottedName = regexp.MustCompile(`[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+`)

// defang spells addresses so that they are not links: https[:]//example[.]com.
func defang(text string) string {
	text = dottedName.ReplaceAllStringFunc(text, func(name string) string { return strings.ReplaceAll(name, ".", "[.]") })
	return strings.ReplaceAll(text, "://", "[:]//")
}

// looksDefanged reports whether a reader could not tell text's own brackets from those that defang adds.
func looksDefanged(text string) bool {
	return strings.Contains(text, "[.]") || strings.Contains(text, "[:]")
}
