package cli_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

func TestAKilledRunLeavesNoRequestUnlessItHasAChosenID(t *testing.T) {
	w := start(t)
	suspended := w.gate()
	suspended.AwaitLog("Approval needed")
	kept := w.AwaitPending(1)[0]
	suspended.Signal(syscall.SIGSTOP)
	chosen := w.gate("--id", "nightly")
	chosen.AwaitLog("Approval needed")
	chosen.Kill()

	// The variable is for the command, and must not redirect the withdrawal.
	killed := w.gate("--env", "APPROVALD_TOKEN=other")
	killed.AwaitLog("Approval needed")
	asked := w.AwaitPending(3)[2]
	killed.Kill()
	w.withdrawn(asked, "was killed")

	w.Resolve(kept, allowOnce, "")
	suspended.Signal(syscall.SIGCONT)
	ends(t, suspended, 0)
	w.MustCtl("allow", "nightly")
	ends(t, w.gate("--id", "nightly"), 0)
	assert.Equal(t, 2, w.runs())
}

func TestTheGateEndsWithItsServerThoughNobodyReadsStandardError(t *testing.T) {
	w := prepare(t, teststack.Options{})
	unread, stderr, err := os.Pipe()
	require.NoError(t, err)
	defer unread.Close()
	defer stderr.Close()
	fd := int(stderr.Fd())
	require.NoError(t, syscall.SetNonblock(fd, true))
	for err == nil {
		_, err = syscall.Write(fd, []byte{'\n'})
	}
	require.ErrorIs(t, err, syscall.EAGAIN)
	require.NoError(t, syscall.SetNonblock(fd, false))
	cmd := w.command(nil, "mcp", "--", "sh", "-c", "kill -KILL $$")
	cmd.Stderr = stderr
	_, err = cmd.StdinPipe()
	require.NoError(t, err)
	assert.Equal(t, 1, teststack.Launch(t, cmd).Wait())
}
