//go:build !linux

package up

import "syscall"

// endWithParent does nothing, because only Linux offers it. watchOver takes its place.
func endWithParent(*syscall.SysProcAttr) {}
