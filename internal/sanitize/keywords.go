package sanitize

import "strings"

// afterFlag finds the value of --token value, also in a list.
func (sc *scanner) afterFlag(i int) region {
	s := sc.s
	end := skip(s, i, isTokenByte)
	level := flagSecrecy(s[i:end])
	if level < hinted {
		return region{}
	}
	at := skip(s, end, isBlank)
	if rest := s[end:]; len(rest) > 1 && isQuote(rest[0]) && rest[1] == ',' { // "--token", "value"
		at = skip(s, end+2, isSpace)
		if at == len(s) || !isQuote(s[at]) {
			return region{}
		}
	} else if next := skip(s, skip(s, end, isQuote), isSpace); strings.HasSuffix(strings.TrimRight(s[:i], `"'`), "- ") && strings.HasPrefix(s[next:], "- ") {
		at = next + len("- ") // two items in YAML
	}
	if level == hinted && !looksLikePassword(sc.peek(at)) {
		return region{}
	}
	value, quoted := sc.value(at)
	text := s[value.start:value.end]
	return regionIf(at > end && !strings.HasPrefix(text, "-") && (quoted || !isEnglish(text)) && isSecretUnder(level, text), value)
}

// isEnglish lists what follows a flag that a sentence merely mentions.
func isEnglish(word string) bool {
	switch strings.TrimRight(word, ".:") {
	case "flag", "option", "argument", "and", "or", "is", "was", "to", "for", "with", "in", "on", "instead", "when", "if", "from", "here":
		return true
	}
	return false
}

// afterKeyword finds a value that follows the word at i with no separator: Bearer x, PASSWORD 'x', setPassword("x").
func (sc *scanner) afterKeyword(i int) region {
	s := sc.s
	end := skip(s, i, isTokenByte)
	word, at := s[i:end], skip(s, end, isBlank)
	if at == len(s) || (at == end && s[at] != '(') {
		return region{}
	}
	switch {
	case word == "Bearer":
		value := sc.bare(at)
		return regionIf(looksGenerated(s[value.start:value.end]) || looksRandom(s[value.start:value.end]), value)
	case strings.EqualFold(word, "identified"):
		return sc.sqlPassword(at, "by")
	case word == "variable" && s[at] == '"': // Terraform's, whose default is its value
		sc.noteLabel(word, s[at+1:skip(s, at+1, isTokenByte)], at)
		return region{}
	case !oneOf(word[len(word)-1]|0x20, "dentyswhk"): // most words cannot end a secret's name, and this is cheap
		return region{}
	}
	level := secrecyOf(word)
	if level < likely {
		return region{}
	}
	isPassword := mentionsPassword(word)
	switch next := s[at:skip(s, at, isLetter)]; {
	case s[at] == '(':
		value, quoted := sc.value(at + 1)
		isSetter := hasAnyPrefix(strings.ToLower(word), "set", "with") || strings.EqualFold(word, "password")
		return regionIf(quoted && isSetter && !isCaption(s[value.start:value.end]), value)
	case isPassword && strings.EqualFold(next, "for"):
		return sc.sqlPassword(at, "=")
	case next == "is" || next == "to":
		at = skip(s, at+len(next), isBlank)
		isPassword = false
	}
	value, quoted := sc.value(at)
	text := s[value.start:value.end]
	isDirective := sc.format == netrc || (sc.format == settings && startsLine(s, i) && endsLine(s, value.end)) || endsWith(s[:i], "ENV ", "ARG ")
	return regionIf(text != "" && (isDirective || (quoted && isPassword && !isCaption(text)) || (looksLikePassword(text) && (isPassword || !isID(text)))), value)
}

// isID reports what a sentence such as "revoke token X" may well use to name a secret.
func isID(value string) bool { return isUUID(value) || strings.Contains(value, "/") }

// sqlPassword finds the value after the marker in IDENTIFIED WITH plugin BY 'x' and SET PASSWORD FOR user = 'x'.
func (sc *scanner) sqlPassword(at int, marker string) region {
	s := sc.s
	for range 3 {
		end := skip(s[:min(len(s), at+maxNameLength)], at, func(c byte) bool { return !isSpace(c) && c != ';' })
		next := skip(s, end, isBlank)
		if strings.EqualFold(s[at:end], marker) {
			value, quoted := sc.value(next)
			return regionIf(quoted || looksGenerated(s[value.start:value.end]) || looksRandom(s[value.start:value.end]), value)
		}
		at = next
	}
	return region{}
}

// element finds the text of the XML element whose start tag begins at i.
func (sc *scanner) element(i int) region {
	const longestTag = 200
	s := sc.s
	nameEnd := skip(s, i+1, func(c byte) bool { return isTokenByte(c) || c == '.' || c == ':' })
	tagEnd := skip(s[:min(len(s), nameEnd+longestTag)], nameEnd, func(c byte) bool { return !oneOf(c, "<>\n") })
	if nameEnd == i+1 || !strings.HasPrefix(s[tagEnd:], ">") {
		return region{}
	}
	start, closing := tagEnd+1, "</"
	if strings.HasPrefix(s[start:], "<![CDATA[") {
		start, closing = start+len("<![CDATA["), "]]>"
	}
	end := skip(s, start, func(c byte) bool { return !oneOf(c, "<\n") && c != closing[0] })
	if !strings.HasPrefix(s[end:], closing) {
		return region{}
	}
	name, text := s[i+1:nameEnd], s[start:end]
	level := secrecyOf(name)
	if attribute, value, found := strings.Cut(strings.TrimSpace(s[nameEnd:tagEnd]), `="`); found && isLabelField(attribute) { // <entry key="password">
		value, _, _ = strings.Cut(value, `"`)
		level = max(level, secrecyOf(value))
	} else if isValueField(name) && i < sc.label.end {
		level, sc.label = sc.label.secrecy, label{}
	} else if isLabelField(name) {
		sc.noteLabel(name, text, end)
	}
	return regionIf(isSecretUnder(level, text) && !isCaption(text) && !looksLikeCommand(text) && !strings.ContainsAny(text, "`{"), region{start, end})
}
