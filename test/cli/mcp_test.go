package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/teststack"
)

const serveMCP = "serve-mcp"

// TestMain lets the test binary stand in for an MCP server.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] != serveMCP {
		os.Exit(m.Run())
	}
	echo := func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		fmt.Fprintln(os.Stderr, "ran", req.Params.Name)
		if token := req.Params.GetProgressToken(); token != nil {
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: 0, Total: 1, Message: "working"})
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(req.Params.Arguments)}}}, nil
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "db"}, nil)
	server.AddTool(&mcp.Tool{Name: "drop", InputSchema: object{"type": "object"}}, echo)
	server.AddTool(&mcp.Tool{Name: "list", InputSchema: object{"type": "object"}, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, echo)
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

// mcpSession is the official SDK's client, talking to its server through the gate.
type mcpSession struct {
	*mcp.ClientSession
	mu       sync.Mutex
	progress []*mcp.ProgressNotificationParams
}

func (w *world) connectMCP(revision string, flags ...string) *mcpSession {
	self, err := os.Executable()
	require.NoError(w.t, err)
	s := &mcpSession{}
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.progress = append(s.progress, req.Params)
		},
	})
	transport := &mcp.CommandTransport{Command: w.command(nil, append(append([]string{"mcp"}, flags...), "--", self, serveMCP)...)}
	s.ClientSession, err = client.Connect(w.t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	require.NoError(w.t, err)
	w.t.Cleanup(func() { s.Close() })
	return s
}

// call starts a tool call. The channel gets its text, behind "error: " for a tool error.
func (s *mcpSession) call(ctx context.Context, tool, arguments string) <-chan string {
	outcome := make(chan string, 1)
	params := &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments), Meta: mcp.Meta{"progressToken": arguments}}
	go func() {
		switch result, err := s.CallTool(ctx, params); {
		case err != nil:
			outcome <- "failed: " + err.Error()
		case result.IsError:
			outcome <- "error: " + result.Content[0].(*mcp.TextContent).Text
		default:
			outcome <- result.Content[0].(*mcp.TextContent).Text
		}
	}()
	return outcome
}

func TestTheGateHoldsCallsBetweenTheOfficialClientAndServer(t *testing.T) {
	for _, revision := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			w := startWatched(t)
			s := w.connectMCP(revision)
			const arguments = `{"table":"users","id":9007199254740993}`
			outcome := s.call(t.Context(), "drop", arguments)
			approval := w.AwaitPending(1)[0]
			assert.Contains(t, approval.GetPresentation().GetPlugin().GetArguments(), "9007199254740993")
			tools, err := s.ListTools(t.Context(), nil)
			require.NoError(t, err, "other requests go on while a call is held")
			assert.Len(t, tools.Tools, 2)
			w.Resolve(approval, allowAlways, "")
			assert.Equal(t, arguments, <-outcome)

			var progress []*mcp.ProgressNotificationParams
			teststack.Await(t, "the server's progress", func() bool {
				s.mu.Lock()
				defer s.mu.Unlock()
				progress = s.progress
				return len(progress) > 1 && progress[len(progress)-1].Message == "working"
			})
			assert.Equal(t, "Waiting for approval", progress[0].Message)
			last := progress[len(progress)-1]
			assert.Greater(t, last.Progress, progress[len(progress)-2].Progress)
			assert.Equal(t, last.Progress+1, last.Total)

			assert.Equal(t, arguments, <-s.call(t.Context(), "drop", arguments), "by the grant")
			outcome = s.call(t.Context(), "list", `{}`)
			w.decide(deny, "not today")
			assert.Equal(t, "error: approvald: this call was denied by admin: not today", <-outcome)

			ctx, cancel := context.WithCancel(t.Context())
			s.call(ctx, "drop", `{}`)
			approval = w.AwaitPending(1)[0]
			cancel()
			w.AwaitPending(0)
			assert.Equal(t, cancelled, w.Get(approval.GetId()).GetStatus())
		})
	}
}

func TestOnlyToolsThatTheUserTrustsSkipTheGate(t *testing.T) {
	w := prepare(t, teststack.Options{})
	s := w.connectMCP("", "--trust-read-only")
	assert.Contains(t, <-s.call(t.Context(), "list", `{}`), "error: approvald did not allow", "not yet listed")
	_, err := s.ListTools(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, `{}`, <-s.call(t.Context(), "list", `{}`))
	assert.Contains(t, <-s.call(t.Context(), "drop", `{}`), "person who runs approvald")
	assert.Equal(t, `{}`, <-w.connectMCP("", "--pass", "drop").call(t.Context(), "drop", `{}`))
}

// rawGate starts the gate before a server that copies what it receives to standard error.
func (w *world) rawGate() (gate *teststack.Process, stdin io.WriteCloser) {
	return w.gateBefore("cat >&2")
}

func toolCall(id, params string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"method":"tools/call","params":` + params + `}`
}

func TestWhatTheGateCannotInspectNeverReachesTheServer(t *testing.T) {
	w := start(t)
	gate, stdin := w.rawGate()
	refused := []string{
		`not json`, `5`, `{"method":"ping"} ` + toolCall("1", `{"name":"a"}`),
		`{"method":"tools/call","params":{"name":"a"}}`,
		`{"id":1,"method":"tools/call","method":"ping"}`,
		`{"id":1,"method":"ping","METHOD":"tools/call"}`,
		`[` + toolCall("1", `{"name":"a"}`) + `]`, `[[` + toolCall("1", `{"name":"a"}`) + `]]`,
		toolCall("1", `{}`), toolCall("1", `{"name":"a","argumentſ":{}}`),
		toolCall("1", `{"name":"a","arguments":{"x":[{"path":1,"Path":2}]}}`),
		toolCall("1", `{"name":"a","arguments":{"path":1,"path":2}}`),
		toolCall("1", `{"name":"`+strings.Repeat("a", 64<<20)+`"}`),
	}
	const batch, hidden = `[{"id":2,"method":"ping"}]`, `{"id":3,"method":"ping","x":%[1]s{"id":4,"method":"tools/call"}%[1]s}`
	fmt.Fprintf(stdin, "%s\n%s\r\n"+fmt.Sprintf(hidden, "\r")+"\n", strings.Join(refused, "\n"), batch)
	stdin.Close()
	require.Zero(t, gate.Wait())
	assert.Equal(t, len(refused), strings.Count(gate.Stdout(), "approvald refused the message"))
	assert.Equal(t, batch+"\n"+fmt.Sprintf(hidden, " ")+"\n", gate.Stderr())
}

func TestTheServerGetsOnlyTheLineThatWasAllowed(t *testing.T) {
	w := startWatched(t)
	gate, stdin := w.rawGate()
	cancel := func(id string) string {
		return `{"method":"notifications/cancelled","params":{"requestId":` + id + `}}`
	}
	call := toolCall("7", `{"name":"drop", "arguments":{"n": 1.50, "text":"`+strings.Repeat(`\u00e9`, 20_000)+`"}}`)
	fmt.Fprintln(stdin, call)
	fmt.Fprintln(stdin, toolCall("7", `{"name":"another"}`))
	gate.AwaitLog("already waiting")
	w.decide(allowOnce, "")
	teststack.Await(t, "the call", func() bool { return gate.Stderr() == call+"\n" })
	fmt.Fprintln(stdin, cancel("7"))

	fmt.Fprintln(stdin, toolCall(`"\u0061"`, `{"name":"drop"}`))
	w.AwaitPending(1)
	fmt.Fprintln(stdin, cancel(`"a"`))
	w.AwaitPending(0)

	fmt.Fprintln(stdin, toolCall("9", `{"name":"drop"}`))
	last := w.AwaitPending(1)[0]
	stdin.Close()
	require.Zero(t, gate.Wait())
	assert.Equal(t, approvaldv1.Reason_REASON_RUN_ABORTED, w.Get(last.GetId()).GetOutcome().GetReason())
	assert.Equal(t, call+"\n"+cancel("7")+"\n", gate.Stderr())
	assert.Equal(t, 1, strings.Count(gate.Stdout(), "\n"), "a withdrawn call gets no response")
}

func TestTheGateAndItsServerEndTogether(t *testing.T) {
	w := startWatched(t)
	ends(t, w.ctl([]string{"APPROVALD_TOKEN=t"}, "mcp", "--", "sh", "-c", `echo "token:$APPROVALD_TOKEN."; exit 3`), 3, "token:.")
	ends(t, w.Ctl("mcp", "--", "no-such-server"), 1, "start the MCP server")
	gate, stdin := w.rawGate()
	fmt.Fprintln(stdin, toolCall("1", `{"name":"drop"}`))
	approval := w.AwaitPending(1)[0]
	gate.Signal(syscall.SIGTERM)
	require.Zero(t, gate.Wait())
	assert.Equal(t, cancelled, w.Get(approval.GetId()).GetStatus())
}
