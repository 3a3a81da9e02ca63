package sanitize

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mustEscape restates the documented set independently of isHidden.
func mustEscape(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) || (r >= 0x2000 && r <= 0x200A) ||
		strings.ContainsRune("\u00a0\u115f\u1160\u1680\u202f\u205f\u3000\u3164\uffa0\u2800\u034f\u17b4\u17b5\u180b\u180c\u180d\u180f\u2065", r) ||
		(r >= 0xFE00 && r <= 0xFE0D) || (r >= 0xFFF0 && r <= 0xFFF8) || (r >= 0xE0000 && r <= 0xE0FFF)
}

func TestEscapeReplacesExactlyTheDocumentedCharacters(t *testing.T) {
	for r := range rune(unicode.MaxRune + 1) {
		if escaped := Escape(string(r)) != string(r); escaped != mustEscape(r) {
			t.Fatalf("U+%04X: escaped is %v", r, escaped)
		}
	}
	assert.Equal(t, `a\u{A}\u{E0041}\x{FF}\x{ED}\x{A0}\x{80}`, Escape("a\n\U000E0041\xff\xed\xa0\x80"))
}

func TestHasHiddenIgnoresOrdinaryLayout(t *testing.T) {
	assert.False(t, HasHidden("a\tb\r\nпривіт\n"))
	for _, s := range []string{"a\rb", "a\u200b", "\n\x1b", "\xff"} {
		assert.True(t, HasHidden(s), "%q", s)
	}
}

func TestOnlyProseKeepsLines(t *testing.T) {
	assert.Equal(t, "a\nb\nc\nd\ne\n\\u{9}", Prose("a\r\nb\rc\u2028d\u2029e\n\t"))
	assert.Equal(t, `a\u{D}\u{A}TOKEN=***\u{A}b`, Line("a\r\nTOKEN=x\nb"))
}

func TestProseMasksSecrets(t *testing.T) {
	for text, want := range cases(
		"it's at https://bob:«p@ss»@host/a", "use --token «abc» here", `{"password": "«a \" b;c»", "n": 1}`, `{"token":«12345»}`, "a\n+  password: «abc»\nb",
		"aws_secret_access_key = «abc»", `apiKey := "«a b»"`, "the password: «hunter22» works", `{"Authorization": "Bearer «x»"}`, "a\n«"+pemKey+"»\nb",
		`{"key":"«`+strings.ReplaceAll(pemKey, "\n", `\n`)+`»\n"}`, "+«"+strings.ReplaceAll(pemKey, "\n", "\n+")+"»", `["--token", "«a b»"]`,
		"«ghp_abcdefghij0123456789», «AKIAABCDEFGHIJKLMNOP» and «xoxb-1234567890-abc».", "«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl»",
		"https://api.example/«bot123456789:AAmadeUp0123456789madeUp0123456789»/getMe", "«s\u200bk-abc\u2060def123456»", "ALTER USER a PASSWORD '«b c»';",
		`{"content":"A=b\nTOKEN=«x»\n«sk-abcdef123456»"}`, `{"command":"TOKEN=«a»;reboot"}`, `{"command":"TOKEN=\"«a b»\" reboot"}`, "h/token:a?token=«b»",
		"echo «apv_MADEUP234567MADEUP234567MADEUP», «apd_made-up_0123456789madeUp012» and «apc_MADEUP234567MADEUP234567MADEUP»",
		`{"content":"A=b\nPASS=«x»"}`, "PASSWORD=«a,b» c", "--set token=«a»,b=c", `{"content":"db:\n  password: «abc»\n"}`, "{token=«a», b=c}", `{"command":"echo \"TOKEN=\";reboot;echo \"\""}`,
	) {
		assert.Equal(t, want, Prose(text))
	}
}

func TestOrdinaryProseIsUnchanged(t *testing.T) {
	for _, text := range []string{
		"Wrong password: try again.", "Token: expired last week", "Pass the --token flag, don't paste it.", "Authorization: needed from Ann", "the bearer of news",
		"token = fetch()\nif token == other {\npassword: string\nsecret = config.secret", `{"key": "name", "max_tokens": 5, "token": null, "secret": ""}`,
		`password: "${PASSWORD}"`, "token: {{ vault }}", "see https://example.com:8080/a@b at 12:30", "Привіт, 世界 😀 ❤\ufe0f", "-----BEGIN CERTIFICATE-----\nMIIE",
	} {
		assert.Equal(t, text, Prose(text))
	}
}

func TestMaskedJSONIsStillJSON(t *testing.T) {
	document, err := json.MarshalIndent(map[string]any{"password": `a"b\`, "key": pemKey, "args": []string{"--token", "x y"}, "run": `TOKEN="a b" c`}, "", "  ")
	require.NoError(t, err)
	assert.JSONEq(t, `{"password":"***","key":"***","args":["--token","***"],"run":"TOKEN=\"***\" c"}`, Prose(string(document)))
}
