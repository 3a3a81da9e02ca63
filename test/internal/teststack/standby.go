package teststack

import (
	"os"
	"strings"

	"github.com/stretchr/testify/require"
)

// PrepareStandby makes a second state directory with this one's key, tokens and configuration, for the same database.
func (s *Stack) PrepareStandby(options Options) *Stack {
	s.t.Helper()
	other := Prepare(s.t, options)
	require.NoError(s.t, os.CopyFS(other.State.Path("tokens"), os.DirFS(s.State.Path("tokens"))))
	key, err := os.ReadFile(s.State.Key())
	require.NoError(s.t, err)
	require.NoError(s.t, os.WriteFile(other.State.Key(), key, 0o600))
	if config, err := os.ReadFile(s.State.DefaultConfig()); err == nil {
		other.WriteConfig(string(config))
	}
	return other
}

// Addrs returns the APPROVALD_ADDR that names every one of the stacks.
func Addrs(stacks ...*Stack) string {
	addrs := make([]string, len(stacks))
	for i, s := range stacks {
		addrs[i] = s.Addr
	}
	return strings.Join(addrs, ",")
}
