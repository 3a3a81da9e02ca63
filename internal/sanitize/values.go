package sanitize

import (
	"strings"
	"unicode/utf8"
)

// commitLength is the length of a git commit's hash.
const commitLength = 40

// field is the name before a separator, and how it is written.
type field struct {
	name      string
	start     int
	quoted    bool
	separator byte
	tight     bool // name=value, with no blank
}

// fieldBefore reads the name before the separator at i.
func fieldBefore(s string, i int) field {
	end := len(strings.TrimRight(strings.TrimSuffix(s[:i], " ?"), " \t")) // Make's NAME ?= value
	f := field{separator: s[i], tight: end == i && s[i] == '='}
	if before, isTyped := strings.CutSuffix(s[:end], " string"); isTyped { // Go's var password string = "…"
		end = len(before)
	}
	end = len(strings.TrimSuffix(strings.TrimSuffix(s[:end], "]"), "["))
	f.quoted = end > 0 && isQuote(s[end-1])
	if f.quoted {
		end = len(strings.TrimRight(s[:end-1], `\`))
	}
	f.start = nameStart(s, end)
	if f.start < end && followsWrittenBreak(s, f.start+1) {
		f.start++
	}
	f.name = s[f.start:end]
	return f
}

// afterSeparator finds the value of name=value, name: value and "name": "value".
func (sc *scanner) afterSeparator(i int) region {
	s := sc.s
	if i < sc.hostEnd { // a mask from https://token=a@host on would hide the host
		return region{}
	}
	f, at := fieldBefore(s, i), i+1
	if f.name == "" || (at < len(s) && s[at] == s[i] && !f.tight) { // == and ::
		return region{}
	}
	if at < len(s) && (s[i:at+1] == ":=" || (s[at] == '>' && (!f.tight || f.quoted))) {
		at, f.tight = at+1, false
	}
	if f.tight && at < len(s) && isBlank(s[at]) && sc.format == source {
		f.tight = false
	}
	if !f.tight {
		at = skipType(s, skip(s, at, isBlank))
	}
	switch name := strings.ToLower(f.name); {
	case strings.HasSuffix(name, "authorization"):
		return sc.authorization(at)
	case endsWith(name, "cookie", "cookies") && at >= sc.cookiesEnd:
		var secrets []region
		secrets, sc.cookiesEnd = cookies(s, skip(s, at, func(c byte) bool { return isQuote(c) || c == '\\' }))
		if len(secrets) > 0 {
			sc.add(secrets...)
			return region{}
		}
	}
	return sc.fieldValue(f, at)
}

// skipType passes the annotation in `password: str = "…"`.
func skipType(s string, at int) int {
	end := skip(s[:min(len(s), at+32)], at, func(c byte) bool { return isLetter(c) || oneOf(c, "&[]?| ") })
	if end > at && s[end-1] == ' ' && hasAnyPrefix(s[end:], `= "`, `= '`) {
		return end + len("= ")
	}
	return at
}

func (sc *scanner) fieldValue(f field, at int) region {
	s, level := sc.s, secrecyOf(f.name)
	if isValueField(f.name) && at < sc.label.end {
		level = sc.label.secrecy
	}
	if level == public && !isLabelField(f.name) {
		return region{}
	}
	if level >= likely && strings.HasPrefix(s[at:], "${") {
		return region{} // a default in ${NAME:-value} is found at its own separator
	}
	isDefault := f.separator == ':' && strings.HasSuffix(s[:f.start], "${")
	if isDefault && at < len(s) && oneOf(s[at], "-=") {
		at++
	}
	inQuery := f.tight && f.start > 0 && oneOf(s[f.start-1], "?&")
	isSetting := sc.format == settings || (f.tight && !has(f.name, isLower))
	if level < likely {
		if level == unknown && !inQuery && !isSetting && !isLabelField(f.name) && !isValueField(f.name) {
			return region{}
		}
		start := sc.peek(at)
		if isLabelField(f.name) {
			sc.noteLabel(f.name, start, at)
		}
		if !looksLikePassword(start) && (!inQuery || !looksGenerated(start)) {
			return region{}
		}
	}
	if level >= likely && f.tight && strings.HasPrefix(s[at:], "{") && looksLikePassword(sc.peek(at+1)) { // ODBC's PWD={…}
		return sc.bare(at + 1)
	}
	if rest := sc.restOfSetting(f, at); level >= likely && rest.end > rest.start {
		return rest
	}
	value, quoted := sc.value(at)
	text := s[value.start:value.end]
	switch {
	case text == "" || level == public:
		return region{}
	case level < likely && inQuery:
		return regionIf((level == hinted || isQuerySecret(f.name)) && ((len(text) >= 16 && looksGenerated(text)) || looksRandom(text)), value)
	case level == unknown && sc.context != inText: // it may be an encoded script
		return region{}
	case level == unknown:
		isHexKey := strings.Contains(sc.file, ".env") && len(text) >= 32 && len(text) != commitLength && isHex(text)
		return regionIf(looksLikeKey(text) || isHexKey || (isValueField(f.name) && isUnlabelledSecret(text)), value)
	case f.separator == ':' && s[at-1] == ':' && !quoted && !f.quoted && !isDefault && !isHeaderName(f.name):
		return region{} // arn:aws:...:secret:name, fix-token:main
	case !isSecretUnder(level, text):
		return region{}
	case quoted: // one that ends in a blank is a prefix: "Bearer " + token
		return regionIf(!isCaption(text) && (sc.format != source || !strings.HasSuffix(text, " ")), value)
	case sc.isExpression(f, value):
		return region{}
	}
	fillsLine := startsLine(s, f.start) && endsLine(s, value.end) // not a sentence
	return regionIf(f.tight || isDefault || isHeaderName(f.name) || looksGenerated(text) || looksRandom(text) ||
		((f.quoted || fillsLine) && !strings.Contains(text, ".")), value)
}

// restOfSetting finds a password with symbols in it that fills its line of a settings file: PASSWORD=x9$k(7&Z.
// A shell may read the file, so nothing after an operator may look like a program.
func (sc *scanner) restOfSetting(f field, at int) region {
	if sc.format != settings || !startsLine(sc.s, f.start) {
		return region{}
	}
	end := skip(sc.s, at, func(c byte) bool { return !isSpace(c) })
	text := sc.s[at:end]
	operator := strings.IndexAny(text, "&;(){}[]")
	if operator < 1 || !endsLine(sc.s, end) || !looksGenerated(text) || strings.ContainsAny(text, "`'\"\\/|<>") || !utf8.ValidString(text) || strings.Contains(text, "$(") || strings.Contains(text, "${") {
		return region{}
	}
	for part := range strings.FieldsFuncSeq(text[operator:], func(r rune) bool { return r == '&' || r == ';' }) {
		if isLower(part[0]) && !has(part, isUpper) || part[0] == '$' || (part[0] == '(' && text[operator] != '(') {
			return region{}
		}
	}
	return regionIf(!strings.Contains(text, "()") && !oneOf(text[len(text)-1], ")]"), region{at, end})
}

// peek returns the start of the value at i. Unlike value, it leaves a long one open to be searched for secrets inside.
func (sc *scanner) peek(i int) string {
	const length = 64
	whole, tried := sc.s, sc.tried
	sc.s, sc.tried = whole[:min(len(whole), i+length)], 0
	value, _ := sc.value(i)
	sc.s, sc.tried = whole, tried
	return whole[value.start:value.end]
}

func regionIf(condition bool, secret region) region {
	if condition {
		return secret
	}
	return region{}
}

// isExpression reports whether a value with no quotes is a program's variable, and no literal.
func (sc *scanner) isExpression(f field, value region) bool {
	text := sc.s[value.start:value.end]
	if looksRandom(text) {
		return false
	}
	if sc.format == source {
		sc.quotes.advance(sc.s, value.start)
		return sc.quotes.outer == 0
	}
	// With no file name to go by: connect(password=admin_password).
	return sc.format != settings && has(f.name, isLower) && f.name[0] != '-' && !f.quoted && mentionsSecret(text) && !has(text, isDigit) &&
		(!f.tight && f.separator == '=' || hasAnyPrefix(sc.s[value.end:], ")", ", "))
}

func isQuerySecret(name string) bool {
	return name == "sig" || name == "code" || name == "pass" || name == "appid"
}

func isHeaderName(name string) bool {
	name = strings.ToLower(name)
	return endsWith(name, "api-key", "apikey", "private-token", "job-token", "subscription-key") || strings.HasPrefix(name, "x-")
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
	if value := sc.bare(start); looksGenerated(s[value.start:value.end]) || looksRandom(s[value.start:value.end]) {
		return value
	}
	return region{}
}

// value finds the quoted or bare value at i.
func (sc *scanner) value(i int) (value region, quoted bool) {
	s := sc.s
	if hasAnyPrefix(s[i:], `b"`, `b'`, `r"`, `r'`, `u"`, `u'`, `N'`, `E'`, `@"`) { // kinds of literal
		i++
	}
	opening := skip(s, i, func(c byte) bool { return c == '\\' })
	if opening == len(s) || !isQuote(s[opening]) {
		return sc.bare(i), false
	}
	value = sc.quoted(i, opening+1)
	text := s[value.start:value.end]
	return regionIf(worthMasking(text) && (!sc.format.isCode() || !looksLikeCommand(text)), value), true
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
	isCode = isCode || hasAnyPrefix(s[start:], `f"`, `f'`)
	if isCode || !worthMasking(s[start:end]) || s[start] == '=' {
		return region{}
	}
	return region{start, end}
}
