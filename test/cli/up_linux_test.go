package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

func children(t *testing.T, parent *teststack.Process) (pids []int) {
	lists, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent.PID()))
	require.NoError(t, err)
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(text)) {
			pid, err := strconv.Atoi(field)
			require.NoError(t, err)
			pids = append(pids, pid)
		}
	}
	return pids
}

func TestUpRestartsTheServicesAndTheyEndWithIt(t *testing.T) {
	w := prepare(t, teststack.Options{})
	up, page := w.up()
	run := w.gate("--id", "first")
	run.AwaitLog("approve/first")
	services := children(t, up)
	require.Len(t, services, 2)
	for _, pid := range services {
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	run.AwaitLog("Asking again")
	w.MustCtl("allow", w.AwaitPending(1)[0].GetId())
	ends(t, run, 0)
	teststack.Await(t, "edge to return", func() bool { return statusOf(page+"readyz") == http.StatusOK })

	admin := w.Client("admin")
	up.Signal(syscall.SIGKILL)
	teststack.Await(t, "the services to end", func() bool {
		_, err := admin.Approvals().ListApprovals(t.Context(), nil)
		return sdk.IsUnreachable(err) && statusOf(page) == 0
	})
}
