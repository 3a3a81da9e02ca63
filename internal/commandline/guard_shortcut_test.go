package commandline

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheGuardsShortcutHidesNoBreach(t *testing.T) {
	programs := strings.Fields("cat rm mv tee curl grpcurl approvalctl ./APPROVALCTL env sudo go git")
	arguments := strings.Fields(`allow token create run -rf -d x . .. settings.json hooks.json .claude .Cursor/hooks.json .codex .gemini/settings.json key
		/var/lib /etc/approvald approvald/key .local/state localhost:18789/v1/tokens h/v1/setup-codes approvald.v1.X/Resolve HOME/.claude APPROVALD_STATE_DIR`)
	dirs := strings.Fields("/srv /var/lib /var/lib/approvald /home/a /home/a/.claude")
	random, breaches := rand.New(rand.NewPCG(1, 2)), 0
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	for range 3000 {
		at, text := Place{Dir: pick(dirs), Home: "/home/a"}, pick(programs)+" "+pick(arguments)+" "+pick(arguments)
		breach := at.searchForBreach(text)
		require.Equal(t, breach, at.GuardCommand(text), "%s in %s", text, at.Dir)
		if breach != "" {
			breaches++
		}
	}
	require.Greater(t, breaches, 100)
}
