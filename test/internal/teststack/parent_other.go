//go:build !linux

package teststack

import "syscall"

// dieWithParent does nothing, because only Linux offers it.
func dieWithParent(*syscall.SysProcAttr) {}
