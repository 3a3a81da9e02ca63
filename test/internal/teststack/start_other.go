//go:build !linux

package teststack

import "os/exec"

func start(cmd *exec.Cmd) error { return cmd.Start() }
