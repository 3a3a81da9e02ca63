package sanitize

import (
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/programs"
	"github.com/approvald/approvald/internal/shell"
)

// maskWords marks the bytes of a command that spell secrets, or returns nil if there are none. Only the literal bytes
// of data can be marked, so quotes, operators, expansions and programs stay in sight.
func maskWords(words []shell.Word, size int) []bool { return maskCommand(words, size, false) }

// maskCommand is maskWords. A line that only seems to be a command gets no more than the table of programs says.
func maskCommand(words []shell.Word, size int, tableOnly bool) []bool {
	if isOrdinaryCommand(words) {
		return nil
	}
	var masked []bool
	known := calls{}
	for _, word := range words {
		secrets := known.listedSecrets(word)
		if !tableOnly {
			secrets = append(secrets, known.namedSecrets(word)...)
		}
		for i, secret := range secrets {
			value := word.Value[secret.start:secret.end]
			length := maskable(value)
			if word.MayRun || hasSubscriptCode(value) {
				length = min(length, inertPrefix(value))
			}
			secrets[i].end = secret.start + length
		}
		if !tableOnly {
			secrets = append(secrets, known.secretsInText(word)...)
		}
		if len(secrets) > 0 && masked == nil {
			masked = make([]bool, size)
		}
		for _, secret := range secrets {
			for i := secret.start; i < secret.end; i++ {
				for at, end := word.Source(i); at < end && word.Value[i] != shell.Unknown; at++ {
					masked[at] = true
				}
			}
		}
	}
	return masked
}

// secretsInText reads the word as free text, or as the file that it is written to.
func (known calls) secretsInText(word shell.Word) []region {
	how := reading{commands: word.Kind == shell.Document}
	switch {
	case word.Kind == shell.Unparsed:
		return findSecrets(word.Value, reading{context: inUnparsed})
	case word.MayRun && word.Kind == shell.Document:
		how.context = inPossibleScript
	case word.MayRun:
		how.context = inPossibleCode
	}
	if file := destination(word); file != "" {
		how = how.of(file)
	} else if word.Kind == shell.Document && word.Call != nil { // the code of python -c and the like
		how.format = source
	}
	if flag, value, found := strings.Cut(word.Value, "="); found && word.Call != nil && known.of(word.Call).namesObject(flag, value) {
		return nil
	}
	secrets := findSecrets(word.Value, how)
	if name, value, _ := strings.Cut(word.Value, "="); len(secrets) > 0 && readsAsCode(value) { // --token='rm -r a'
		secrets = slices.DeleteFunc(secrets, func(secret region) bool { return secret.start == len(name)+1 })
	}
	if len(secrets) > 0 && known.isTarget(word) {
		secrets = slices.DeleteFunc(secrets, func(secret region) bool {
			value := word.Value[secret.start:secret.end]
			return !looksLikePassword(value) && tokenLength(value) == 0
		})
	}
	if scheme := skip(word.Value, 0, isSchemeByte); !word.MayRun && strings.HasPrefix(word.Value[scheme:], "://") {
		start := scheme + len("://") // a word that is a URL is no script, so an operator does not end its password
		secrets = append(secrets, urlPassword(word.Value[:authorityEnd(word.Value, start, "")], start))
	}
	return secrets
}

// isTarget reports an operand that says what a call acts on, even if it is spelled like a setting: rm token=a.
func (known calls) isTarget(word shell.Word) bool {
	if word.Kind != shell.Argument || word.Call == nil || word.Value[0] == '-' || strings.ContainsAny(word.Value, " \n") || strings.Contains(word.Value, "://") {
		return false
	}
	c := known.of(word.Call)
	name, _, _ := strings.Cut(word.Value, "=")
	return !has(name, isUpper) && (c.noSecrets || (c.removes && len(c.places) == 0 && !strings.HasPrefix(word.After, "-")))
}

// destination returns the file that a word is written to, by a redirection or by tee.
func destination(word shell.Word) string {
	for _, reader := range readersOf(word) {
		if reader.Program == "tee" && len(reader.Args) > 0 {
			return reader.Args[len(reader.Args)-1]
		}
	}
	return word.File
}

func isSchemeByte(c byte) bool { return isAlnum(c) || c == '+' }

// hasSubscriptCode recognises a[$(...)], which Bash runs when it uses the value as a number.
func hasSubscriptCode(value string) bool {
	_, subscript, _ := strings.Cut(value, "[")
	return strings.Contains(subscript, "$(") || strings.Contains(subscript, "`")
}

// listedSecrets returns the secrets that the table of programs says are in the word.
func (known calls) listedSecrets(word shell.Word) []region {
	secrets := known.inputSecrets(word)
	if word.Kind != shell.Argument || word.Call == nil {
		return secrets
	}
	for _, place := range known.of(word.Call).places[word.Index] {
		secrets = append(secrets, shifted(secretsOfForm(place.Form, word.Value[place.Start:]), place.Start)...)
	}
	return secrets
}

// namedSecrets returns the secret that the word is, or ends in, by the name of its variable or option.
func (known calls) namedSecrets(word shell.Word) []region {
	if word.Kind == shell.Argument && isOrdinaryArgument(word) {
		return nil
	}
	whole := []region{{0, len(word.Value)}}
	level := flagSecrecy(visible(word.After))
	isValueOfFlag := word.Value[0] != '-' && isSecretUnder(level, word.Value)
	if name := visible(word.Name); word.Kind == shell.Assigned && (isValueOfFlag || isSecretSetting(name, word.Value)) {
		if word.MayRun && !isValueOfFlag && secrecyOf(name) == unknown { // it may be an encoded script
			return nil
		}
		return whole
	}
	if word.Kind != shell.Argument {
		return nil
	}
	c := &call{}
	if word.Call != nil {
		c = known.of(word.Call)
	}
	switch {
	case c.noSecrets || c.namesObject(word.After, word.Value) || followsOptionValue(word):
		return nil
	case isValueOfFlag && len(c.places[word.Index]) > 0: // the table says which part is secret
		return nil
	case isValueOfFlag && level == hinted && strings.Contains(strings.TrimRight(word.Value, "="), "="): // --cookie name=value
	case isValueOfFlag, word.Call != nil && c.guess(word):
		return whole
	}
	if start := guessAttached(word.Value); start > 0 && isOneWord(word.Value) {
		return []region{{start, len(word.Value)}}
	}
	name, value, found := strings.Cut(word.Value, "=")
	flag := word.After
	if found && setsVariable(name) { // --env=NAME=value
		flag = name
		name, value, found = strings.Cut(value, "=")
	}
	start := len(word.Value) - len(value)
	name = visible(name)
	if !found || name == "" || nameStart(name, len(name)) != 0 || c.namesObject(name, value) {
		return nil
	}
	if strings.HasPrefix(flag, "--set") && strings.Contains(value, ",") && strings.Contains(value, "=") { // Helm's a=1,b=2
		return nil
	}
	// 'TOKEN=a; reboot' may be a script for a program that is unknown here. TOKEN='a; b' is written as one value.
	isWhole := name[0] == '-' || setsVariable(flag) || quotedFrom(word, start)
	if isWhole && (isSecretUnder(secrecyOf(name), value) || (name == "--value" && isSecretUnder(c.label, value))) {
		return []region{{start, len(word.Value)}}
	}
	return nil
}

// followsOptionValue reports that what looks like the word's option is the value of another: --name --token image.
func followsOptionValue(word shell.Word) bool {
	return word.Call != nil && word.Index > 1 && word.Index < len(word.Call.Args) && strings.HasPrefix(word.After, "--") &&
		programs.Listed("--name --label --tag --message --header --output --comment --description --user-agent", word.Call.Args[word.Index-2])
}

// namesObject reports an option that says which stored secret or key is meant, and does not hold one.
func (c *call) namesObject(flag, value string) bool {
	return programs.Listed(c.public, flag) && !looksLikeKey(value) || c.removes && (flag == "--secret" && isObjectName(value) || flag == "--key")
}

// quotedFrom reports whether a quote opens at start, in an argument of a program that is not known to run it.
func quotedFrom(word shell.Word, start int) bool {
	if start == len(word.Value) || slices.Contains([]string{"make", "tmux", "screen"}, word.Program) {
		return false
	}
	_, nameEnd := word.Source(start - 1)
	valueStart, _ := word.Source(start)
	return valueStart > nameEnd
}

// setsVariable lists the options that take NAME=value, whichever program has them.
func setsVariable(flag string) bool {
	switch flag {
	case "--env", "--setenv", "--build-arg", "--from-literal", "--set", "--set-string", "--var", "-var", "--data-urlencode":
		return true
	}
	return false
}
