package settings

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOneReadingIgnoresLaterChangesOfTheEnvironment(t *testing.T) {
	set := func(value string) {
		for _, name := range []string{"STATE_DIR", "SOCKET", "CONFIG", "AGENT_TOKEN", "EDGE_TOKEN_FILE"} {
			t.Setenv("APPROVALD_"+name, value)
		}
	}
	set("/first")
	shared := ReadShared()
	set("/second")

	state, err := shared.ClientStateDir()
	require.NoError(t, err)
	token, err := shared.Token(state, "agent")
	require.NoError(t, err)
	for i, got := range []string{string(state), shared.ClientSocket(state), shared.ConfigPath(state), token, shared.TokenFileInUse(state, "edge")} {
		assert.Equal(t, "/first", got, i)
	}
}
