package sanitize

import (
	"unicode"
	"unicode/utf8"
)

// Note prepares what a reviewer wrote for the requester, and reports whether a secret in it was masked.
func Note(s string) (note string, masked bool) {
	s = unifyBreaks(s)
	note = maskText(s, reading{commands: true})
	return escapeWriting(note, true), note != s
}

// EscapeWriting is Escape for a line of a person's own writing. It leaves the invisible characters that writing needs:
// tabs, blanks, and what joins or separates the letters and emoji around it. None of them controls a terminal.
func EscapeWriting(s string) string { return escapeWriting(s, false) }

func escapeWriting(s string, keepLines bool) string {
	out := make([]byte, 0, len(s))
	var last rune // the last visible character
	run := 0      // how many invisible ones have followed it
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		next, _ := utf8.DecodeRuneInString(s[i+size:])
		switch {
		case !isHidden(r, size) || r == '\t' || (r == '\n' && keepLines) || unicode.Is(unicode.Zs, r):
			out, last, run = append(out, s[i:i+size]...), r, 0
		case size > 1 && belongsToWriting(r, last, next, run):
			out, run = append(out, s[i:i+size]...), run+1
		default:
			out = appendEscape(out, s[i:i+size])
		}
		i += size
	}
	return string(out)
}

// belongsToWriting allows only short runs, since a long one could carry a text that the writer did not see.
func belongsToWriting(r, last, next rune, run int) bool {
	const blackFlag, longestFlag = 0x1F3F4, 7
	switch {
	case r >= 0xE0020 && r <= 0xE007F: // the tags that spell the flag of Wales or Scotland
		return last == blackFlag && run < longestFlag
	case run >= 2:
		return false
	case r == 0xAD, r == 0x200E, r == 0x200F, r == 0x61C, unicode.Is(unicode.Prepended_Concatenation_Mark, r): // soft hyphen, direction marks, number signs
		return true
	case r >= 0x200B && r <= 0x200D, r == 0x2060, r == 0x180E, unicode.Is(unicode.Variation_Selector, r):
		return last >= utf8.RuneSelf || (next >= utf8.RuneSelf && unicode.IsLetter(next))
	}
	return false
}
