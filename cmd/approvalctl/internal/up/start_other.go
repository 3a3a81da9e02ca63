//go:build !linux

package up

import "os/exec"

// startService cannot tie a child's life to ours, which only Linux offers. watchOver takes that place.
func startService(cmd *exec.Cmd) error { return cmd.Start() }
