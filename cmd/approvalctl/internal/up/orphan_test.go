package up

import (
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAWatcherEndsItsGroupWhenItsInputCloses(t *testing.T) {
	child := exec.Command("sleep", "60")
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, child.Start())
	require.NoError(t, watcherOf(child.Process.Pid).Run())
	require.EqualError(t, child.Wait(), "signal: terminated")
}
