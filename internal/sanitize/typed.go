package sanitize

import (
	"regexp"
	"strings"
)

// escapeShape matches an escape, whoever wrote it.
var escapeShape = regexp.MustCompile(`\\([ux]\{[0-9A-F]+\})`)

// typedBackslash stands for the backslash of text that only looks like an escape.
const typedBackslash = `\u{5C}`

func escapeTyped(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	return escapeShape.ReplaceAllString(s, typedBackslash+"${1}")
}

// Readable turns the result of Prose or Arguments into text for a surface that has no highlighting. A tab is drawn as
// an arrow, and typed escapes are given back as they were typed. If there are any, hasTyped is true, and invisible
// characters are written as ‹U+HEX› to set them apart.
func Readable(shown string) (text string, hasTyped bool) {
	hasTyped = strings.Contains(shown, typedBackslash)
	return escapeShape.ReplaceAllStringFunc(shown, func(found string) string {
		switch {
		case found == typedBackslash:
			return `\`
		case found == `\u{9}`:
			return "→   "
		case hasTyped:
			return "‹U+" + found[len(`\u{`):len(found)-1] + "›"
		}
		return found
	}), hasTyped
}
