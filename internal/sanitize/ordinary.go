package sanitize

import (
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/programs"
	"github.com/approvald/approvald/internal/shell"
)

// The early exits for what most requests hold. Each is true only where no rule could find a secret.

// isOrdinaryCommand reports a short command of plain words, none of whose programs takes a secret.
func isOrdinaryCommand(words []shell.Word) bool {
	const mostWords = 32
	if len(words) > mostWords {
		return false
	}
	var checked *shell.Call
	for _, word := range words {
		if word.Kind != shell.Argument || len(word.Readers) > 0 || word.File != "" || !isOrdinaryArgument(word) || !isPlainLabel(word.Value) {
			return false
		}
		if word.Call != nil && word.Call != checked && mayTakeSecret(word.Call) {
			return false
		}
		checked = word.Call
	}
	return true
}

func mayTakeSecret(run *shell.Call) bool {
	return slices.ContainsFunc(programs.Named(run.Program), func(row *programs.Program) bool {
		verb, _, _ := strings.Cut(row.Command, " ")
		return row.Launches || (len(row.Secrets) > 0 && (verb == "" || slices.ContainsFunc(run.Args, func(arg string) bool { return strings.Contains(verb, arg) })))
	})
}

// isOrdinaryArgument reports a word in lower case that nothing names as a secret.
func isOrdinaryArgument(word shell.Word) bool {
	return all(word.Value, func(c byte) bool { return isLower(c) || isDigit(c) || oneOf(c, "-_./") }) &&
		!isValueField(strings.TrimPrefix(word.After, "--")) && secrecyOf(visible(word.After)) < hinted
}

// isPlainLabel reports a name, an id or a path.
func isPlainLabel(s string) bool {
	var hasColon, hasCapital bool
	for i := 0; i < len(s); i++ {
		if tokenLength(s[i:]) > 0 {
			return false
		}
		for ; i < len(s) && isTokenByte(s[i]); i++ {
			hasCapital = hasCapital || isUpper(s[i])
		}
		switch {
		case i == len(s) || s[i] == '/' || (s[i] == '.' && i < maxNameLength): // tokenLength may read on past a dot
		case s[i] == ':' && !strings.HasPrefix(s[i:], "://") && !endsWith(s[:i], "key", "token", "authorization"):
			hasColon = true
		default:
			return false
		}
	}
	return !hasColon || (!hasCapital && !strings.Contains(s, "x-")) // it may be a header
}
