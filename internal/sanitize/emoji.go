package sanitize

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const joiner = "\u200d"

// MayDisguise is HasHidden, except for a joiner between two emoji, which only draws them as one.
func MayDisguise(s string) bool {
	for {
		before, after, found := strings.Cut(s, joiner)
		if HasHidden(before) {
			return true
		}
		if !found {
			return false
		}
		last, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(before, "\ufe0f"))
		next, _ := utf8.DecodeRuneInString(after)
		if !isEmoji(last) || !isEmoji(next) {
			return true
		}
		s = after
	}
}

// isEmoji takes in skin tones, and the older symbols that emoji are joined with, such as ♀ and ❤.
func isEmoji(r rune) bool {
	return (r >= 0x1F300 && r <= 0x1FAFF) || (r >= 0x2600 && r <= 0x2BFF && unicode.Is(unicode.So, r))
}
