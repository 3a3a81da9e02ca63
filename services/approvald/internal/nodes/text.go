package nodes

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// commandText writes argv as nodes do. It is not shell quoting.
func commandText(argv []string) string {
	words := slices.Clone(argv)
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, unicode.IsSpace) || strings.Contains(word, `"`) {
			words[i] = `"` + strings.ReplaceAll(word, `"`, `\"`) + `"`
		}
	}
	return strings.Join(words, " ")
}

// shellWrapper matches the arguments before the script of a shell that is given nothing else, joined by NUL.
var shellWrapper = regexp.MustCompile(`^(?:(?:[^\x00]*/)?env\x00)?(?:[^\x00]*[/\\])?(?:` +
	`(?:a|ba|da|k|z|fi)?sh(?:\x00-[a-z]+)*\x00-[a-z]*c` +
	`|(?i:cmd(?:\.exe)?(?:\x00/[ds])*\x00/c)` +
	`|(?i:(?:powershell|pwsh)(?:\.exe)?(?:\x00-no[a-z]+)*\x00-c(?:ommand)?))$`)

// wrappedScript returns the script of a command such as `sh -c SCRIPT`, or "".
func wrappedScript(argv []string) string {
	if last := len(argv) - 1; last > 0 && shellWrapper.MatchString(strings.Join(argv[:last], "\x00")) {
		return strings.TrimSpace(argv[last])
	}
	return ""
}
