package shell

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestPlainCommandsAreReadAsTheParserWouldReadThem(t *testing.T) {
	words := []string{"", "ls", "sudo", "eval", "rm", "-r", "A=b", "a+=b", "time", "export", "let", "if", "in", "@test", "a:b,c", "."}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 1, 5).Draw(t, "words"), " ")
		if plainWords(Text{Value: text}) == nil {
			return
		}
		plain, parsed := Analyze(text), Analyze(text+"\n") // the line break sends it to the parser
		require.Equal(t, parsed.Classes[:len(text)], plain.Classes)
		require.Equal(t, parsed.Data, plain.Data)
		require.Equal(t, Risks(text+"\n"), Risks(text))
	})
}

func TestTheParserIsStoppedOnlyByDeepNesting(t *testing.T) {
	nested := func(depth int) string {
		return strings.Repeat("$((1+", depth) + strings.Repeat("1", 4096) + strings.Repeat("))", depth)
	}
	_, err := parse(nested(maxNesting))
	require.NoError(t, err)
	_, err = parse(nested(2000))
	require.ErrorIs(t, err, errTooDeep)
}
