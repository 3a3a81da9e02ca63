package sanitize

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOrdinaryWritingArrivesAsWritten(t *testing.T) {
	for _, text := range []string{
		"👩\u200d💻 ❤\ufe0f\u200d🔥 👍🏽", "می\u200cخواهم", "a\tb\nc", "10\u00a0km\u202f!", "はい\u3000どうぞ", "שלום\u200f (1)", "क्\u200dष", "葛\U000E0100",
		"🏴\U000E0067\U000E0062\U000E0077\U000E006C\U000E0073\U000E007F", `use \u{9} here`,
	} {
		note, masked := Note(text)
		assert.Equal(t, text, note)
		assert.False(t, masked)
	}
}

func TestANoteCannotControlATerminalOrHideText(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[2J\u009b\x07\xff": `\u{1B}[2J\u{9B}\u{7}\x{FF}`, "a\u202eb\u2066": `a\u{202E}b\u{2066}`, "ok\U000E0041": `ok\u{E0041}`, "r\u200bm": `r\u{200B}m`,
		"é" + strings.Repeat("\u200d", 3): "é\u200d\u200d" + `\u{200D}`, "a\r\nb\rc": "a\nb\nc",
	} {
		note, _ := Note(text)
		assert.Equal(t, want, note)
	}
	assert.Equal(t, `a\u{A}b`, EscapeWriting("a\nb"))
}

func TestANoteSaysWhenItIsMasked(t *testing.T) {
	note, masked := Note("use STAGING_KEY=green-7")
	assert.Equal(t, "use STAGING_KEY=***", note)
	assert.True(t, masked)
}
