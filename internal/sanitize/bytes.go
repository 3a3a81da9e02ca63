package sanitize

import "strings"

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
func isLower(c byte) bool { return c >= 'a' && c <= 'z' }
func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }
func isAlnum(c byte) bool { return isDigit(c) || isLower(c) || isUpper(c) }
func isBlank(c byte) bool { return c == ' ' || c == '\t' }
func isQuote(c byte) bool { return c == '"' || c == '\'' }

func isTokenByte(c byte) bool { return isAlnum(c) || c == '_' || c == '-' }

func oneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// skip returns the first index from i on whose byte does not match.
func skip(s string, i int, match func(byte) bool) int {
	for i < len(s) && match(s[i]) {
		i++
	}
	return i
}

func has(s string, match func(byte) bool) bool {
	return skip(s, 0, func(c byte) bool { return !match(c) }) < len(s)
}

// nameStart returns where the name that ends at end begins.
func nameStart(s string, end int) int {
	for end > 0 && (isTokenByte(s[end-1]) || s[end-1] == '.') {
		end--
	}
	return end
}

func all(s string, match func(byte) bool) bool { return skip(s, 0, match) == len(s) }

func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
func isSpace(c byte) bool  { return isBlank(c) || c == '\r' || c == '\n' }

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

// inertPrefix returns how much of a value may be masked although the value may be run as shell: its first word,
// unless that could be the name of a program.
func inertPrefix(value string) int {
	end := skip(value, 0, func(c byte) bool { return !oneOf(c, " \t\r\n;&|<>()`$'\"\\{}[,\xff") })
	if end <= 12 && skip(value, 0, isLower) == end {
		return 0
	}
	return end
}
