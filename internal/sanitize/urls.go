package sanitize

import (
	"slices"
	"strings"
)

// url finds the secrets in the URL whose "://" is at i, apart from those in its query.
func (sc *scanner) url(i int) region {
	s, start := sc.s, i+len("://")
	sc.hostEnd = authorityEnd(s, start, "\"'`<>|;&()")
	if end := unescapedLoginEnd(s, start); end > sc.hostEnd && !endsWith(strings.ToLower(s[max(0, i-5):i]), "http", "https", "ws", "wss") {
		sc.hostEnd = authorityEnd(s, end, "\"'`<>|;&()")
	}
	sc.hostStart = start + strings.LastIndexByte(s[start:sc.hostEnd], '@') + 1
	if sc.hostEnd > sc.pathEnd {
		sc.pathEnd = skip(s, sc.hostEnd, func(c byte) bool { return isTokenByte(c) || oneOf(c, "/.@:%~") })
		sc.urlPath(s[max(0, i-40):i], start)
	}
	return urlPassword(s[:sc.hostEnd], start)
}

// unescapedLoginEnd returns the end of "user:password@" at i if the password is random, even with a slash or a hash
// in it. Database drivers and their users allow that; in a web address it would hide the real host.
func unescapedLoginEnd(s string, i int) int {
	const longest = 160
	s = s[:min(len(s), i+longest)]
	colon := skip(s, i, isTokenByte)
	at := skip(s, min(colon+1, len(s)), func(c byte) bool { return isTokenByte(c) || oneOf(c, "+/=#?!") })
	if at == len(s) || s[colon] != ':' || s[at] != '@' || !isJumble(s[colon+1:at]) {
		return 0
	}
	return at + 1
}

// urlPath finds the random segments of a URL that is itself the credential, such as a webhook's.
func (sc *scanner) urlPath(before string, start int) {
	host := sc.s[start:sc.hostEnd]
	named := strings.ToLower(before[strings.LastIndexAny(before, "\n;&|")+1:])
	isSecret := strings.Contains(host, "hook") || endsWith(host, "hc-ping.com", "infura.io", "alchemy.com", "quiknode.pro") ||
		strings.Contains(named, "hook_url") || endsWith(strings.TrimRight(strings.TrimSuffix(named, "https"), `=:"' `), "hook", "hookurl")
	at := sc.hostEnd
	for segment := range strings.SplitSeq(sc.s[at:sc.pathEnd], "/") {
		isLast := at+len(segment)+1 >= sc.pathEnd
		isKey := (len(segment) >= 16 && looksRandom(segment)) || (isLast && strings.HasPrefix(host, "hooks.") && looksGenerated(segment))
		if isSecret && isKey && !strings.Contains(segment, ".") {
			sc.add(region{at, at + len(segment)})
		}
		isSecret = isSecret || endsWith(strings.ToLower(segment), "hook", "hooks", "hookb2") ||
			slices.Contains([]string{"key", "token", "trigger", "integrations", "reset-password"}, segment)
		at += len(segment) + 1
	}
}

// authorityEnd returns the end of the user, host and port that start at i, or of what comes before one of stops.
func authorityEnd(s string, i int, stops string) int {
	return skip(s, i, func(c byte) bool { return c > ' ' && !oneOf(c, "/?#\\") && !oneOf(c, stops) })
}

// urlPassword finds the password in the authority s[i:].
func urlPassword(s string, i int) region {
	authority := s[i:]
	at := strings.LastIndexByte(authority, '@')
	if at < 0 {
		return region{}
	}
	// A user is a token if it looks like one, and not like a host.
	user, password, _ := strings.Cut(authority[:at], ":")
	if (password == "" || password == "x-oauth-basic") && len(user) >= 20 && (looksGenerated(user) || looksRandom(user)) && !strings.Contains(user, ".") {
		return region{i, i + len(user)}
	}
	if !worthMasking(password) {
		return region{}
	}
	return region{i + at - len(password), i + at}
}

// beforeAt finds the password in a login with no scheme: user:password@tcp(host) or user/password@database.
func (sc *scanner) beforeAt(i int) region {
	const longest = 128
	s := sc.s
	if i < sc.pathEnd {
		return region{}
	}
	start := i
	for start > 0 && i-start < longest && (isTokenByte(s[start-1]) || oneOf(s[start-1], "!#%^*+.")) {
		start--
	}
	if start < 2 || !oneOf(s[start-1], ":/") || !isAlnum(s[start-2]) {
		return region{}
	}
	password, rest := s[start:i], s[i+1:]
	isDSN := s[start-1] == ':' && hasAnyPrefix(rest, "tcp(", "unix(", "(", "/") || strings.HasSuffix(s[:nameStart(s, start-1)], ":thin:")
	if (isDSN && worthMasking(password)) || (s[start-1] == ':' && looksLikePassword(password) && !strings.HasPrefix(rest, "sha256")) {
		return region{start, i}
	}
	return region{}
}

// cookies returns the values in "a=b; c=d" that could stand for a session. It stops where s no longer reads as cookies.
func cookies(s string, at int) (secrets []region, end int) {
	for {
		equals := skip(s, at, func(c byte) bool { return isTokenByte(c) || c == '.' })
		if equals == at || equals == len(s) || s[equals] != '=' {
			return secrets, at
		}
		end = skip(s, equals+1, func(c byte) bool { return isTokenByte(c) || oneOf(c, "+/=.%:~*!") })
		name, value := s[at:equals], s[equals+1:end]
		isSession := mentionsSecret(name) || strings.Contains(strings.ToLower(name), "sess") || endsWith(strings.ToLower(name), "sid")
		if worthMasking(value) && (isSession || looksRandom(value)) {
			secrets = append(secrets, region{equals + 1, end})
		}
		if end == len(s) || s[end] != ';' {
			return secrets, end
		}
		at = skip(s, end+1, isBlank)
	}
}
