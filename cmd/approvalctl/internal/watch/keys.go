package watch

import (
	"bufio"
	"io"
	"strings"
	"time"
)

// key is one key press: a character, or the name of a special key.
type key struct {
	name string
	// pasted text can fill a note, and does nothing else.
	pasted bool
	at     time.Time
}

var keyNames = map[string]string{
	"\r": "enter", "\n": "enter", "\x7f": "backspace", "\b": "backspace", "\t": "tab", "\x03": "ctrl-c", "\x15": "ctrl-u", "\x1b": "esc",
	"\x1b[A": "up", "\x1b[B": "down", "\x1b[C": "right", "\x1b[D": "left", "\x1b[5~": "pgup", "\x1b[6~": "pgdn",
	"\x1b[H": "home", "\x1b[F": "end", "\x1b[1~": "home", "\x1b[4~": "end",
}

const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

// readKeys sends the keys that a raw terminal produces, and closes keys at its end.
func readKeys(terminal io.Reader, keys chan<- key) {
	defer close(keys)
	in := bufio.NewReader(terminal)
	for pasted := false; ; {
		sequence, err := readSequence(in)
		if err != nil {
			return
		}
		if sequence == pasteStart || sequence == pasteEnd {
			pasted = sequence == pasteStart
			continue
		}
		name := sequence
		if known, ok := keyNames[strings.Replace(sequence, "\x1bO", "\x1b[", 1)]; ok {
			name = known
		}
		keys <- key{name: name, pasted: pasted, at: time.Now()}
	}
}

// readSequence reads one character or one whole escape sequence, so that no tail of a sequence passes for a letter.
func readSequence(in *bufio.Reader) (string, error) {
	first, _, err := in.ReadRune()
	if err != nil || first != '\x1b' || in.Buffered() == 0 {
		return string(first), err
	}
	second, _, err := in.ReadRune()
	sequence := "\x1b" + string(second)
	for final := second != '[' && second != 'O'; !final && err == nil; {
		var b byte
		b, err = in.ReadByte()
		sequence, final = sequence+string(rune(b)), b >= '@'
	}
	return sequence, err
}
