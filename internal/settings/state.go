// Package settings reads what all of the programs take from the environment: the state directory,
// secrets, addresses and the public URL.
package settings

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
)

// ExitBadSettings is the exit status of a service that restarting will not help (EX_CONFIG).
const ExitBadSettings = 78

// State is the directory that holds the ledger, the socket and the generated tokens.
type State string

// StateDir returns APPROVALD_STATE_DIR, or else approvald under XDG_STATE_HOME, as an absolute path.
func (s Shared) StateDir() (State, error) {
	dir := s.stateDir
	if dir == "" {
		base := s.stateHome
		if base == "" {
			home, err := os.UserHomeDir()
			if err != nil {
				return "", fmt.Errorf("no state directory (%w); set APPROVALD_STATE_DIR", err)
			}
			base = filepath.Join(home, ".local", "state")
		}
		dir = filepath.Join(base, "approvald")
	}
	dir, err := filepath.Abs(dir)
	return State(dir), err
}

// StateDir is for a hook, which goes by the environment of whichever agent calls it.
func StateDir() (State, error) { return ReadShared().StateDir() }

// Path returns the path of a file in the state directory.
func (s State) Path(name ...string) string {
	return filepath.Join(string(s), filepath.Join(name...))
}

// Ledger returns the path of the SQLite file.
func (s State) Ledger() string { return s.Path("ledger.db") }

// Key returns the path of the key that the ledger's digests are made with.
func (s State) Key() string { return s.Path("key") }

// DefaultSocket returns the path of approvald's Unix socket if no variable moves it.
func (s State) DefaultSocket() string { return s.Path("approvald.sock") }

// DefaultConfig returns the path of the configuration file if no variable moves it.
func (s State) DefaultConfig() string { return s.Path("config.yaml") }

// Socket returns APPROVALD_SOCKET, or else the default.
func (s Shared) Socket(state State) string { return cmp.Or(s.socket, state.DefaultSocket()) }

// ConfigPath returns APPROVALD_CONFIG, or else the default.
func (s Shared) ConfigPath(state State) string { return cmp.Or(s.ConfigFile, state.DefaultConfig()) }

// TokenFile returns the path of a generated token: "admin", "agent", "edge", "gateway", "runtime",
// or the ChannelTokenName of a configured channel.
func (s State) TokenFile(name string) string {
	return s.Path("tokens", url.PathEscape(name)+".token")
}

// ChannelTokenName returns the name of the token generated for a configured channel.
func ChannelTokenName(channel string) string { return "channel-" + channel }
