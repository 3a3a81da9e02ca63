package cli_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

// gateBefore starts the gate before a shell script.
func (w *world) gateBefore(script string, flags ...string) (gate *teststack.Process, stdin io.WriteCloser) {
	cmd := w.command(nil, append(append([]string{"mcp"}, flags...), "--", "sh", "-c", script)...)
	stdin, err := cmd.StdinPipe()
	require.NoError(w.t, err)
	return teststack.Launch(w.t, cmd), stdin
}

func TestCallsKeepTheirOrderUnlessOneWaitsForAPerson(t *testing.T) {
	w := startWatched(t)
	gate, stdin := w.gateBefore("cat >&2", "--pass", "read")
	want := toolCall("0", `{"name":"write"}`) + "\n"
	fmt.Fprint(stdin, want)
	w.MustCtl("allow", "--always", "--tool", w.AwaitPending(1)[0].GetId())
	gate.AwaitLog(want)

	var burst string
	for id := 1; id <= 30; id++ {
		burst += toolCall(fmt.Sprint(id), []string{`{"name":"write"}`, `{"name":"write"}`, `{"name":"read"}`}[id%3]) + "\n"
	}
	fmt.Fprint(stdin, toolCall(`"held"`, `{"name":"drop"}`)+"\n"+burst)
	teststack.Await(t, "every call", func() bool { return len(gate.Stderr()) >= len(want+burst) })
	assert.Equal(t, want+burst, gate.Stderr())
}

func TestTheGatesErrorsAreOnesThatClientsAccept(t *testing.T) {
	w := startWatched(t)
	gate, stdin := w.rawGate()
	fmt.Fprintln(stdin, "not json\n"+toolCall("1", `{"name":"drop","task":{"ttl":60000}}`))
	assert.True(t, w.decide(deny, "not today").GetPresentation().GetIgnoresAllowNote())
	gate.AwaitLog("not today")
	replies := strings.Split(gate.Stdout(), "\n")
	assert.NotContains(t, replies[0], `"id"`)
	assert.JSONEq(t, `{"jsonrpc":"2.0","id":1,"error":{"code":403,"message":"approvald: this call was denied by admin: not today"}}`, replies[1])
}

func TestAnAllowsNoteIsAddedToTheServersReply(t *testing.T) {
	w := startWatched(t)
	gate, stdin := w.gateBefore(`
		read -r _; echo '{"id":1,"result":{"content":[{"type":"text","text":"ok"}],"n":9007199254740993}}'
		read -r _; echo '{"id":2,"error":{"code":1,"message":"no"}}'
		read -r _; echo '{"id":3,"result":{"resultType":"input_required"}}'
		read -r _; echo '{"id":4,"result":{"content":[]}}'; read -r _`)
	for i, note := range []string{"one", "two", "three", ""} {
		fmt.Fprintln(stdin, toolCall(fmt.Sprint(i+1), `{"name":"drop"}`))
		w.decide(allowOnce, note)
		gate.AwaitLog(fmt.Sprintf(`"id":%d`, i+1))
	}
	const adds = "approvald: this call was allowed by admin, who adds: "
	assert.Equal(t, `{"id":1,"result":{"content":[{"type":"text","text":"ok"},{"text":"`+adds+`one","type":"text"}],"n":9007199254740993}}
{"error":{"code":1,"message":"no\n`+adds+`two"},"id":2}
{"id":3,"result":{"resultType":"input_required"}}
{"id":4,"result":{"content":[{"text":"`+adds+`three","type":"text"}]}}
`, gate.Stdout())
}

func TestAStubbornServerBehindALauncherEndsWithTheGate(t *testing.T) {
	for name, end := range map[string]func(*teststack.Process, io.Closer){
		"end of input": func(_ *teststack.Process, stdin io.Closer) { stdin.Close() },
		"SIGTERM":      func(gate *teststack.Process, _ io.Closer) { gate.Signal(syscall.SIGTERM) },
		"SIGKILL":      func(gate *teststack.Process, _ io.Closer) { gate.Signal(syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			w := prepare(t, teststack.Options{})
			// The pipe ends only when every process that inherited it has.
			reader, writer, err := os.Pipe()
			require.NoError(t, err)
			defer reader.Close()
			cmd := w.command(nil, "mcp", "--", "sh", "-c", `sh -c 'trap "" TERM; echo up; exec sleep 90'; true`)
			cmd.Stderr = writer
			stdin, err := cmd.StdinPipe()
			require.NoError(t, err)
			gate := teststack.Launch(t, cmd)
			writer.Close()
			gate.AwaitLog("up")
			end(gate, stdin)
			require.NoError(t, reader.SetReadDeadline(time.Now().Add(teststack.Patience)))
			_, err = io.ReadAll(reader)
			assert.NoError(t, err)
		})
	}
}

func TestReviewersSeeValuesAndNotTheirSpellingOnTheWire(t *testing.T) {
	w := startWatched(t)
	_, stdin := w.rawGate()
	fmt.Fprintln(stdin, toolCall("1", `{"name":"run","arguments":{"line":"make \u0026\u0026 echo \u62a5"}}`))
	assert.Contains(t, w.decide(deny, "").GetPresentation().GetPlugin().GetArguments(), `"make && echo 报"`)

	write := func(content string) string {
		return w.asks(w.useTool("Write", object{"file_path": "a.rs", "content": content}, nil)).GetPresentation().GetPlugin().GetDetail()
	}
	assert.NotEqual(t, write("a\tb\n"), write(`a\u{9}b`+"\n"), "typed text must not pass for the character")
	assert.Contains(t, write("a\r-b\n"), "\n+a<CR>\n+-b")
}
