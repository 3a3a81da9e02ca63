package sdk_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestEveryWaiterAsksAgainThroughTheRateLimit(t *testing.T) {
	stack := newStack(t)
	client := stack.Client("agent")
	var waiters []*asking
	for range 16 {
		a := ask(t.Context(), t, client, sdk.Request{})
		a.pending()
		waiters = append(waiters, a)
	}
	stack.Stop()
	stack.WriteConfig("limits: {requests_per_second: 5}")
	stack.Start()
	for _, a := range waiters {
		assert.NotEmpty(t, a.pending().GetPredecessorId())
	}
}

func TestAQuestionBegunDuringARestartIsAsked(t *testing.T) {
	stack := newStack(t)
	client := stack.Client("agent")
	stack.Stop()
	a := ask(t.Context(), t, client, sdk.Request{})
	require.Error(t, receive(t, a.outages))
	time.Sleep(1500 * time.Millisecond)
	stack.Start()
	stack.Resolve(a.pending(), allowOnce, "")
	_, err := a.result()
	require.NoError(t, err)
}

func TestAQuestionThatARestoreLostIsAskedAgain(t *testing.T) {
	for name, end := range map[string]func(*teststack.Stack){"crash": (*teststack.Stack).Kill, "shutdown": (*teststack.Stack).Stop} {
		t.Run(name, func(t *testing.T) {
			stack := newStack(t)
			backup := filepath.Join(t.TempDir(), "backup")
			stack.MustCtl("backup", backup)
			a := ask(t.Context(), t, stack.Client("agent"), sdk.Request{})
			a.pending()
			end(stack)
			stack.MustCtl("restore", backup, "--replace")
			stack.Start()
			stack.Resolve(a.pending(), allowOnce, "")
			_, err := a.result()
			require.NoError(t, err)
		})
	}
}

func TestASilentServiceDoesNotOutlastTheDeadline(t *testing.T) {
	stack := newStack(t)
	a := ask(t.Context(), t, stack.Client("agent"), sdk.Request{Timeout: 2 * time.Second})
	a.pending()
	began := time.Now()
	process, err := os.FindProcess(stack.Approvald.PID())
	require.NoError(t, err)
	require.NoError(t, process.Signal(syscall.SIGSTOP))
	defer func() { assert.NoError(t, process.Signal(syscall.SIGCONT)) }()
	_, err = a.result()
	assert.True(t, sdk.IsUnreachable(err), "%v", err)
	assert.Less(t, time.Since(began), 14*time.Second, "a call's own timeout is 15 s")
}
