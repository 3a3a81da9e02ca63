package settings

import (
	"os"
	"path/filepath"
	"strconv"
)

// SystemState is the state directory of the systemd units.
const SystemState State = "/var/lib/approvald"

// Where those units keep the rest.
const (
	SystemSocket    = "/run/approvald/approvald.sock"
	SystemConfigDir = "/etc/approvald"
)

// ClientStateDir is StateDir for a program that looks for approvald. It returns SystemState if that exists,
// unless the environment says where to look or this user runs an approvald of their own.
func (s Shared) ClientStateDir() (State, error) {
	own, err := s.StateDir()
	if s.stateDir+s.socket != "" || err == nil && exists(own.DefaultSocket()) || !exists(string(SystemState)) {
		return own, err
	}
	return SystemState, nil
}

// ClientSocket returns the socket to connect to.
func (s Shared) ClientSocket(state State) string {
	if state == SystemState && s.socket == "" && exists(filepath.Dir(SystemSocket)) {
		return SystemSocket
	}
	return s.Socket(state)
}

// ClientTokenFile is TokenFile, except that on a system install a Unix user's own agent token comes first.
func (s State) ClientTokenFile(name string) string {
	if own := UserTokenFile(os.Geteuid()); s == SystemState && name == "agent" && exists(own) {
		return own
	}
	return s.TokenFile(name)
}

// UserTokenFile returns where a system install keeps the agent token of a Unix user.
func UserTokenFile(uid int) string {
	return filepath.Join(SystemConfigDir, "agents", strconv.Itoa(uid)+".token")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
