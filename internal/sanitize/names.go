package sanitize

import (
	"slices"
	"strings"
)

// secrecy is what the name of a variable, option, header or field says about its value.
type secrecy uint8

const (
	unknown secrecy = iota
	public          // an id, a path or a hash, however random it looks
	hinted          // a secret if it looks random: "auth", "key", SECRET_FOR_MAIL
	likely          // a secret unless it looks like a path or the name of an object: STAGING_KEY, --secret
	certain
)

// maxNameLength bounds the work for each name. Only the end of a longer one is read.
const maxNameLength = 96

// words splits a name at separators, digits and the humps of camel case, and puts it in lower case.
// It is small enough to be inlined, which keeps the list off the heap.
func words(name string) []string { return appendWords(make([]string, 0, 6), name) }

func appendWords(found []string, name string) []string {
	name = name[max(0, len(name)-maxNameLength):]
	text := name
	if has(name, isUpper) {
		lower := []byte(name)
		for i, c := range lower {
			if isUpper(c) {
				lower[i] |= 0x20
			}
		}
		text = string(lower)
	}
	for i := 0; i < len(name); {
		end := wordEnd(name, i)
		if isLetter(name[i]) {
			found = append(found, text[i:end])
		}
		i = end
	}
	return found
}

// wordEnd returns the end of the word or number at i, or i+1. APIKey is two words.
func wordEnd(s string, i int) int {
	switch capitals := skip(s, i, isUpper); {
	case isDigit(s[i]):
		return skip(s, i, isDigit)
	case capitals-i <= 1:
		return max(i+1, skip(s, capitals, isLower))
	case capitals < len(s) && isLower(s[capitals]):
		return capitals - 1
	default:
		return capitals
	}
}

func endsWith(word string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

func secrecyOf(name string) secrecy {
	list := words(name)
	for len(list) > 1 && isQualifier(list[len(list)-1]) {
		list = list[:len(list)-1]
	}
	if len(list) == 0 {
		return unknown
	}
	last, before := list[len(list)-1], ""
	if len(list) > 1 {
		before = list[len(list)-2]
	}
	switch {
	case len(list) > 1 && isSwitchVerb(list[0]) && isHint(last):
		return hinted
	case endsWith(last, "password", "passwd", "passphrase", "token", "secret"):
		return credentialSecrecy(name, before, last)
	case strings.HasSuffix(last, "key"), last == "keys" && before == "recv":
		return keySecrecy(name, list)
	case last == "id" && before == "secret" && strings.Contains(name, "_"): // Vault's AppRole
		return hinted
	case isPublicEnding(last):
		return public
	case isShortForPassword(name, before, last):
		return certain
	case slices.ContainsFunc(list, isHint):
		return hinted
	}
	return unknown
}

// isSwitchVerb lists first words that make a name a setting about a secret: verify_token, ALLOW_EMPTY_PASSWORD.
func isSwitchVerb(word string) bool {
	switch word {
	case "allow", "permit", "verify", "validate", "check", "use", "skip", "enable", "disable", "is", "has", "show", "hide", "force":
		return true
	}
	return false
}

// isQualifier lists last words that leave a name's meaning to the word before: DB_PASSWORD_PROD, --secret-string.
func isQualifier(word string) bool {
	switch word {
	case "prod", "production", "live", "test", "dev", "staging", "old", "new", "v", "b", "base", "hex", "value", "string", "plain", "plaintext", "confirmation":
		return true
	}
	return false
}

func credentialSecrecy(name, before, last string) secrecy {
	switch before {
	case "no", "ask", "with", "page", "next", "continuation", "starting", "sync", "max", "min", "eos", "bos", "pad", "idempotency":
		return public
	case "existing", "pull", "tls", "from", "external":
		if last == "secret" { // the name of a Kubernetes object
			return hinted
		}
	case "client", "jwt", "app", "api", "session", "cookie", "signing", "shared", "webhook":
		return certain
	}
	if last == "secret" && has(name, isLower) {
		return likely
	}
	return certain
}

func keySecrecy(name string, list []string) secrecy {
	kind := strings.TrimSuffix(strings.TrimSuffix(list[len(list)-1], "s"), "key")
	if kind == "" && len(list) > 1 {
		kind = list[len(list)-2]
	}
	switch {
	case endsWith(kind, "api", "secret", "access", "private", "auth", "signing", "encryption", "master", "license", "account", "subscription"):
		return certain
	case slices.Contains([]string{
		"public", "pub", "publishable", "site", "host", "primary", "foreign", "sort", "partition", "hash", "range", "row", "cache", "idempotency",
		"dedup", "object", "issue", "project", "parameter", "tag", "lock", "state", "recv",
	}, kind):
		return public
	case slices.Contains([]string{"session", "redis", "s", "queue", "config", "flag", "feature", "storage", "routing", "translation", "metric", "partitioning"}, kind):
		return hinted
	case !has(name, isLower) || strings.HasSuffix(name, "_key"): // a plain "key" is too common in data
		return likely
	}
	return hinted
}

func isPublicEnding(word string) bool {
	switch word {
	case "id", "ids", "uid", "uuid", "guid", "sid", "name", "names", "file", "filename", "path", "dir", "url", "uri", "arn", "ref", "type", "version", "user", "username",
		"sha", "hash", "commit", "rev", "revision", "digest", "checksum", "integrity", "fingerprint", "thumbprint", "etag", "tag", "image", "branch", "cursor", "nonce",
		"algorithm", "alg", "method", "address", "host", "bucket", "cert", "certificate", "ca", "prefix", "pattern", "regex", "alphabet", "charset", "chars":
		return true
	}
	return false
}

// isShortForPassword knows DB_PW and -storepass from "pass: 3" and BYPASS.
func isShortForPassword(name, before, last string) bool {
	switch last {
	case "pwd", "pw", "psk", "passcode":
		return true
	case "pass":
		if before == "" {
			return name != "pass" && name != "Pass"
		}
		return !slices.Contains([]string{"proxy", "fastcgi", "uwsgi", "grpc", "ask", "no", "first", "second", "render"}, before)
	}
	return last == "masterauth" || endsWith(last, "requirepass", "storepass", "keypass", "sshpass", "dbpass", "rootpw", "bindpw", "dbpwd")
}

// isHint lists words near which a random value is taken for a secret.
func isHint(word string) bool {
	switch word {
	case "pass", "pwd", "pw", "key", "keys", "auth", "auths", "oauth", "authorization", "authenticate", "authentication", "bearer", "login", "signin", "cred", "creds",
		"salt", "pepper", "signature", "cookie", "cookies", "session", "sessionid", "jwt", "hmac", "pat", "license", "dsn", "otp", "totp", "webhook", "unlock", "unseal":
		return true
	}
	return endsWith(strings.TrimSuffix(word, "s"), "password", "passwd", "passphrase", "secret", "token", "credential", "apikey", "dockerconfigjson")
}

func mentionsSecret(text string) bool { return slices.ContainsFunc(words(text), isHint) }

func mentionsPassword(text string) bool {
	return slices.ContainsFunc(words(text), func(word string) bool { return endsWith(word, "password", "passwd", "passphrase", "requirepass") })
}

// isSecretUnder reports whether a value is a secret, given its name's secrecy.
func isSecretUnder(level secrecy, value string) bool {
	switch level {
	case certain:
		return worthMasking(value)
	case likely:
		return worthMasking(value) && (looksLikePassword(value) || !namesResource(value))
	case hinted:
		return looksLikePassword(value)
	default:
		return false
	}
}

// isSecretSetting is isSecretUnder for a variable or a line of a settings file, where a key needs no telling name.
func isSecretSetting(name, value string) bool {
	level := secrecyOf(name)
	return isSecretUnder(level, value) || (level == unknown && name != "" && looksLikeKey(value))
}

func isFlag(word string) bool {
	return len(word) > 2 && word[0] == '-' && nameStart(word, len(word)) == 0
}

// flagSecrecy is secrecyOf for an option. A plain --key names an object or a file more often than not.
func flagSecrecy(flag string) secrecy {
	if !isFlag(flag) {
		return unknown
	}
	if slices.ContainsFunc(words(flag), isRemoval) { // --delete-secret-key names what goes
		return public
	}
	return secrecyOf(flag)
}
