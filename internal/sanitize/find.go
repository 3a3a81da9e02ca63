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
	inText           context = iota // not known to be run, though it may quote a command
	inPossibleCode                  // data in a command that builds code at run time
	inPossibleScript                // the same for a document, whose lines would be commands
	inUnparsed                      // shell text that the parser refused
)

// reading says how a text is to be read.
type reading struct {
	context  context
	format   format
	file     string // its name in lower case, if it has one
	commands bool   // also look for the commands of known programs in its lines
}

// findSecrets returns the secrets in s, in any order and perhaps overlapping.
func findSecrets(s string, how reading) []region {
	if how.file == "" && isPlainLabel(s) {
		return nil
	}
	secrets := scanFiles(s, how)
	if !HasHidden(s) {
		return secrets
	}
	// An invisible character must not be able to break up a secret or its name.
	stripped, origins := stripHidden(s)
	for _, secret := range scanFiles(stripped, how) {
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
	reading
	s          string
	secrets    []region
	quotes     quoteTracker
	label      label
	hostStart  int // where the host of the last URL began
	hostEnd    int // and ended
	pathEnd    int // and its path
	cookiesEnd int
	tried      int // where the last search for the end of a value stopped
}

func scan(s string, how reading) []region {
	sc := scanner{s: s, reading: how, quotes: quoteTracker{byLine: how.format == settings || how.format == source}}
	for i := 0; i < len(s); i++ {
		var secret region
		switch c := s[i]; {
		case c == ':' && strings.HasPrefix(s[i:], "://"):
			secret = sc.url(i)
		case c == '=' || c == ':':
			secret = sc.afterSeparator(i)
		case c == '@':
			secret = sc.beforeAt(i)
		case c == '<':
			secret = sc.element(i)
		case c == '}' && sc.format != unknownFormat:
			sc.label = label{}
		case !isTokenByte(c) || !startsWord(s, i):
			continue
		case c == '-':
			secret = sc.privateKey(i)
			if secret.end == 0 {
				secret = sc.afterFlag(i)
			}
		default:
			secret = (region{i, i + tokenLength(s[i:])})
			if secret.end == i {
				secret = sc.afterKeyword(i)
			} else if sc.isHostOrProgram(secret) {
				i = secret.end - 1
				continue
			}
		}
		i = max(i, sc.add(secret)-1)
	}
	if sc.context != inUnparsed {
		sc.literals()
		sc.lines()
	}
	return sc.secrets
}

// isHostOrProgram reports a word with a token's shape that stands where a URL has its host, or a script a program.
func (sc *scanner) isHostOrProgram(token region) bool {
	return (token.start >= sc.hostStart && token.start < sc.hostEnd) || endsInDomain(sc.s[token.start:token.end]) ||
		(sc.format == script && startsLine(sc.s, token.start) && !endsLine(sc.s, token.end))
}

// add keeps as much of each secret as cannot be code, and returns up to where the last one is dealt with.
func (sc *scanner) add(secrets ...region) (end int) {
	for _, secret := range secrets {
		if secret.end > secret.start && sc.context >= inPossibleScript && sc.namesProgram(secret.start) {
			end = secret.end
		} else if limited := sc.limit(secret); limited.end > limited.start {
			sc.secrets, end = append(sc.secrets, limited), limited.end
		}
	}
	return end
}

// wouldRescan keeps time linear where names follow each other inside one long value that was not masked.
func (sc *scanner) wouldRescan(start int) bool { return sc.tried-start > 256 }

func startsWord(s string, i int) bool {
	return i == 0 || !isTokenByte(s[i-1]) || followsWrittenBreak(s, i)
}

// followsWrittenBreak reports a \n, \r or \t that is written out before i, as in JSON.
func followsWrittenBreak(s string, i int) bool {
	return i > 1 && s[i-2] == '\\' && oneOf(s[i-1], "nrt")
}

// limit cuts a secret down to what cannot be code in this context.
func (sc *scanner) limit(secret region) region {
	if secret.end > secret.start {
		secret.end = secret.start + maskable(sc.s[secret.start:secret.end])
	}
	if secret.end <= secret.start || sc.context == inText || sc.context == inUnparsed {
		return secret
	}
	value := sc.s[secret.start:secret.end]
	if !strings.HasPrefix(value, pemBegin) {
		secret.end = secret.start + inertPrefix(value)
	}
	return secret
}

// namesProgram guesses whether the word around i is in program position, from the words before it in its command.
func (sc *scanner) namesProgram(i int) bool {
	if strings.HasPrefix(sc.s[i:], pemBegin) {
		return false
	}
	return shell.EndsInProgram(sc.commandBefore(i) + "x")
}

// isReadAgain guesses whether the word around i is given to eval, ssh or the like, where its quotes protect nothing.
func (sc *scanner) isReadAgain(i int) bool { return shell.EndsInProgram(sc.commandBefore(i) + "x;x") }

// commandBefore returns the start of the command that i is in, without quotes.
func (sc *scanner) commandBefore(i int) string {
	const lookBack = 256
	before := strings.ReplaceAll(sc.s[max(0, i-lookBack):i], "\\\n", "")
	before = before[strings.LastIndexAny(before, ";&|()`\n")+1:]
	return strings.Map(func(r rune) rune {
		if r == '"' || r == '\'' || r == '\\' {
			return -1
		}
		return r
	}, before)
}
