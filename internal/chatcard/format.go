// Package chatcard fits cards to a worker: it gives buttons their data, and spells commands in the worker's way.
// approvald does this for every worker that states its traits. The SDK does it for tests of a channel's rendering.
package chatcard

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const (
	// minCallbackBytes holds a button's data with a whole resolution ref.
	minCallbackBytes = 60
	maxPrefixBytes   = 32
)

// Format is how one worker wants its cards.
type Format struct {
	Language string
	Traits   *pb.WorkerTraits
}

// Check refuses traits with which no card would work.
func (f Format) Check() error {
	if room := f.Traits.GetCallbackBytes(); room != 0 && room < minCallbackBytes {
		return fmt.Errorf("a button needs room for %d bytes, but the worker has %d", minCallbackBytes, room)
	}
	prefix := f.Traits.GetCommandPrefix()
	first, _ := utf8.DecodeRuneInString(prefix)
	unprintable := strings.ContainsFunc(prefix, func(r rune) bool { return !unicode.IsPrint(r) })
	// A prefix that begins like a word would make commands of ordinary talk.
	if prefix != "" && (len(prefix) > maxPrefixBytes || unprintable || !unicode.IsPunct(first) && !unicode.IsSymbol(first)) {
		return fmt.Errorf("the command prefix must begin with a sign, as in \"!\" or \"/approvald \", and have at most %d bytes", maxPrefixBytes)
	}
	return nil
}

// Say words a phrase. The values may be somebody else's text, so commands in them stay as they are.
func (f Format) Say(phrase chattext.Phrase, values ...any) string {
	if len(values) == 0 {
		return f.Spell(phrase.In(f.Language))
	}
	return fmt.Sprintf(f.Spell(phrase.In(f.Language)), values...)
}

var commandInText = regexp.MustCompile(`(^|[\s：])/(approve|answer|deny|pending|grants|invite|id|help)\b`)

// Spell writes the commands in approvald's own words as the worker's people type them.
func (f Format) Spell(text string) string {
	prefix := f.Traits.GetCommandPrefix()
	if prefix == "" {
		return text
	}
	return commandInText.ReplaceAllString(text, "${1}"+strings.ReplaceAll(prefix, "$", "$$")+"${2}")
}

// Unspell begins a typed command with a plain slash, in place of the worker's prefix or of the full-width
// slash of a Chinese input method. The prefix alone asks for help. Other text is only trimmed.
func (f Format) Unspell(text string) string {
	text = strings.TrimSpace(text)
	if command, found := strings.CutPrefix(text, "／"); found {
		text = "/" + command
	}
	prefix := f.Traits.GetCommandPrefix()
	word := strings.TrimSpace(prefix)
	if word == "" || word == "/" || len(text) < len(word) || !strings.EqualFold(text[:len(word)], word) {
		return text
	}
	rest := text[len(word):]
	spaced := strings.TrimSpace(rest) != rest
	switch {
	case rest == "":
		return "/help"
	case spaced != (word != prefix): // "/approvaldx" and "! no" are no commands
		return text
	}
	return "/" + strings.TrimPrefix(strings.TrimSpace(rest), "/")
}

// Fits reports whether a button can carry the data.
func (f Format) Fits(data string) bool {
	room := int(f.Traits.GetCallbackBytes())
	return room == 0 || len(data) <= room
}

// denyCommand is /deny under each of its names, and what follows. Chinese puts no space after a word.
var denyCommand = regexp.MustCompile(`(?is)^/(?:(?:deny|reject|no)(?:$|[\s\p{Zs},:;!，：；！。]+)|拒绝[\s\p{Zs},:;!，：；！。]*)(.*)`)

// CutDeny returns what follows /deny, and whether the text is that command.
func CutDeny(text string) (arguments string, found bool) {
	if match := denyCommand.FindStringSubmatch(text); match != nil {
		return match[1], true
	}
	return "", false
}

// IsAnswer is true of the commands that settle an approval. No button may run one.
func (f Format) IsAnswer(text string) bool {
	text = f.Unspell(text)
	name, _ := CutWord(text)
	name = strings.ToLower(name)
	return name == "/approve" || name == "/answer" || name == "/回答" || denyCommand.MatchString(text)
}

// CutWord splits off the first word. The rest keeps its inner spacing, so that a note arrives as it was written.
func CutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}
