package policy

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/config"
)

func BenchmarkEvaluateAThousandRules(b *testing.B) {
	text := []byte("rules:\n")
	for i := range 1000 {
		text = fmt.Appendf(text, "- {name: r%d, match: {commands: [make task%[1]d], under: /}, decision: %s}\n", i, []string{"deny", "ask", "allow", "allow"}[i%4])
	}
	current, err := config.Parse(text)
	require.NoError(b, err)
	for b.Loop() {
		require.NotNil(b, Evaluate(Facts{Config: current, Call: line("make task998 && make task999 2>&1 | tail -5")}, nil).Answer)
	}
}
