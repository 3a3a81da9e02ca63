package sanitize

import (
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/programs"
	"github.com/approvald/approvald/internal/shell"
)

// call is what is known about the secrets of one run of a program.
type call struct {
	places    map[int][]programs.Place // by argument, or programs.Input
	public    string
	noSecrets bool
	runsInput bool
	hasHint   bool    // its name or an argument speaks of secrets or of logging in
	setsAt    int     // where the verb "set" is
	removes   bool    // it deletes something, whose name the reviewer must see
	label     secrecy // of what its --name or --key names
}

// calls remembers each call, since all of its words ask about it.
type calls map[*shell.Call]*call

func (known calls) of(run *shell.Call) *call {
	if c := known[run]; c != nil {
		return c
	}
	c := &call{places: map[int][]programs.Place{}, hasHint: mentionsSecret(run.Program), setsAt: len(run.Args)}
	known[run] = c
	for _, match := range programs.Match(run.Program, run.Args) {
		if c.public != "" {
			c.public += " "
		}
		c.public += match.Public
		c.noSecrets, c.runsInput = c.noSecrets || match.NoSecrets, c.runsInput || match.RunsInput
		for _, place := range match.SecretPlaces(run.Args) {
			c.places[place.Arg] = append(c.places[place.Arg], place)
		}
	}
	for i, arg := range slices.Backward(run.Args) {
		if !all(arg, func(c byte) bool { return isTokenByte(c) || oneOf(c, ":./") }) {
			continue
		}
		if i > 0 && isLabelField(strings.TrimLeft(run.Args[i-1], "-")) {
			c.label = max(c.label, secrecyOf(arg))
		}
		for _, word := range words(arg) {
			switch {
			case word == "set" || word == "config" || word == "setenv":
				c.setsAt = i
			case isRemoval(word) && (arg[0] != '-' || hasAnyPrefix(arg, "--delete", "--remove", "--revoke")):
				c.removes = true
			case (isHint(word) || isAboutAccess(word)) && !strings.ContainsAny(arg, "./"):
				c.hasHint = true
			}
		}
	}
	return c
}

func isRemoval(word string) bool {
	switch word {
	case "delete", "del", "destroy", "rm", "remove", "revoke", "purge", "drop", "unset", "disable", "terminate", "cancel", "kill", "trash":
		return true
	}
	return false
}

// guess finds a secret in an argument of a program that the table does not cover.
func (c *call) guess(word shell.Word) bool {
	value, name := word.Value, word.After
	level := secrecyOf(name)
	switch {
	case strings.HasPrefix(name, "--") && isValueField(name[2:]):
		return isSecretUnder(c.label, value) || (c.label == unknown && !c.removes && (isUnlabelledSecret(value) || (c.hasHint && looksRandom(value))))
	case c.removes || level == public || value[0] == '-' || len(c.places[word.Index]) > 0:
		return false
	case level >= likely && c.setsAt < word.Index-1 && name != "secret" && !strings.ContainsAny(name, "= ") && name[0] != '-': // config set NAME VALUE
		return isSecretUnder(level, value)
	}
	if word.Program == "git" {
		return false
	}
	if name == "password" && len(value) >= 8 && all(value, isTokenByte) && has(value, isUpper) && has(value, isLower) && has(value, isDigit) {
		return true // after the word itself, even one that can be pronounced
	}
	if level >= hinted && !strings.ContainsAny(name, "= ") {
		return looksLikePassword(value) && (mentionsPassword(name) || name == "auth" || name == "login" || !isID(value) || c.setsAt < word.Index || looksLikeKey(value))
	}
	if !has(value, isUpper) || !has(value, isLower) || !looksLikePassword(value) || isPrefixedID(value) || isEncodedText(value) {
		return false
	}
	if programs.Listed("approve deny show get describe inspect logs start stop restart checkout", name) { // an id follows
		return false
	}
	isPasswordOption := len(name) == 2 && name[0] == '-' && oneOf(name[1], "pPwk") && word.Program != "mkdir"
	if c.hasHint || isPasswordOption {
		return !strings.ContainsAny(value, "/.=") || (c.hasHint && looksLikeKey(value))
	}
	return !word.MayRun && len(value) <= maxPasswordLength && isBarePassword(value) && !strings.HasPrefix(name, "--")
}

// maxPasswordLength is where a random word with nothing to explain it becomes more likely an id.
const maxPasswordLength = 24

// isBarePassword reports a word that is too random for a name, and has no prefix as ids have.
func isBarePassword(value string) bool {
	return len(value) >= 12 && all(value, isTokenByte) && has(value, isDigit) && isJumble(value) && readability(value) < 0.5 &&
		!isPrefixedID(value) && !isEncodedText(value)
}

// guessAttached returns where a password starts in -pVALUE or in Windows' /p:VALUE, or 0.
func guessAttached(arg string) int {
	name, value, _ := strings.Cut(arg, ":")
	switch {
	case len(name) > 1 && oneOf(name[0], "/-") && all(name[1:], isLetter) && value != "":
		level := secrecyOf(name)
		if (level == certain && worthMasking(value)) || ((level >= hinted || strings.EqualFold(name[1:], "p")) && looksLikePassword(value)) {
			return len(name) + 1
		}
	case hasAnyPrefix(arg, "-p", "-P") && !strings.ContainsAny(arg, "=/.") && has(arg[2:], isDigit) && isJumble(arg[2:]):
		return len("-p")
	case hasAnyPrefix(arg, "-hp") && looksLikePassword(arg[3:]): // an archiver's, which also encrypts the headers
		return len("-hp")
	}
	return 0
}

// isAboutAccess lists words beside which a random value is more likely a password than an id.
func isAboutAccess(word string) bool {
	switch word {
	case "user", "username", "adduser", "connect", "register", "join", "bind", "encrypt", "decrypt", "sign", "secure", "wifi":
		return true
	}
	return false
}

// isPrefixedID recognises the ids of many APIs, such as cus_9s6XKzkNRiz8i3.
func isPrefixedID(value string) bool {
	prefix, rest, _ := strings.Cut(value, "_")
	return len(prefix) >= 2 && all(prefix, isLower) && len(rest) >= 12 && all(rest, isAlnum)
}
