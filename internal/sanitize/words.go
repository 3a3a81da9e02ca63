package sanitize

import (
	"strings"

	"github.com/approvald/approvald/internal/shell"
)

// maskWords marks the bytes of a command that spell secrets, or returns nil if there are none. Only the literal bytes
// of data can be marked, so quotes, operators, expansions and programs stay in sight.
func maskWords(words []shell.Word, size int) []bool {
	var masked []bool
	for _, word := range words {
		for _, secret := range secretsInWord(word) {
			if masked == nil {
				masked = make([]bool, size)
			}
			for i := secret.start; i < secret.end; i++ {
				if word.Value[i] == shell.Unknown {
					continue
				}
				for at, end := word.Source(i); at < end; at++ {
					masked[at] = true
				}
			}
		}
	}
	return masked
}

func secretsInWord(word shell.Word) []region {
	if word.Kind == shell.Unparsed {
		return findSecrets(word.Value, inUnparsed)
	}
	context := inText
	switch {
	case word.MayRun && word.Kind == shell.Document:
		context = inPossibleScript
	case word.MayRun:
		context = inPossibleCode
	}
	secrets := findSecrets(word.Value, context)
	if scheme := skip(word.Value, 0, isSchemeByte); !word.MayRun && strings.HasPrefix(word.Value[scheme:], "://") {
		start := scheme + len("://") // a word that is a URL is no script, so an operator does not end its password
		secrets = append(secrets, urlPassword(word.Value[:authorityEnd(word.Value, start, "")], start))
	}
	start, ok := wholeValue(word)
	if !ok || !worthMasking(word.Value[start:]) {
		return secrets
	}
	value := word.Value[start:]
	if word.MayRun || hasSubscriptCode(value) {
		value = value[:inertPrefix(value)]
	}
	return append(secrets, region{start, start + len(value)})
}

func isSchemeByte(c byte) bool { return isAlnum(c) || c == '+' }

// hasSubscriptCode recognises a[$(...)], which Bash runs when it uses the value as a number.
func hasSubscriptCode(value string) bool {
	_, subscript, _ := strings.Cut(value, "[")
	return strings.Contains(subscript, "$(") || strings.Contains(subscript, "`")
}

// wholeValue reports whether the word's place in its command makes the rest of it, from start, a secret.
func wholeValue(word shell.Word) (start int, ok bool) {
	switch {
	case word.Kind == shell.Assigned:
		return 0, isSecretName(visible(word.Name)) || isValueOfFlag(word)
	case word.Kind != shell.Argument || takesNoSecrets(word.Program):
		return 0, false
	case isValueOfFlag(word):
		return 0, true
	}
	if start, ok := programSecret(word); ok {
		return start, true
	}
	name, _, found := strings.Cut(word.Value, "=")
	if !found {
		return 0, false
	}
	start, flag := len(name)+1, word.After
	if setsVariable(word.Program, name) { // --env=NAME=value
		flag = name
		if name, _, found = strings.Cut(word.Value[start:], "="); !found {
			return 0, false
		}
		start += len(name) + 1
	}
	if name = visible(name); nameStart(name, len(name)) != 0 || !isSecretName(name) {
		return 0, false
	}
	// 'TOKEN=a; reboot' may be a script for a program that is unknown here. TOKEN='a; b' is written as one value.
	return start, name[0] == '-' || setsVariable(word.Program, flag) || quotedFrom(word, start)
}

func isValueOfFlag(word shell.Word) bool {
	if word.After == "--secret" && strings.HasPrefix(word.Value, "id=") { // docker build names a file this way
		return false
	}
	return strings.HasPrefix(word.After, "-") && !strings.HasPrefix(word.Value, "-") && isSecretFlag(visible(word.After))
}

// quotedFrom reports whether a quote opens at start, in an argument of a program that is not known to run it.
func quotedFrom(word shell.Word, start int) bool {
	if start == len(word.Value) || word.Program == "make" || word.Program == "tmux" || word.Program == "screen" {
		return false
	}
	_, nameEnd := word.Source(start - 1)
	valueStart, _ := word.Source(start)
	return valueStart > nameEnd
}

func setsVariable(program, flag string) bool {
	switch flag {
	case "--env", "--setenv", "--build-arg", "--from-literal", "--set", "--set-string", "--var", "-var", "--data-urlencode":
		return true
	case "-e":
		return program == "docker" || program == "podman" || program == "nerdctl" || program == "docker-compose"
	}
	return false
}

// takesNoSecrets lists programs whose operands a made-up "--token" must not be able to hide.
func takesNoSecrets(program string) bool {
	switch program {
	case "rm", "rmdir", "mv", "cp", "ln", "dd", "shred", "truncate", "chmod", "chown", "kill", "tee", "find", "grep", "rg":
		return true
	}
	return false
}

// programSecret knows the short options that carry a password in common tools.
func programSecret(word shell.Word) (start int, ok bool) {
	switch word.Program {
	case "curl":
		afterShort := strings.HasPrefix(word.After, "-") && !strings.HasPrefix(word.After, "--") && strings.HasSuffix(word.After, "u")
		if afterShort || word.After == "--user" || word.After == "--proxy-user" || strings.HasPrefix(word.Value, "-u") {
			colon := strings.IndexByte(word.Value, ':')
			return colon + 1, colon >= 0 && !strings.Contains(word.Value, "://")
		}
	case "mysql", "mysqldump", "mysqladmin", "mariadb", "mariadb-dump":
		return len("-p"), strings.HasPrefix(word.Value, "-p")
	case "sshpass", "mongo", "mongosh", "mongodump", "mongorestore":
		return 0, word.After == "-p"
	case "docker", "podman", "az", "oc":
		return 0, word.First == "login" && word.After == "-p"
	case "gh":
		return 0, word.First == "secret" && (word.After == "-b" || word.After == "--body")
	case "openssl":
		return len("pass:"), strings.HasPrefix(word.Value, "pass:")
	case "redis-cli":
		return 0, word.After == "-a"
	case "aws", "npm", "pnpm", "yarn": // aws configure set NAME VALUE
		name := word.After[nameStart(word.After, len(word.After)):]
		return 0, strings.Contains(name, "_") && isSecretName(name) && !strings.HasPrefix(word.Value, "-")
	}
	return 0, false
}
