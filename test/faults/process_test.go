package faults_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/faketelegram"
	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

// deadPipe returns a pipe that is full and never read, or whose reader has gone.
func deadPipe(t *testing.T, gone bool) *os.File {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() {
		reader.Close()
		writer.Close()
	})
	if gone {
		require.NoError(t, reader.Close())
		return writer
	}
	raw, err := writer.SyscallConn()
	require.NoError(t, err)
	require.NoError(t, raw.Write(func(fd uintptr) bool {
		for err == nil {
			_, err = syscall.Write(int(fd), make([]byte, 512))
		}
		return true
	}))
	require.ErrorIs(t, err, syscall.EAGAIN)
	return writer
}

func fetch(url string) string {
	response, err := http.Get(url)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestEveryProgramServesAndStopsWhileNobodyReadsItsLog(t *testing.T) {
	for _, c := range []struct{ up, gone bool }{{false, false}, {false, true}, {true, false}, {true, true}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			t.Parallel()
			telegram, edge, metrics := faketelegram.New(t), teststack.FreeAddr(t), teststack.FreeAddr(t)
			stack := teststack.Prepare(t, teststack.Options{
				Config: "reviewers: {ana: {accounts: {telegram: 42}}}\nchannels: {telegram: {}}\nroutes: [{reviewers: ana, channels: telegram}]",
				Env:    append(telegram.Env(), "APPROVALD_EDGE_LISTEN="+edge, "APPROVALD_METRICS_LISTEN="+metrics),
			})
			commands := [][]string{{"approvald", "serve"}, {"approval-edge"}, {"approval-telegram"}}
			for _, argv := range commands {
				teststack.Binary(t, argv[0])
			}
			if c.up {
				commands = [][]string{{"approvalctl", "up"}}
			}
			var running []*teststack.Process
			for _, argv := range commands {
				cmd := teststack.Command(t, argv[0], stack.Env(), argv[1:]...)
				cmd.Stderr = deadPipe(t, c.gone)
				cmd.Stdout = cmd.Stderr
				running = append(running, teststack.Launch(t, cmd))
				stack.AwaitServing(running[0])
			}
			teststack.Await(t, "edge", func() bool { return fetch("http://"+edge+"/readyz") == "ok\n" })

			ana, run := telegram.User(42, "Ana"), stack.Ctl("run", "--id", "job-1", "--", "true")
			ana.Press(ana.Chat.WaitFor("job-1"), "Allow once")
			assert.Zero(t, run.Wait())
			if c.gone && !c.up {
				assert.Regexp(t, `\napprovald_log_lines_dropped_total [1-9]`, fetch("http://"+metrics+"/metrics"))
			}
			for _, process := range running {
				process.Signal(syscall.SIGTERM)
			}
			for _, process := range running {
				assert.Zero(t, process.Wait(), "%s", process)
			}
		})
	}
}

func TestSIGTERMIsNotLostAmongReloads(t *testing.T) {
	t.Parallel()
	w := start(t, teststack.Prepare(t, teststack.Options{}))
	for _, process := range []*teststack.Process{w.edge.Process, w.Approvald} {
		for i := range 2000 {
			signal := syscall.SIGHUP
			if i == 1000 {
				signal = syscall.SIGTERM
			}
			_ = syscall.Kill(process.PID(), signal)
		}
		assert.Zero(t, process.Wait(), "%s", process)
	}
}

func TestACallersTimeoutHoldsWhileApprovaldIsFrozen(t *testing.T) {
	t.Parallel()
	w := start(t, teststack.Prepare(t, teststack.Options{}))
	require.NoError(t, w.ask("job", deploy, time.Hour))
	legacy := w.edge.Operator("approvals")
	w.Approvald.Signal(syscall.SIGSTOP)
	defer w.Approvald.Signal(syscall.SIGCONT)
	// The signal takes effect some time after it is sent.
	_, err := syscall.Wait4(w.Approvald.PID(), nil, syscall.WUNTRACED, nil)
	require.NoError(t, err)

	// Edge's keepalive would end these calls too, but not for 30 seconds.
	ctx, cancel := context.WithTimeout(t.Context(), 25*time.Second)
	defer cancel()
	var calls sync.WaitGroup
	calls.Go(func() {
		assert.ErrorContains(t, w.surfaces[2].Call(ctx, pb.ApprovalService_WaitApproval_FullMethodName,
			&pb.WaitApprovalRequest{Id: "job", Timeout: durationpb.New(time.Millisecond)}, &pb.WaitApprovalResponse{}), "unavailable")
	})
	calls.Go(func() {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, w.edge.URL+"/v1/approvals/job/wait?timeout=0.001s", nil)
		request.Header.Set("Authorization", "Bearer "+w.Token("agent"))
		if response, err := http.DefaultClient.Do(request); assert.NoError(t, err) {
			defer response.Body.Close()
			assert.Equal(t, http.StatusServiceUnavailable, response.StatusCode)
		}
	})
	assert.Contains(t, legacy.Fails("exec.approval.request", gw.Params{"command": "ls", "timeoutMs": 1}).Message, "unavailable")
	calls.Wait()
	assert.NoError(t, ctx.Err())
}
