//go:build !linux

package channeltest

import "syscall"

// dieWithParent does nothing, because only Linux offers it.
func dieWithParent(*syscall.SysProcAttr) {}
