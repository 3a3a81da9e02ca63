package faults_test

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/approvald/approvald/internal/teststack"
)

const (
	insideEnv = "FAULTS_TEST_IN_NAMESPACE"
	diskBytes = 8 << 20
	// exitNoMount is how the child says that it was not allowed to mount.
	exitNoMount = 42
)

// rerunInNamespace runs the test again in a child whose mounts nobody else sees, and that end with it.
func rerunInNamespace(t *testing.T) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), insideEnv+"=1")
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := child.CombinedOutput()
	if child.ProcessState == nil || child.ProcessState.ExitCode() == exitNoMount {
		t.Skipf("this system allows no private mounts (%v), which leaves the test with a limit on file size", err)
	}
	require.NoError(t, err, "%s", output)
}

func TestAFullDiskRefusesClearlyAndLosesNothing(t *testing.T) {
	t.Parallel()
	if os.Getenv(insideEnv) == "" {
		rerunInNamespace(t)
		return
	}
	stack := teststack.Prepare(t, teststack.Options{})
	if unix.Mount("tmpfs", string(stack.State), "tmpfs", 0, "mode=700,size=8m") != nil {
		_ = os.Remove(string(stack.State))
		os.Exit(exitNoMount)
	}
	t.Cleanup(func() { require.NoError(t, unix.Unmount(string(stack.State), unix.MNT_DETACH)) })
	full := storageFault{cause: "disk is full", remedy: "Free some space", begin: func() func() {
		ballast := stack.State.Path("ballast")
		require.ErrorIs(t, os.WriteFile(ballast, make([]byte, diskBytes), 0o600), syscall.ENOSPC)
		return func() { require.NoError(t, os.Remove(ballast)) }
	}}
	w := start(t, stack)
	w.survive(full)
	w.refuseToStart(full)
}

// A limit on file size fails writes as a quota does, and needs no privilege.
func TestALedgerThatCannotGrowRefusesClearlyAndLosesNothing(t *testing.T) {
	t.Parallel()
	w := start(t, teststack.Prepare(t, teststack.Options{}))
	w.survive(storageFault{cause: "cannot be read or written", remedy: "free space, quota", begin: func() func() {
		journal, err := os.Stat(w.State.Path("ledger.db-wal"))
		require.NoError(t, err)
		var was unix.Rlimit
		require.NoError(t, unix.Prlimit(w.Approvald.PID(), unix.RLIMIT_FSIZE, nil, &was))
		// The next commit is torn in its first page.
		require.NoError(t, unix.Prlimit(w.Approvald.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(journal.Size()) + 1000, Max: was.Max}, nil))
		return func() { require.NoError(t, unix.Prlimit(w.Approvald.PID(), unix.RLIMIT_FSIZE, &was, nil)) }
	}})
}
