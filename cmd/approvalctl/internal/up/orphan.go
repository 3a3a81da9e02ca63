package up

import (
	"os/exec"
	"strconv"
	"syscall"
)

// watchOver ends a process group if this process dies before it calls release. It stands in for Linux's
// parent-death signal: without it, a killed `up` would leave an approvald that keeps the next one from starting.
func watchOver(group int) (release func(), err error) {
	watcher := watcherOf(group)
	// Only this process holds the pipe open, so its death ends the watcher's input.
	if _, err := watcher.StdinPipe(); err != nil {
		return nil, err
	}
	if err := watcher.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = watcher.Process.Kill()
		_ = watcher.Wait()
	}, nil
}

func watcherOf(group int) *exec.Cmd {
	watcher := exec.Command("/bin/sh", "-c", `read -r _; kill -s TERM -- "-$0"`, strconv.Itoa(group))
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return watcher
}
