package sanitize

import "strings"

// literals finds strings that look like passwords in a statement that speaks of secrets or of logging in, whatever its
// language: login("ana", "…"), env.TOKEN ?? "…". Such a string is one word, so it cannot hide code.
func (sc *scanner) literals() {
	s := sc.s
	if !strings.ContainsAny(s, "\"'`") {
		return
	}
	const maxLines = 4
	var hint bool
	var lastWord string
	lines := 0
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\n':
			lines++
			if lines > maxLines || !endsWith(strings.TrimRight(s[:i], " \t\r"), "(", ",", "=", "||", "??") {
				hint, lines, lastWord = false, 0, ""
			}
		case isQuote(c) || (c == '`' && sc.format == source):
			end := skip(s, i+1, func(c byte) bool { return c > ' ' && !oneOf(c, "\"'`\\") })
			isWhole := end < len(s) && (s[end] == c || s[end] == '\\')
			if isWhole && (hint || sc.isKeyInSource(i+1, end)) && sc.isSecretLiteral(lastWord, i+1, end) {
				sc.add(region{i + 1, end})
				i = end
			}
		case isAlnum(c):
			end := skip(s, i, isTokenByte)
			lastWord = s[i:end]
			if opensSession(lastWord) {
				hint, lines = true, 0
			}
			i = end - 1
		}
	}
}

func (sc *scanner) isSecretLiteral(lastWord string, start, end int) bool {
	text, before := sc.s[start:end], strings.TrimRight(sc.s[:start-1], " \t\r\n")
	level := secrecyOf(lastWord)
	isDefault := endsWith(before, "||", "??", " or", "?:") || (endsWith(before, `",`, `',`) && hasAnyPrefix(sc.s[end+1:], ")"))
	switch {
	case hasAnyPrefix(sc.s[end+1:], ":", "]", " =>") && !endsWith(before, ",", ":") && !looksLikeKey(text): // a field's name
		return false
	case level == public && endsWith(before, "=", ":"), isEncodedText(text), level < hinted && isPrefixedID(text):
		return false
	case level == certain && !has(lastWord, isLower) && isDefault: // getenv("DB_PASSWORD", "default")
		return worthMasking(text) && (looksGenerated(text) || looksRandom(text) || (secrecyOf(text) < hinted && has(text, isLower)))
	}
	return looksLikePassword(text) && !strings.Contains(text, ".") || level == certain && looksLikePassword(text)
}

// isKeyInSource reports a string in a program that is a key even with no hint, as in new Mailer("…").
func (sc *scanner) isKeyInSource(start, end int) bool {
	return sc.format == source && all(sc.s[start:end], isAlnum) && looksLikeKey(sc.s[start:end])
}

func opensSession(name string) bool {
	if name == "stringData" { // of a Kubernetes Secret
		return true
	}
	for _, word := range words(name) {
		switch word {
		case "connection", "client", "dial", "cipher", "fernet", "pdo", "mysqli":
			return true
		}
		if isHint(word) || isAboutAccess(word) {
			return true
		}
	}
	return false
}
