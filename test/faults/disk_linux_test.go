package faults_test

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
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
		ballast := stack.State.Path("ballast-" + sdk.NewID())
		require.ErrorIs(t, os.WriteFile(ballast, make([]byte, diskBytes), 0o600), syscall.ENOSPC)
		return func() { require.NoError(t, os.Remove(ballast)) }
	}}
	w := start(t, stack)
	w.survive(full)
	w.administer(full)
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

// administer checks that reading, revoking and starting work during a fault that refuses other changes.
func (w *world) administer(fault storageFault) {
	t := w.t
	w.edge.AwaitReady()
	agent, device := w.Dial(w.NewAgentToken("rogue")), w.edge.Operator("approvals")
	lost := w.edge.Operator("approvals").Device().ID
	w.Resolve(w.Open(deploy), pb.Decision_DECISION_ALLOW_ALWAYS, "")
	grants, err := w.Client("admin").Grants().ListGrants(t.Context(), &pb.ListGrantsRequest{})
	require.NoError(t, err)
	require.NoError(t, w.ask("orphan", deploy, time.Hour))
	require.NoError(t, w.ask("overdue", deploy, time.Second))
	// Whatever filled the disk goes on taking what is freed.
	var ends []func()
	fill := func() { ends = append(ends, fault.begin()) }
	command := func(args ...string) string {
		fill()
		return w.MustCtl(args...)
	}

	fill()
	teststack.Await(t, "/readyz to name the fault", func() bool {
		response, err := http.Get(w.edge.URL + "/readyz")
		require.NoError(t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode == http.StatusServiceUnavailable && strings.Contains(string(body), fault.cause)
	})
	teststack.Await(t, "the expiry", func() bool { return strings.Contains(command("history"), "overdue") })
	assert.Contains(t, command("pending"), "orphan")
	command("token", "revoke", "rogue")
	command("grants", "revoke", grants.GetGrants()[0].GetId())
	command("devices", "remove", lost)
	assert.ErrorContains(t, w.ask("refused", deploy, time.Hour), fault.cause, "the reserve is not for requests")

	for _, stop := range []func(){w.Kill, w.Stop} {
		stop()
		fill()
		w.Start()
		assert.Equal(t, pb.Reason_REASON_GATEWAY_RESTART, w.Get("orphan").GetOutcome().GetReason())
	}
	fill()
	teststack.Await(t, "a device to sign in", func() bool {
		// A new name, so that there is something to store.
		return w.edge.Open(gatewaytest.Options{
			Device: device.Device(), Client: map[string]string{"displayName": "renamed"},
			Auth: map[string]string{"deviceToken": device.Hello.Str("auth.deviceToken")},
		}).Handshake(t.Context()) == nil
	})
	teststack.Await(t, "the token to be refused", func() bool {
		_, err := agent.Approvals().GetApproval(t.Context(), &pb.GetApprovalRequest{Id: "orphan"})
		return sdk.Reason(err) == pb.ErrorReason_ERROR_REASON_UNAUTHENTICATED
	})

	for _, end := range ends {
		end()
	}
	w.edge.AwaitReady()
	w.Open(deploy)
	reserve, err := os.Stat(w.State.Path("reserve"))
	require.NoError(t, err)
	assert.EqualValues(t, diskBytes/8, reserve.Size())
}
