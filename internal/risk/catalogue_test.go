package risk

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/shell"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

var update = flag.Bool("update", false, "rewrite the table of flags in the manual")

func TestEveryFlagHasWordsAndFitsAGrant(t *testing.T) {
	for _, name := range words.All[pb.Risk]() {
		risk := words.Parse[pb.Risk](name)
		assert.Less(t, int(risk), 63, "grants store flags as the bits of an int64")
		for _, description := range Describe([]pb.Risk{risk}) {
			assert.NotEmpty(t, description.Summary, "%s in %s", name, description.Language)
			assert.NotEmpty(t, description.Explanation, "%s in %s", name, description.Language)
		}
	}
}

func examples(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, " · ")
}

func TestTheExamplesAreTrue(t *testing.T) {
	for risk, e := range catalogue {
		for _, command := range examples(e.raisedBy) {
			assert.Contains(t, shell.Risks(command), risk, command)
		}
		for _, command := range examples(e.notBy) {
			assert.Empty(t, shell.Risks(command), command)
		}
	}
}

func TestTheManualListsEveryFlag(t *testing.T) {
	cell := func(list string) string {
		if list == "" {
			return ""
		}
		return "`" + strings.ReplaceAll(strings.Join(examples(list), "`, `"), "|", `\|`) + "`"
	}
	const manual, header = "../../docs/sanitizing.md", "| Flag | Shown as | Raised by | Not by |\n|---|---|---|---|\n"
	table := header
	for _, name := range words.All[pb.Risk]() {
		e := catalogue[words.Parse[pb.Risk](name)]
		table += fmt.Sprintf("| `%s` | %s | %s | %s |\n", name, e.en.summary, cell(e.raisedBy), cell(e.notBy))
	}
	text, err := os.ReadFile(manual)
	require.NoError(t, err)
	listed := regexp.MustCompile(regexp.QuoteMeta(header) + `(\|.*\n)*`)
	if *update {
		text = listed.ReplaceAllLiteral(text, []byte(table))
		require.NoError(t, os.WriteFile(manual, text, 0o644))
	}
	assert.Equal(t, table, string(listed.Find(text)), "run: go test ./internal/risk -update")
}
