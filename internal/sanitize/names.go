package sanitize

import (
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/shell"
)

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

// cutWord removes a last word, in any case, and the separator before it.
func cutWord(name string, words ...string) (rest string, found bool) {
	for _, word := range words {
		if cut := len(name) - len(word); cut >= 0 && name[len(name)-1]|0x20 == word[len(word)-1] && strings.EqualFold(name[cut:], word) {
			return strings.TrimRight(name[:cut], "_-."), true
		}
	}
	return name, false
}

// endsInWord is cutWord for words that count only when they stand alone: DB_PASS, but not BYPASS.
func endsInWord(name string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		_, found := cutWord(name, word)
		cut := len(name) - len(word)
		return found && (cut == 0 || !isAlnum(name[cut-1]) || (isUpper(name[cut]) && isLower(name[cut-1])))
	})
}

// isSecretName reports whether a variable, flag, header or field of this name holds a secret.
func isSecretName(name string) bool {
	if rest, ok := cutWord(name, "password", "passwd", "passphrase", "secret", "token"); ok {
		return !endsInWord(rest, "no", "ask", "with", "page", "next", "continuation", "starting")
	}
	if rest, ok := cutWord(name, "key"); ok {
		if _, ok := cutWord(rest, "api", "secret", "access", "private", "auth", "signing", "encryption", "master", "license", "account", "subscription"); ok {
			return true
		}
		// A plain "key" is too common in data, so only the spelling of environment variables counts.
		return (!has(name, isLower) || strings.HasSuffix(name, "_key")) &&
			!endsInWord(rest, "public", "pub", "primary", "foreign", "sort", "partition", "cache", "idempotency", "object", "routing", "issue", "project", "session")
	}
	if _, ok := cutWord(name, "_pwd", "secret_key_base"); ok {
		return true
	}
	return endsInWord(name, "pass") && (!has(name, isLower) || strings.Contains(name, "_") || name == "--pass")
}

func isSecretFlag(flag string) bool {
	return len(flag) > 2 && flag[0] == '-' && isSecretName(flag) && nameStart(flag, len(flag)) == 0
}

// worthMasking is false for values that tell a reviewer something and hold no secret: paths, switches and placeholders.
func worthMasking(value string) bool {
	if !has(value, func(c byte) bool { return isAlnum(c) || (c >= 0x80 && c != shell.Unknown) }) {
		return false
	}
	for _, word := range [...]string{"true", "false", "null", "nil", "none", "undefined", "string", "str"} {
		if strings.EqualFold(value, word) {
			return false
		}
	}
	return !isPath(value)
}

func isPath(value string) bool {
	for _, prefix := range [...]string{"./", "../", "~/", "\xff/"} {
		if strings.HasPrefix(value, prefix) {
			return true
		}
	}
	// One base64 secret in 64 starts with a slash.
	isBase64 := len(value) >= 20 && skip(value, 0, isBase64Byte) == len(value) && has(value, isUpper) && strings.Count(value, "/") <= len(value)/8
	return value[0] == '/' && !isBase64
}

// looksGenerated tells a credential from a word of ordinary text.
func looksGenerated(value string) bool {
	return len(value) >= 7 && has(value, isDigit) && (has(value, isLower) || has(value, isUpper))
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
