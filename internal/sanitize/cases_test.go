package sanitize

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A case in testdata starts with a line of one of these forms, and «» marks each secret in it:
//
//	$ COMMAND    shell text, which may go on in the next lines
//	@ PATH       the next lines are a new file, tried as a diff and as a here-document
//	~ PATH       the next lines are a hunk of a diff
//	% JSON       a tool's arguments
var caseStart = regexp.MustCompile(`(?m)^([$@~%]|##) `)

// madeUp fills in {pw}, {rand}, {b64}, {hex} and {sha} with random values.
func madeUp(text string, chance *rand.Rand) string {
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	draw := func(alphabet string, length int) string {
		value := make([]byte, length)
		for i := range value {
			value[i] = alphabet[chance.IntN(len(alphabet))]
		}
		return string(value)
	}
	return strings.NewReplacer(
		"{pw}", draw(lower, 1)+draw(digits, 1)+draw(upper, 1)+draw(lower+upper+digits+"-_", 11),
		"{rand}", draw(lower+upper+digits, 32), "{b64}", draw(upper, 1)+draw(lower+upper+digits+"+/", 41),
		"{hex}", draw("abcdef"+digits, 32), "{sha}", draw("abcdef"+digits, 40),
	).Replace(text)
}

func checkCase(t *testing.T, kind, marked string) {
	check := func(marked string, show, spell func(string) string) {
		for text, want := range cases(marked) {
			assert.Equal(t, spell(want), show(text))
		}
	}
	command := func(text string) string { return Command(text).Text }
	prose := func(text string) string { return escape(text, true) }
	path, body, _ := strings.Cut(marked, "\n")
	header := fmt.Sprintf("--- %s\n+++ %[1]s\n@@ -1 +1 @@\n", path)
	switch kind {
	case "$":
		check(marked, command, Escape)
	case "@":
		check(header+"+"+strings.ReplaceAll(body, "\n", "\n+")+"\n", Prose, prose)
		check(fmt.Sprintf("cat > %s <<'END'\n%s\nEND", path, body), command, Escape)
	case "~":
		check(header+body+"\n", Prose, prose)
	case "%":
		check(marked, func(text string) string {
			shown, err := Arguments(text)
			require.NoError(t, err)
			return shown.Text
		}, func(text string) string {
			var indented bytes.Buffer
			require.NoError(t, json.Indent(&indented, []byte(text), "", "  "))
			return indented.String()
		})
	}
}

func TestLabelledCases(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		text := string(content)
		bodies := caseStart.Split(text, -1)[1:]
		for i, start := range caseStart.FindAllStringSubmatchIndex(text, -1) {
			kind := text[start[2]:start[3]]
			if kind == "##" {
				continue
			}
			t.Run(fmt.Sprintf("%s:%d", filepath.Base(file), 1+strings.Count(text[:start[0]], "\n")), func(t *testing.T) {
				for seed := uint64(0); seed < 3 && !t.Failed(); seed++ {
					checkCase(t, kind, madeUp(strings.TrimRight(bodies[i], "\n"), rand.New(rand.NewPCG(seed, uint64(start[0])))))
				}
			})
		}
	}
}
