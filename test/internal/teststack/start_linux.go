package teststack

import (
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func start(cmd *exec.Cmd) error {
	// A test process that panics or times out runs no cleanup.
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	// The child inherits this thread's timer slack, which is that of the systemd units.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(500*time.Microsecond), 0, 0, 0); err != nil {
		return err
	}
	return cmd.Start()
}
