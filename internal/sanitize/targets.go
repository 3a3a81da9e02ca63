package sanitize

import (
	"net/netip"
	"slices"
	"strings"
)

// maskable returns how much of a value may be masked, whatever it is called. The requester chooses the names, so
// calling something a token must not hide a command, a host or a way out of a directory.
func maskable(value string) int {
	scheme := skip(value, 0, isSchemeByte)
	if readsAsCode(value) || startsWithHost(value) || strings.Contains(value, "/../") || strings.HasPrefix(value[scheme:], "://") {
		return 0
	}
	if at := strings.LastIndexByte(value, '@'); at >= 0 && startsWithHost(value[at+1:]) {
		return at
	}
	return len(value)
}

// readsAsCode tells a command or an SQL statement from a passphrase.
func readsAsCode(value string) bool {
	first, rest, found := strings.Cut(strings.TrimSpace(value), " ")
	if !found || !all(first, func(c byte) bool { return isTokenByte(c) || oneOf(c, "./") }) {
		return false
	}
	second, _, _ := strings.Cut(rest, " ")
	switch strings.ToLower(first) {
	case "rm", "curl", "wget", "sudo", "sh", "bash", "ssh", "scp", "git", "kubectl", "docker", "terraform", "dropdb", "systemctl", "chmod", "eval":
		return true
	case "drop", "delete", "truncate", "alter", "grant", "insert":
		return slices.Contains([]string{"table", "database", "schema", "user", "role", "from", "into", "all"}, strings.ToLower(second))
	}
	return len(first) > 1 && isLower(first[0]) && !has(first, isUpper) && slices.ContainsFunc([]string{" -", " /", " ~/", " ./", " | ", " && ", " > ", "://"},
		func(mark string) bool { return strings.Contains(value, mark) })
}

// startsWithHost recognises a host or a script's name, alone or before a port or path.
func startsWithHost(value string) bool {
	end := skip(value, 0, func(c byte) bool { return isLower(c) || isDigit(c) || oneOf(c, "-_.") })
	if host := value[:end]; strings.Contains(host, ".") && (end == len(value) || oneOf(value[end], ":/")) {
		_, err := netip.ParseAddr(host)
		return err == nil || endsInDomain(host)
	}
	return false
}

func endsInDomain(value string) bool {
	dot := strings.LastIndexByte(value, '.')
	last := value[dot+1:]
	return dot > 0 && all(last, isLower) &&
		(len(last) == 2 || len(last) == 3 || slices.Contains([]string{"info", "site", "cloud", "online", "local", "internal", "example"}, last))
}

// uncover takes back the masks that the rest of the text shows to be needless or harmful: those over an ordinary id,
// and over a readable value whose variable says what is run or acted on, as in SECRET=home; rm -r /$SECRET.
func uncover(s string, masked []bool) {
	runs := runsOf(masked)
	if len(runs) == 0 {
		return
	}
	targets := targetVariables(s)
	for _, run := range runs {
		value, before := s[run.start:run.end], lineBefore(s, run.start)
		name := strings.TrimRight(before, `"'\ :=`)
		name = name[nameStart(name, len(name)):]
		if (targets[name] && !looksLikePassword(value)) || isOrdinaryID(before, name, value) {
			clear(masked[run.start:run.end])
		}
	}
}

func lineBefore(s string, i int) string {
	const lookBack = 96
	before := s[max(0, i-lookBack):i]
	return before[strings.LastIndexByte(before, '\n')+1:]
}

// targetVariables returns the variables that s uses somewhere other than in a secret's place.
func targetVariables(s string) map[string]bool {
	targets := map[string]bool{}
	for i := range len(s) {
		if s[i] != '$' && s[i] != '(' {
			continue
		}
		start := skip(s, i+1, func(c byte) bool { return c == '{' })
		end := skip(s, start, func(c byte) bool { return isAlnum(c) || c == '_' })
		if end == start {
			continue
		}
		isRun := endsWith(s[:i], "exec", "eval", "system", "execute", "execSync", "run", "popen", "Popen", "rmtree", "remove")
		if (s[i] == '(' && isRun) || (s[i] == '$' && !takesSecret(lineBefore(s, i))) {
			targets[s[start:end]] = true
		}
	}
	return targets
}

// takesSecret guesses from the words before it whether a variable is passed on as a credential.
func takesSecret(before string) bool {
	fields := strings.Fields(strings.TrimRight(before[strings.LastIndexAny(before, ";&|")+1:], `"'\`))
	if len(fields) == 0 || slices.ContainsFunc(fields, func(field string) bool { return isRemoval(strings.TrimPrefix(field, "--")) && field != "--rm" }) {
		return false
	}
	last := fields[len(fields)-1]
	isLogin := strings.HasSuffix(last, ":") && (strings.Contains(last, "://") || slices.Contains(fields, "-u") || slices.Contains(fields, "--user"))
	return isLogin || slices.Contains([]string{"-p", "-P", "-a", "-w", "<<<"}, last) || slices.Contains([]string{"echo", "printf", "[", "[[", "test"}, fields[0]) ||
		strings.TrimLeft(last, `"'`) == "echo" || slices.Contains(fields, "login") || (!strings.Contains(last, "$") && mentionsSecret(last))
}

// isOrdinaryID reports a UUID or a commit's hash that only names something. In a cookie, header or query, a session's id is a credential.
func isOrdinaryID(before, name, value string) bool {
	isCommit := len(value) == commitLength && isHex(value)
	if !isCommit && !isUUID(value) {
		return false
	}
	switch strings.Join(words(name), " ") {
	case "commit", "sha", "revision", "run", "approval", "request":
		return true
	case "session", "session key":
		lower := strings.ToLower(before)
		return !isCommit && !slices.ContainsFunc([]string{"cookie", "curl", " -b", " -c", "?", "&session"}, func(mark string) bool { return strings.Contains(lower, mark) })
	}
	return false
}
