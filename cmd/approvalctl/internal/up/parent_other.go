//go:build !linux

package up

import "syscall"

// endWithParent does nothing, because only Linux offers it.
func endWithParent(*syscall.SysProcAttr) {}
