package sanitize

import (
	"strings"

	"github.com/approvald/approvald/internal/shell"
)

// region is the bytes of a string from start up to end.
type region struct{ start, end int }

// context says how likely a text is to be run by a shell.
type context int

const (
	inText         context = iota // not known to be run, though it may quote a command
	inPossibleCode                // data in a command that builds code at run time
	inUnparsed                    // shell text that the parser refused
)

// findSecrets returns the secrets in s, in any order and perhaps overlapping.
func findSecrets(s string, context context) []region {
	secrets := scan(s, context)
	if !HasHidden(s) {
		return secrets
	}
	// An invisible character must not be able to break up a secret or its name.
	stripped, origins := stripHidden(s)
	for _, secret := range scan(stripped, context) {
		secrets = append(secrets, region{int(origins[secret.start]), int(origins[secret.end-1]) + 1})
	}
	return secrets
}

// stripHidden removes the hidden characters that separate nothing, and says where each remaining byte was.
func stripHidden(s string) (stripped string, origins []int32) {
	kept := make([]byte, 0, len(s))
	origins = make([]int32, 0, len(s))
	for at := 0; at < len(s); {
		plain, size := nextHidden(s[at:])
		if size == 1 && oneOf(s[at+plain], "\t\r\n\xff") {
			plain, size = plain+1, 0
		}
		for end := at + plain; at < end; at++ {
			kept, origins = append(kept, s[at]), append(origins, int32(at))
		}
		at += size
	}
	return string(kept), origins
}

func visible(s string) string {
	if HasHidden(s) {
		s, _ = stripHidden(s)
	}
	return s
}

// scanner finds secrets in one pass. Each rule starts at a byte that is rare in ordinary text, or at a word's first.
type scanner struct {
	s       string
	context context
	secrets []region
	quotes  quoteTracker
	tried   int // a rule has looked for the end of a value up to here, so no later rule starts one before it
}

func scan(s string, context context) []region {
	sc := scanner{s: s, context: context}
	for i := 0; i < len(s); i++ {
		var secret region
		switch c := s[i]; {
		case c == '=' || c == ':':
			secret = sc.afterSeparator(i)
		case !isTokenByte(c) || !startsWord(s, i):
			continue
		case c == '-':
			if secret = sc.privateKey(i); secret.end == 0 {
				secret = sc.afterFlag(i)
			}
		default:
			if secret = (region{i, i + tokenLength(s[i:])}); secret.end == i {
				secret = sc.afterKeyword(i)
			}
		}
		if secret = sc.limit(secret); secret.end > secret.start {
			sc.secrets = append(sc.secrets, secret)
			i = secret.end - 1
		}
	}
	return sc.secrets
}

// startsWord also accepts a word after a written-out \n, as in JSON.
func startsWord(s string, i int) bool {
	return i == 0 || !isTokenByte(s[i-1]) || (i > 1 && s[i-2] == '\\' && oneOf(s[i-1], "nrt"))
}

// limit cuts a secret down to what cannot be code in this context.
func (sc *scanner) limit(secret region) region {
	if secret.end <= secret.start || sc.context == inText {
		return secret
	}
	value := sc.s[secret.start:secret.end]
	if sc.context == inUnparsed && sc.namesProgram(secret.start) {
		return region{}
	}
	if sc.context == inPossibleCode && !strings.HasPrefix(value, pemBegin) {
		secret.end = secret.start + inertPrefix(value)
	}
	return secret
}

// namesProgram guesses whether the word around i is in program position, from the words before it in its command.
func (sc *scanner) namesProgram(i int) bool {
	const lookBack = 256
	before := sc.s[max(0, i-lookBack):i]
	before = strings.ReplaceAll(before, "\\\n", "")
	return shell.EndsInProgram(before[strings.LastIndexAny(before, ";&|()`\n")+1:] + "x")
}
