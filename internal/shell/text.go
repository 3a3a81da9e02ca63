package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Unknown stands in a Text for an expansion or substitution, whose value only the running shell knows.
// It is a byte that UTF-8 never uses.
const Unknown = 0xFF

// Text is a string with its quoting removed that remembers where each of its bytes was written.
type Text struct {
	Value string

	base    int      // where Value starts, if it was written exactly so
	extents []extent // otherwise, the spelling of each byte
}

type extent struct{ start, end int32 }

// Source returns the bytes of the analysed input that spell Value[i].
func (t Text) Source(i int) (start, end int) {
	if t.extents == nil {
		return t.base + i, t.base + i + 1
	}
	return int(t.extents[i].start), int(t.extents[i].end)
}

func (t Text) slice(start, end int) Text {
	if t.extents == nil {
		return Text{Value: t.Value[start:end], base: t.base + start}
	}
	return Text{Value: t.Value[start:end], extents: t.extents[start:end]}
}

func (t Text) from(start int) Text { return t.slice(start, len(t.Value)) }

func (t Text) hasUnknown() bool { return strings.IndexByte(t.Value, Unknown) >= 0 }

// bounds returns where node lies in the text that it was parsed from.
func (t Text) bounds(node syntax.Node) (start, end int) {
	end = min(offset(node.End()), len(t.Value))
	return min(offset(node.Pos()), end), end
}

// textBuilder assembles a Text from pieces of others.
type textBuilder struct {
	value   []byte
	extents []extent
}

func (b *textBuilder) text() Text { return Text{Value: string(b.value), extents: b.extents} }

// add appends c, which all of spelling stands for.
func (b *textBuilder) add(c byte, spelling Text) {
	var start, end int
	if last := len(spelling.Value) - 1; last >= 0 {
		start, _ = spelling.Source(0)
		_, end = spelling.Source(last)
	}
	b.value = append(b.value, c)
	b.extents = append(b.extents, extent{int32(start), int32(end)})
}

func (b *textBuilder) verbatim(t Text) {
	for i := range len(t.Value) {
		b.add(t.Value[i], t.slice(i, i+1))
	}
}

// The characters that a backslash quotes, by context.
const (
	escapesAnything    = ""
	escapesInQuotes    = "$`\\\"\n"
	escapesInDocuments = "$`\\\n"
)

func (b *textBuilder) unescaped(t Text, escapes string) {
	for i := 0; i < len(t.Value); i++ {
		start := i
		if t.Value[i] == '\\' && i+1 < len(t.Value) && (escapes == escapesAnything || strings.IndexByte(escapes, t.Value[i+1]) >= 0) {
			i++
			if t.Value[i] == '\n' {
				continue
			}
		}
		b.add(t.Value[i], t.slice(start, i+1))
	}
}

// ansiC appends the inside of $'...'.
func (b *textBuilder) ansiC(t Text) {
	for i := 0; i < len(t.Value); {
		decoded, size := t.Value[i:i+1], 1
		if decoded == `\` && i+1 < len(t.Value) {
			decoded, size = ansiCEscape(t.Value[i:])
		}
		for j := range len(decoded) {
			b.add(decoded[j], t.slice(i, i+size))
		}
		i += size
	}
}

func ansiCEscape(s string) (decoded string, size int) {
	if i := strings.IndexByte(`abeEfnrtv\'"?`, s[1]); i >= 0 {
		return "\a\b\x1b\x1b\f\n\r\t\v\\'\"?"[i : i+1], 2
	}
	start, digits, base := 2, 0, 16
	switch s[1] {
	case 'c':
		if len(s) > 2 {
			return string(rune(s[2] & 0x1F)), 3
		}
	case 'x':
		digits = 2
	case 'u':
		digits = 4
	case 'U':
		digits = 8
	default:
		start, digits, base = 1, 3, 8
	}
	for end := min(start+digits, len(s)); end > start; end-- {
		if n, err := strconv.ParseUint(s[start:end], base, 31); err == nil {
			if digits > 3 {
				return string(rune(n)), end
			}
			return string([]byte{byte(n)}), end
		}
	}
	return `\`, 1
}

// unquote removes the quoting from parts, which were parsed from src.
func unquote(src Text, parts []syntax.WordPart, escapes string) Text {
	if len(parts) == 1 {
		if lit, ok := parts[0].(*syntax.Lit); ok {
			if t := src.slice(src.bounds(lit)); !strings.Contains(t.Value, `\`) {
				return t
			}
		}
	}
	var b textBuilder
	b.parts(src, parts, escapes)
	return b.text()
}

func (b *textBuilder) parts(src Text, parts []syntax.WordPart, escapes string) {
	for _, part := range parts {
		written := src.slice(src.bounds(part))
		switch part := part.(type) {
		case *syntax.Lit:
			b.unescaped(written, escapes)
		case *syntax.SglQuoted:
			opening := strings.IndexByte(written.Value, '\'') + 1
			inside := written.slice(opening, max(opening, len(written.Value)-1))
			if part.Dollar {
				b.ansiC(inside)
			} else {
				b.verbatim(inside)
			}
		case *syntax.DblQuoted:
			b.parts(src, part.Parts, escapesInQuotes)
		default:
			b.add(Unknown, written)
		}
	}
}

// unquotedShape returns a word's unquoted characters, with a "_" for each piece that is quoted or expanded.
func unquotedShape(src Text, word *syntax.Word) string {
	var shape []byte
	for _, part := range word.Parts {
		if _, ok := part.(*syntax.Lit); !ok {
			shape = append(shape, '_')
			continue
		}
		written := src.slice(src.bounds(part)).Value
		for i := 0; i < len(written); i++ {
			if written[i] != '\\' {
				shape = append(shape, written[i])
				continue
			}
			i++
			if i == len(written) || written[i] != '\n' {
				shape = append(shape, '_')
			}
		}
	}
	return string(shape)
}

// hasBraces reports whether a word of this shape may be split by brace expansion.
func hasBraces(shape string) bool {
	start, end := strings.IndexByte(shape, '{'), strings.LastIndexByte(shape, '}')
	return start >= 0 && end > start && (strings.Contains(shape[start:end], ",") || strings.Contains(shape[start:end], ".."))
}
