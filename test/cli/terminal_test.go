package cli_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/teststack"
)

// terminal is approvalctl on a pseudo-terminal of 80 by 24.
type terminal struct {
	*teststack.Process
	t             *testing.T
	keyboard, tty *os.File
	mu            sync.Mutex
	output        []byte
}

func (w *world) onTerminal(args ...string) *terminal {
	keyboard, tty, err := pty.Open()
	require.NoError(w.t, err)
	require.NoError(w.t, pty.Setsize(tty, &pty.Winsize{Cols: 80, Rows: 24}))
	tm := &terminal{t: w.t, keyboard: keyboard, tty: tty}
	w.t.Cleanup(func() {
		tty.Close()
		keyboard.Close()
		if w.t.Failed() {
			w.t.Log(tm.screen())
		}
	})
	cmd := w.command([]string{"TERM=xterm", "NO_COLOR="}, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	tm.Process = teststack.Launch(w.t, cmd)
	go keyboard.WriteTo(tm) //nolint:errcheck // It ends with an error when the terminal is closed.
	return tm
}

func (tm *terminal) Write(data []byte) (int, error) {
	tm.mu.Lock()
	defer tm.mu.Unlock()
	tm.output = append(tm.output, data...)
	return len(data), nil
}

func (tm *terminal) raw() string {
	tm.mu.Lock()
	defer tm.mu.Unlock()
	return string(tm.output)
}

var (
	cursorMove = regexp.MustCompile(`\x1b\[\d+;1H`)
	control    = regexp.MustCompile(`\x1b\[[?\d;]*[a-zA-Z]`)
)

// screen returns the text since the last full redraw.
func (tm *terminal) screen() string {
	raw := tm.raw()
	frame := raw[max(0, strings.LastIndex(raw, "\x1b[1;1H")):]
	return control.ReplaceAllString(cursorMove.ReplaceAllString(frame, "\n"), "")
}

func (tm *terminal) await(texts ...string) {
	tm.t.Helper()
	teststack.Await(tm.t, fmt.Sprintf("the screen to show %q", texts), func() bool {
		screen := tm.screen()
		for _, text := range texts {
			if !strings.Contains(screen, text) {
				return false
			}
		}
		return true
	})
}

func (tm *terminal) press(keys string) {
	_, err := tm.keyboard.WriteString(keys)
	require.NoError(tm.t, err)
}

func TestRunCountsDownOnATerminalAndCtrlCCancels(t *testing.T) {
	w := start(t)
	tm := w.onTerminal("run", "--id", "slow", "--timeout", "10m", "true")
	teststack.Await(t, "two different times", func() bool {
		times := regexp.MustCompile(`9m\d+s left`).FindAllString(tm.screen(), -1)
		return len(times) > 1 && times[0] != times[len(times)-1]
	})
	assert.Contains(t, tm.raw(), "\x1b[33m", "colour")
	assert.Contains(t, tm.screen(), "approvalctl allow slow")
	tm.press("\x03")
	assert.Equal(t, 75, tm.Wait())
	assert.Equal(t, cancelled, w.Get("slow").GetStatus())
}

func TestAlwaysIsConfirmedOnATerminal(t *testing.T) {
	w := start(t)
	w.open("r", argv("git", "status"))
	for _, try := range []struct {
		answer string
		code   int
	}{{"\r", 1}, {"y\r", 0}} {
		assert.Equal(t, pending, w.Get("r").GetStatus())
		tm := w.onTerminal("allow", "r", "--always")
		tm.await("git status", "[y/N]")
		tm.press(try.answer)
		assert.Equal(t, try.code, tm.Wait())
	}
	w.onlyGrant()
}

func TestWatchIsARouteAndAnswersWithOneKey(t *testing.T) {
	w := start(t)
	tm := w.onTerminal("watch")
	tm.await("Nothing is pending")

	run := w.gate("--require-route", "--id", "first")
	tm.await("─ first ─", "echo ran", "[a]")
	tm.press("a")
	ends(t, run, 0)

	run = w.gate("--require-route", "--id", "second")
	tm.await("─ second ─", "[n]")
	tm.press("nuse an upsert, 谢谢\r")
	tm.await("[d] deny with this note")
	tm.press("d")
	ends(t, run, 77, "use an upsert, 谢谢")
	tm.await("second denied")
	assert.Equal(t, 1, w.runs())
}

func TestWatchShowsAllOfALongScriptAndThenTheNextRequest(t *testing.T) {
	w := start(t)
	var long strings.Builder
	for i := range 400 {
		fmt.Fprintf(&long, "echo step-%d\n", i+1)
	}
	w.open("long", script(long.String()))
	w.open("short", argv("git", "status", "--short"))
	tm := w.onTerminal("watch")
	tm.await("2 pending", "step-1\n", "[d]")
	assert.NotContains(t, tm.screen(), "[a]")
	tm.press("G")
	tm.await("step-400", "[a]")
	tm.press("a")

	tm.await("─ short ─", "[A]")
	tm.press("Awwt") // past the suggestion and the exact grant
	tm.await("[y]")
	tm.press("y")
	tm.await("short allowed always")
	assert.Equal(t, allowed, w.Get("long").GetStatus())
	assert.EqualValues(t, 3, w.onlyGrant().GetTerms().GetPrefixLength())
	assert.NotNil(t, w.onlyGrant().GetExpireTime())
}

func TestWatchOutlivesARestartAndRestoresTheTerminal(t *testing.T) {
	w := start(t)
	w.open("lost", argv("uptime"))
	tm := w.onTerminal("watch")
	tm.await("1 pending")
	w.Kill()
	tm.await("reconnecting")
	w.Start()
	tm.await("Nothing is pending")

	rawMode, err := term.GetState(int(tm.keyboard.Fd()))
	require.NoError(t, err)
	tm.press("q")
	assert.Zero(t, tm.Wait())
	after, err := term.GetState(int(tm.keyboard.Fd()))
	require.NoError(t, err)
	assert.NotEqual(t, rawMode, after)
	teststack.Await(t, "the main screen", func() bool { return strings.HasSuffix(tm.raw(), "\x1b[?1049l") })
}

func TestWatchGoesOnToWhatTheReplayHadNoRoomFor(t *testing.T) {
	w := start(t)
	agent := w.Client("agent").Approvals()
	for i := range 1000 {
		_, err := agent.RequestApproval(t.Context(), &approvaldv1.RequestApprovalRequest{
			Id: fmt.Sprint("flood", i), Action: argv("df"), Trace: &approvaldv1.Trace{RunId: "flood"}, Delivery: &approvaldv1.DeliveryOptions{WaiveRoute: true},
		})
		require.NoError(t, err)
	}
	w.open("last", argv("uptime"))
	tm := w.onTerminal("watch")
	tm.await("1000 pending, and more")
	_, err := agent.CancelRun(t.Context(), &approvaldv1.CancelRunRequest{RunId: "flood"})
	require.NoError(t, err)
	tm.await("  1 pending", "─ last ─")
}

func TestWatchWithoutATerminalPrintsChangesAndIsNoRoute(t *testing.T) {
	w := start(t)
	watch := w.Ctl("watch", "--json")
	watch.AwaitLog(`{"replay":`)
	ends(t, w.gate("--require-route"), 75)
	watch.AwaitLog(w.Open(argv("uptime")).GetId())
}
