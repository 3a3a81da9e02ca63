package teststack

import "syscall"

// dieWithParent covers a test process that panics or times out, and so runs no cleanup.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
