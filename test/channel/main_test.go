package channel_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/test/internal/teststack"
)

// deaf is a channel that cannot listen.
type deaf struct{ memory }

func (*deaf) Listen(context.Context, channel.Inbox) error { return errors.New("no network") }

// TestMain lets the test binary stand in for a worker program, whose bot token says how its platform behaves.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_WORKER") == "" {
		m.Run()
		return
	}
	opens := 0
	channel.Main(channel.Worker{Platform: "memory", Open: func(ctx context.Context, env *channel.Env) (channel.Channel, error) {
		token, err := env.Secret("BOT_TOKEN")
		opens++
		switch {
		case token == "s3cret-wrong":
			return nil, channel.Misconfigured(fmt.Errorf("GET /bot%s: the bot token is wrong", token))
		case token == "s3cret-flaky" && opens == 1:
			return nil, fmt.Errorf("GET /bot%s: timeout", token)
		case token == "s3cret-down":
			return nil, errors.New("no route to the platform")
		case token == "s3cret-silent":
			<-ctx.Done()
			return nil, ctx.Err()
		case token == "s3cret-deaf":
			return &deaf{}, nil
		}
		return &memory{}, err
	}})
}

func startProgram(t *testing.T, env []string, args ...string) *teststack.Process {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = append([]string{"RUN_AS_WORKER=1"}, env...)
	return teststack.Launch(t, cmd)
}

func TestBadSettingsStopAWorkerWithTheirCauseAndNoSecret(t *testing.T) {
	t.Parallel()
	stack := teststack.New(t, teststack.Options{Config: configuration})
	for setting, message := range map[string]string{
		"BOT_TOKEN=":                              "set BOT_TOKEN_FILE",
		"BOT_TOKEN=s3cret-wrong":                  "GET /bot***: the bot token is wrong",
		"BOT_TOKEN_FILE=/nowhere":                 "both BOT_TOKEN and BOT_TOKEN_FILE",
		"APPROVALD_CHANNEL=Memory":                "not a channel's name",
		"APPROVALD_CHANNEL=memory/ops":            "List memory/ops under channels",
		"APPROVALD_CHANNEL_LANGUAGE=fr":           "use en or zh",
		"APPROVALD_CHANNEL_HEALTH_ADDR=nonsense":  "give a free HOST:PORT",
		"APPROVALD_LOG_LEVEL=loud":                "APPROVALD_LOG_LEVEL",
		"APPROVALD_TOKEN=s3cret-unknown":          "refused the channel token",
		"APPROVALD_TOKEN=" + stack.Token("admin"): "refused the channel token",
	} {
		worker := startProgram(t, stack.Env("BOT_TOKEN=s3cret", setting))
		assert.Equal(t, 78, worker.Wait(), message)
		assert.Contains(t, worker.Stderr(), message)
		assert.NotContains(t, worker.Logs(), "s3cret")
	}
	assert.Equal(t, 64, startProgram(t, nil, "--token", "x").Wait())
}

func TestAWorkerReportsItsHealthAndStopsWhenItsTokenIsRevoked(t *testing.T) {
	t.Parallel()
	stack := teststack.New(t, teststack.Options{Config: configuration})
	// In the state directory, whose path is short enough for a socket.
	systemd, err := net.ListenPacket("unixgram", stack.State.Path("notify"))
	require.NoError(t, err)
	defer systemd.Close()
	tokenFile, addr := filepath.Join(t.TempDir(), "token"), teststack.FreeAddr(t)
	require.NoError(t, os.WriteFile(tokenFile, []byte("\ufeffs3cret-flaky\r\n"), 0o600))
	env := stack.Env("BOT_TOKEN_FILE="+tokenFile, "APPROVALD_CHANNEL_HEALTH_ADDR="+addr, "APPROVALD_CHANNEL_LANGUAGE=zh_CN.UTF-8",
		"NOTIFY_SOCKET="+stack.State.Path("notify"), "WATCHDOG_USEC=3000000")
	awaitHealth := func(exit int, text string) {
		teststack.Await(t, "health to say "+text, func() bool {
			check := startProgram(t, env, "health")
			return check.Wait() == exit && assert.Contains(t, check.Logs(), text)
		})
	}
	worker := startProgram(t, env)

	require.NoError(t, systemd.SetReadDeadline(time.Now().Add(teststack.Patience)))
	for heard := map[string]bool{}; !heard["READY=1"] || !heard["WATCHDOG=1"]; {
		message := make([]byte, 100)
		n, _, err := systemd.ReadFrom(message)
		require.NoError(t, err)
		heard[string(message[:n])] = true
	}
	awaitHealth(0, "active")
	worker.AwaitLog("GET /bot***: timeout")
	resp, err := http.Get("http://" + addr + "/metrics")
	require.NoError(t, err)
	defer resp.Body.Close()
	metrics, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	assert.Contains(t, string(metrics), "approvald_worker_active 1")

	stack.Stop()
	awaitHealth(1, "not attached to approvald")
	stack.Start()
	awaitHealth(0, "active")

	_, err = stack.Client("admin").Admin().RevokeToken(t.Context(), &pb.RevokeTokenRequest{Token: "channel-memory"})
	require.NoError(t, err)
	assert.Equal(t, 78, worker.Wait())
}

func TestAWorkerThatCannotListenTellsTheAdmin(t *testing.T) {
	t.Parallel()
	r := &rig{T: t, stack: teststack.New(t, teststack.Options{Config: configuration})}
	worker := startProgram(t, r.stack.Env("BOT_TOKEN=s3cret-deaf"))
	teststack.Await(t, "the problem to be known", func() bool {
		workers := r.status().GetWorkers()
		return len(workers) == 1 && workers[0].GetProblem() == "no network"
	})
	assert.Zero(t, worker.Stop())
}

func TestAWorkerIsReadyBeforeItsPlatformAnswersAndSaysThatItIsDown(t *testing.T) {
	t.Parallel()
	for token, problem := range map[string]string{"s3cret-down": "no route to the platform", "s3cret-silent": "the platform has not answered yet"} {
		t.Run(problem, func(t *testing.T) {
			t.Parallel()
			r := &rig{T: t, stack: teststack.New(t, teststack.Options{Config: configuration})}
			systemd, err := net.ListenPacket("unixgram", r.stack.State.Path("notify"))
			require.NoError(t, err)
			defer systemd.Close()
			env := r.stack.Env("BOT_TOKEN="+token, "APPROVALD_CHANNEL_HEALTH_ADDR="+teststack.FreeAddr(t), "NOTIFY_SOCKET="+r.stack.State.Path("notify"))
			worker := startProgram(t, env)

			require.NoError(t, systemd.SetReadDeadline(time.Now().Add(teststack.Patience)))
			message := make([]byte, 100)
			n, _, err := systemd.ReadFrom(message)
			require.NoError(t, err)
			assert.Equal(t, "READY=1", string(message[:n]))

			check := startProgram(t, env, "health")
			assert.Equal(t, 1, check.Wait())
			assert.Contains(t, check.Logs(), problem)
			teststack.Await(t, "the worker to be listed", func() bool { return len(r.status().GetWorkers()) == 1 })
			assert.Equal(t, problem, r.status().GetWorkers()[0].GetProblem())
			assert.Zero(t, worker.Stop())
		})
	}
}
