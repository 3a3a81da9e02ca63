package sanitize

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func jsonOf(value any) string {
	document, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(document)
}

func TestArgumentsShowValuesAndNotTheirSpelling(t *testing.T) {
	for document, want := range map[string]string{
		`"a \u0026\u0026 b \u62a5 \ud83d\ude00 c\/d"`: `"a && b 报 😀 c/d"`,
		`"a\u000ab\t\"c\" \\n"`:                       `"a\nb\t\"c\" \\n"`,
		`"\ud800"`:                                    `"\\ud800"`,
		`"a\u2028b\u001b"`:                            `"a\u{2028}b\u{1B}"`,
		`[12345678901234567890123,1e400,1.10,{},[]]`:  "[\n  12345678901234567890123,\n  1e400,\n  1.10,\n  {},\n  []\n]",
		`{"to":"a","n":1,"t\u006f":"b"}`:              "{\n  \"to\" (repeated): \"a\",\n  \"n\": 1,\n  \"to\" (repeated): \"b\"\n}",
		`{"p\u0061ssword":"a\u0062"}`:                 "{\n  \"password\": \"***\"\n}",
	} {
		shown, err := Arguments(document)
		require.NoError(t, err)
		assert.Equal(t, want, shown.Text)
	}
}

func TestArgumentsReportHiddenCharactersHoweverSpelled(t *testing.T) {
	for document, want := range map[string]bool{`{"a":"x\u202ey"}`: true, `{"a\u200b":1}`: true, `{"a":"x\n\ty \\u202e"}`: false} {
		shown, err := Arguments(document)
		require.NoError(t, err)
		assert.Equal(t, want, shown.HasHidden, document)
	}
}

func TestBrokenArgumentsAreAnError(t *testing.T) {
	for _, document := range []string{`{"a"`, `{"a":}`, "[1,", "[}"} {
		_, err := Arguments(document)
		assert.Error(t, err, document)
	}
}

func TestASecretInsideALongValueIsFound(t *testing.T) {
	for _, opening := range []string{`A="`, `name: "`, `auth="`, `--auth "`} {
		assert.NotContains(t, Prose(opening+"TOKEN=tulips "+strings.Repeat("a ", 500)+`"`), "tulips", opening)
	}
}

func TestTypedEscapesStayApartFromRealOnes(t *testing.T) {
	shown := Prose("a\t\\u{9} \u200b \\u{200B} \\u{5C}")
	assert.Equal(t, `a\u{9}\u{5C}u{9} \u{200B} \u{5C}u{200B} \u{5C}u{5C}`, shown)
	text, hasTyped := Readable(shown)
	assert.Equal(t, `a→   \u{9} ‹U+200B› \u{200B} \u{5C}`, text)
	assert.True(t, hasTyped)

	text, hasTyped = Readable(Prose("a\u200b"))
	assert.Equal(t, `a\u{200B}`, text)
	assert.False(t, hasTyped)
}
