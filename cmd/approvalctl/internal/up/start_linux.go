package up

import (
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// timerSlack is how late the kernel may fire a service's timers. Go's monitor thread would otherwise wake a busy
// service over ten thousand times a second. The systemd units set the same.
const timerSlack = 500 * time.Microsecond

// startService starts a child that stops even if `up` is killed.
func startService(cmd *exec.Cmd) error {
	cmd.SysProcAttr.Pdeathsig = syscall.SIGTERM
	// A child inherits the slack of the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(timerSlack), 0, 0, 0)
	return cmd.Start()
}
