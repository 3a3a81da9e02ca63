package sanitize

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/shell"
)

// worthMasking is false for values that tell a reviewer something and hold no secret.
func worthMasking(value string) bool {
	return has(value, func(c byte) bool { return isAlnum(c) || (c >= 0x80 && c != shell.Unknown) }) &&
		!isSwitch(value) && !isPath(value) && !isFileName(value) && !isReference(value) && !isPlaceholder(value)
}

func isSwitch(value string) bool {
	if len(value) > len("undefined") {
		return false
	}
	switch strings.ToLower(value) {
	case "true", "false", "yes", "no", "on", "off", "enabled", "disabled", "always", "never", "auto", "required", "optional", "read", "write", "inherit",
		"null", "nil", "none", "undefined", "string", "str", "bool", "boolean", "stdin":
		return true
	}
	return len(value) <= 2 && all(value, isDigit)
}

func isPath(value string) bool {
	if hasAnyPrefix(value, "./", "../", "~/", "\xff/") || (len(value) > 2 && value[1:3] == `:\`) {
		return true
	}
	// One base64 secret in 64 starts with a slash.
	isBase64 := len(value) >= 20 && all(value, isBase64Byte) && has(value, isUpper) && (strings.Count(value, "/") <= len(value)/8 || isJumble(value))
	return value[0] == '/' && !isBase64
}

func isFileName(value string) bool {
	dot := strings.LastIndexByte(value, '.')
	return dot > 0 && !strings.ContainsAny(value, " ;&|") && slices.Contains([]string{
		"pem", "key", "crt", "pub", "p12", "pfx", "jks", "gpg", "asc", "txt", "json", "yaml", "yml", "env", "csv", "sql", "gz", "zip", "tar", "tfstate", "log", "pdf",
	}, value[dot+1:])
}

// isReference reports a value that only says where the secret is: a variable, a template's field, an entry in a store.
func isReference(value string) bool {
	if name, ok := strings.CutPrefix(value, "$"); ok {
		return hasAnyPrefix(name, "{", "(", "env:") || (name != "" && !isDigit(name[0]) && all(name, isTokenByte) && !isJumble(name))
	}
	last := value[max(0, len(value)-1):]
	return hasAnyPrefix(value, "{{", "op://", "arn:", "env:", "file:", "vault:", "secretref:", "ref+", "projects/", "https://", "http://", "ENC[", "ENC(") ||
		slices.Contains([]string{"!Ref", "!Sub", "!GetAtt", "!ImportValue", "!secret", "!vault", "%s"}, value) ||
		(len(value) > 2 && slices.Contains([]string{"<>", "{}", "%%"}, value[:1]+last) && all(value[1:len(value)-1], func(c byte) bool { return isTokenByte(c) || oneOf(c, " .") }))
}

// isPlaceholder also recognises the version of a package such as jsonwebtoken.
func isPlaceholder(value string) bool {
	return hasAnyPrefix(value, "your-", "your_", "YOUR_") ||
		(len(value) > 3 && oneOf(value[0], "^~") && all(value[1:], func(c byte) bool { return isDigit(c) || c == '.' }))
}

// isCaption recognises a string that speaks of a secret, such as "Forgot your password?" or "GITHUB_TOKEN".
func isCaption(value string) bool {
	if !all(value, func(c byte) bool { return isLetter(c) || oneOf(c, " _?.:'") }) || !isUpper(value[0]) || !mentionsSecret(value) {
		return false
	}
	return strings.Contains(value, " ") || all(value[1:], isLower) || (!has(value, isLower) && strings.Contains(value, "_"))
}

// looksGenerated tells a credential from a word of ordinary text.
func looksGenerated(value string) bool {
	return len(value) >= 7 && has(value, isDigit) && has(value, isLetter)
}

func isHex(value string) bool {
	return all(value, func(c byte) bool { return isDigit(c) || (c|0x20 >= 'a' && c|0x20 <= 'f') })
}

func isUUID(value string) bool {
	return len(value) == 36 && value[8] == '-' && value[13] == '-' && isHex(strings.ReplaceAll(value, "-", ""))
}

// looksLikePassword is looksRandom, or a word with the digit and the symbol that password rules ask for.
func looksLikePassword(value string) bool {
	if looksRandom(value) {
		return true
	}
	isAddress := strings.Contains(value, "@") && strings.Contains(value, ".")
	return len(value) >= 8 && looksGenerated(value) && !isAddress && !isReference(value) && strings.ContainsAny(value[1:], "!@#$%^&*") &&
		all(value, func(c byte) bool { return isTokenByte(c) || oneOf(c, "!@#$%^&*+.?") }) && !strings.Contains(value, "&&")
}

// looksLikeKey reports a value that is a secret under any name. Hashes, ids with a prefix and encoded text are not.
func looksLikeKey(value string) bool {
	if len(value) < 24 || len(value) > 128 || !all(value, isBase64Byte) || !isJumble(value) || isPath(value) {
		return false
	}
	return !isEncodedText(value)
}

// isEncodedText recognises base64 of what may be a command, in UTF-8 or in PowerShell's UTF-16.
func isEncodedText(value string) bool {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "="))
	text := strings.ReplaceAll(string(decoded), "\x00", "")
	return err == nil && (strings.ContainsAny(text, " \t/;(") || len(text) < len(decoded) || all(strings.TrimSpace(text), isLower)) &&
		all(text, func(c byte) bool { return isSpace(c) || (c > ' ' && c <= '~') })
}

// isObjectName recognises words and short numbers joined by separators, such as prod-eu-west-1.
func isObjectName(value string) bool {
	parts := strings.FieldsFunc(value, func(r rune) bool { return r == '-' || r == '_' })
	return len(parts) > 1 && all(value, isTokenByte) && !isJumble(value) && !slices.ContainsFunc(parts, func(part string) bool {
		stem := strings.TrimRight(part, "0123456789")
		isWord := len(stem) <= 15 && all(stem, isLetter) && len(part)-len(stem) <= 4 && (stem == "" || wordEnd(stem, 0) == len(stem))
		return !isWord && len(part) > 4 && (stem != "" || len(part) > 8)
	})
}

// namesResource recognises a path in a store, or a name such as prod-db-main.
func namesResource(value string) bool {
	if !all(value, func(c byte) bool { return isTokenByte(c) || oneOf(c, "/:.*\xff") }) {
		return false
	}
	return strings.ContainsAny(value, "/:") || isObjectName(value) && slices.ContainsFunc(words(value), func(word string) bool {
		return slices.Contains([]string{"prod", "production", "staging", "main", "db", "tls", "cert", "auth", "creds", "credentials", "registry", "config"}, word)
	})
}

// looksLikeCommand reports a string that would do something if the program around it ran it.
func looksLikeCommand(value string) bool {
	return strings.Contains(value, " -") || strings.Contains(value, " /") || strings.Contains(value, "$(") ||
		(strings.Contains(value, " ") && strings.ContainsAny(value, ";|&>`("))
}
