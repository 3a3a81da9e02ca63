package up

import "syscall"

// endWithParent stops a child even if `up` is killed.
func endWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }
