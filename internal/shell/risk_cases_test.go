package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/words"
)

func TestLabelledRiskCases(t *testing.T) {
	files, err := filepath.Glob("testdata/risks*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		var want string
		var cases int
		for line := range strings.Lines(string(text)) {
			line = strings.TrimSpace(line)
			switch {
			case line == "" || line[0] == '#':
			case line[0] == '[':
				want = strings.Trim(line, "[]")
			default:
				cases++
				got := words.List(Risks(strings.ReplaceAll(line, "⏎", "\n")))
				if right := slices.Contains(got, want) || (want == "none" && len(got) == 0); !right {
					t.Errorf("%s: want %s, got %v", line, want, got)
				}
			}
		}
		t.Logf("%s has %d cases", file, cases)
	}
}
