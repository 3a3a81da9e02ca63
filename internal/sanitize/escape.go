// Package sanitize prepares a requester's text for reviewers: it masks secrets and makes invisible characters visible.
// It changes only what is shown, and a mask never covers anything that a shell would execute.
package sanitize

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape writes each control, format or unusual blank character as \u{HEX}, and each byte that is not UTF-8 as \x{HEX}.
// The result is one line that is safe to print on a terminal.
func Escape(s string) string { return escape(s, false) }

// HasHidden reports whether s has a character that Escape would replace, other than a line break (LF or CRLF) or a tab.
func HasHidden(s string) bool {
	for {
		i, size := nextHidden(s)
		if size == 0 {
			return false
		}
		if s[i] != '\n' && s[i] != '\t' && !strings.HasPrefix(s[i:], "\r\n") {
			return true
		}
		s = s[i+size:]
	}
}

func escape(s string, keepLines bool) string {
	var out []byte
	done := 0
	for at := 0; ; {
		i, size := nextHidden(s[at:])
		if size == 0 {
			break
		}
		i += at
		at = i + size
		if !keepLines || s[i] != '\n' {
			out = appendEscape(append(out, s[done:i]...), s[i:at])
			done = at
		}
	}
	if done == 0 {
		return s
	}
	return string(append(out, s[done:]...))
}

func appendEscape(out []byte, char string) []byte {
	r, size := utf8.DecodeRuneInString(char)
	if r == utf8.RuneError && size == 1 {
		return fmt.Appendf(out, `\x{%X}`, char[0])
	}
	return fmt.Appendf(out, `\u{%X}`, r)
}

// nextHidden finds the first character that needs an escape. Its size is 0 if there is none.
func nextHidden(s string) (index, size int) {
	for index < len(s) {
		if c := s[index]; c >= ' ' && c <= '~' {
			index++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[index:])
		if isHidden(r, size) {
			return index, size
		}
		index += size
	}
	return index, 0
}

func isHidden(r rune, size int) bool {
	switch {
	case size == 1:
		return r < ' ' || r > '~' // an invalid byte decodes as U+FFFD
	case r == 0xFE0E, r == 0xFE0F: // part of ordinary emoji
		return false
	case r == 0x2800: // the empty Braille cell looks like a space
		return true
	}
	return unicode.IsControl(r) || unicode.In(r, unicode.Cf, unicode.Z, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
