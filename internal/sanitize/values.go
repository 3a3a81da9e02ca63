package sanitize

import "strings"

// afterSeparator finds the value of name=value, name: value and "name": "value", or the password in a URL.
func (sc *scanner) afterSeparator(i int) region {
	s := sc.s
	if strings.HasPrefix(s[i:], "://") {
		start := i + len("://")
		sc.hostEnd = authorityEnd(s, start, "\"'`<>|;&()")
		return urlPassword(s[:sc.hostEnd], start)
	}
	if i < sc.hostEnd { // a mask from https://token=a@host on would hide the host
		return region{}
	}
	end := i
	for end > 0 && isBlank(s[end-1]) {
		end--
	}
	tight := end == i && s[i] == '='
	if end > 0 && s[end-1] == ']' {
		end--
	}
	quotedName := end > 0 && isQuote(s[end-1])
	if quotedName {
		end = len(strings.TrimRight(s[:end-1], `\`))
	}
	start := nameStart(s, end)
	if start < end && followsWrittenBreak(s, start+1) {
		start++
	}
	name := s[start:end]
	_, isHeader := cutWord(name, "authorization")
	inQuery := tight && start > 0 && oneOf(s[start-1], "?&")
	if !isHeader && !isSecretName(name) && (!inQuery || !isQuerySecret(name)) {
		return region{}
	}
	at := i + 1
	if at < len(s) && oneOf(s[at], "=>") && !tight { // := and =>
		if s[i] == s[at] {
			return region{}
		}
		at++
	}
	if !tight {
		at = skip(s, at, isBlank)
	}
	if isHeader {
		return sc.authorization(at)
	}
	value, quoted := sc.value(at)
	switch text := s[value.start:value.end]; {
	case inQuery && !isSecretName(name) && (len(text) < 16 || !looksGenerated(text)):
		return region{}
	case quoted || tight:
		return value
	case s[i] == ':' && at == i+1 && !quotedName && !isHeaderName(name): // arn:aws:...:secret:name, fix-token:main
		return region{}
	case looksGenerated(text) || quotedName && !strings.Contains(text, ".") || isHeaderName(name):
		return value
	case startsLine(s, start) && endsLine(s, value.end) && !strings.Contains(text, "."): // a setting, not a sentence or an expression
		return value
	}
	return region{}
}

func isQuerySecret(name string) bool {
	return endsInWord(name, "key", "sig", "signature", "auth", "code", "pass", "pwd", "jwt")
}

func isHeaderName(name string) bool {
	_, known := cutWord(name, "api-key", "apikey", "private-token", "job-token", "subscription-key")
	return known || strings.HasPrefix(name, "x-") || strings.HasPrefix(name, "X-")
}

// startsLine allows for indentation, and for the marks of a list or diff.
func startsLine(s string, i int) bool {
	for i > 0 && oneOf(s[i-1], " \t+-") {
		i--
	}
	return i == 0 || s[i-1] == '\n' || followsWrittenBreak(s, i)
}

func endsLine(s string, i int) bool {
	i = skip(s, i, isBlank)
	return i == len(s) || oneOf(s[i], "\r\n#") || strings.HasPrefix(s[i:], `\n`)
}

// authorization finds the credential in the header's value, and leaves its scheme.
func (sc *scanner) authorization(at int) region {
	s := sc.s
	start := skip(s, at, func(c byte) bool { return isQuote(c) || c == '\\' })
	end := skip(s, start, isTokenByte)
	switch strings.ToLower(s[start:end]) {
	case "bearer", "basic", "bot", "token", "apikey", "key", "negotiate", "ntlm", "oauth", "qqbot":
		if next := skip(s, end, isBlank); next > end {
			value, _ := sc.value(next)
			return value
		}
	}
	if value := sc.bare(start); looksGenerated(s[value.start:value.end]) {
		return value
	}
	return region{}
}

// afterFlag finds the value of --token value.
func (sc *scanner) afterFlag(i int) region {
	s := sc.s
	end := skip(s, i, isTokenByte)
	at := skip(s, end, isBlank)
	if !isSecretFlag(s[i:end]) {
		return region{}
	}
	if rest := s[end:]; len(rest) > 1 && isQuote(rest[0]) && rest[1] == ',' { // "--token", "value"
		if at = skip(s, end+2, func(c byte) bool { return oneOf(c, " \t\r\n") }); at == len(s) || !isQuote(s[at]) {
			return region{}
		}
	}
	value, quoted := sc.value(at)
	if text := s[value.start:value.end]; at == end || strings.HasPrefix(text, "-") || (!quoted && isEnglish(text)) {
		return region{}
	}
	return value
}

// isEnglish lists what follows a flag that a sentence merely mentions.
func isEnglish(word string) bool {
	switch strings.TrimRight(word, ".:") {
	case "flag", "option", "argument", "and", "or", "is", "was", "to", "for", "with", "in", "on", "instead", "when", "if", "from", "here":
		return true
	}
	return false
}

// afterKeyword finds the value of "Bearer value", and of SQL's PASSWORD 'value' and IDENTIFIED BY 'value'.
func (sc *scanner) afterKeyword(i int) region {
	s := sc.s[i:]
	if strings.HasPrefix(s, "Bearer ") {
		if value := sc.bare(i + len("Bearer ")); looksGenerated(sc.s[value.start:value.end]) {
			return value
		}
	}
	for _, keyword := range [...]string{"PASSWORD '", "IDENTIFIED BY '"} {
		if strings.HasPrefix(s, keyword) {
			value, _ := sc.value(i + len(keyword) - 1)
			return value
		}
	}
	return region{}
}

// authorityEnd returns the end of the user, host and port that start at i, or of what comes before one of stops.
func authorityEnd(s string, i int, stops string) int {
	return skip(s, i, func(c byte) bool { return c > ' ' && !oneOf(c, "/?#\\") && !oneOf(c, stops) })
}

// urlPassword finds the password in the authority s[i:].
func urlPassword(s string, i int) region {
	authority := s[i:]
	at := strings.LastIndexByte(authority, '@')
	colon := strings.IndexByte(authority, ':')
	// A user with no password is a token if it looks like one, and not like a host.
	if at >= 0 && (colon < 0 || colon > at) {
		if user := authority[:at]; len(user) >= 20 && looksGenerated(user) && !strings.Contains(user, ".") {
			return region{i, i + at}
		}
		return region{}
	}
	if at < 0 || !worthMasking(authority[colon+1:at]) || isReference(authority[colon+1:at]) {
		return region{}
	}
	return region{i + colon + 1, i + at}
}

// isReference reports a value that only names a variable or a template's field.
func isReference(value string) bool {
	if name, ok := strings.CutPrefix(value, "$"); ok {
		return strings.HasPrefix(name, "{") || (name != "" && !isDigit(name[0]) && skip(name, 0, isTokenByte) == len(name))
	}
	return strings.HasPrefix(value, "{{") || (strings.HasPrefix(value, "<") && strings.HasSuffix(value, ">"))
}

// value finds the quoted or bare value at i.
func (sc *scanner) value(i int) (value region, quoted bool) {
	s := sc.s
	opening := skip(s, i, func(c byte) bool { return c == '\\' })
	if opening == len(s) || !isQuote(s[opening]) {
		return sc.bare(i), false
	}
	value = sc.quoted(i, opening+1)
	if text := s[value.start:value.end]; !worthMasking(text) || isReference(text) {
		return region{}, true
	}
	return value, true
}

// bare finds a value without quotes. It ends where a shell, a query or a list would end it.
func (sc *scanner) bare(start int) region {
	s := sc.s
	if sc.wouldRescan(start) {
		return region{}
	}
	end := start
	for ; end < len(s) && !oneOf(s[end], " \t\r\n;&|<>()`'\"\\{}[]"); end++ {
		if s[end] == '$' && (end == start || end+1 == len(s) || oneOf(s[end+1], "({'\"")) {
			break
		}
	}
	sc.tried = end
	// A comma belongs to the value unless it leads on to another item: a=1,b=2 or {a,b}.
	if first, rest, found := strings.Cut(s[start:end], ","); found && (rest == "" || strings.ContainsAny(rest, "=:") || (end < len(s) && !oneOf(s[end], " \t\r\n;&|"))) {
		end = start + len(first)
	}
	isCode := end < len(s) && oneOf(s[end], "([") // token=fetch(), token=env["TOKEN"]
	if isCode || !worthMasking(s[start:end]) || s[start] == '=' {
		return region{}
	}
	return region{start, end}
}
