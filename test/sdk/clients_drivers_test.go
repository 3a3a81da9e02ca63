package sdk_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

// request is a call in the terms that all clients share.
type request struct {
	ID        string          `json:"id,omitempty"`
	Tool      string          `json:"tool,omitempty"`
	Args      json.RawMessage `json:"args,omitempty"`
	Command   []string        `json:"command,omitempty"`
	Cwd       string          `json:"cwd,omitempty"`
	Question  string          `json:"question,omitempty"`
	Choices   []string        `json:"choices,omitempty"`
	Initiator string          `json:"initiator,omitempty"`
	TimeoutMs int             `json:"timeoutMs,omitempty"`
	OnceOnly  bool            `json:"onceOnly,omitempty"`
	Durable   bool            `json:"durable,omitempty"`
	ShowsLink bool            `json:"showsLink,omitempty"`
	// WithdrawIfAbandoned is for the REST clients.
	WithdrawIfAbandoned bool `json:"withdrawIfAbandoned,omitempty"`
}

// order is one thing for a driver to do.
type order struct {
	Op      string            `json:"op"`
	Request request           `json:"request"`
	Body    string            `json:"body"`
	Headers map[string]string `json:"headers"`
	Secret  string            `json:"secret"`
	URL     string            `json:"url"`
	Rounds  int               `json:"rounds"`
}

// event is what a driver reports: pending and outage on the way, and then done or failed.
type event struct {
	Event, ID, Reason, Message, Note string
	Choices                          []string
	Times                            map[string][]float64
}

// driver makes one call at a time through one client.
type driver struct {
	start  func(order)
	abort  func()
	events chan event
}

// fault stands in for the next call of one step: "request", "wait" or "consume". If act fails, the client's connection breaks.
type fault struct {
	step string
	act  func(call func() error) error
	// forge, over REST, answers in approvald's place.
	forge http.HandlerFunc
}

type faults struct{ atomic.Pointer[fault] }

func (f *faults) take(step string) *fault {
	if next := f.Load(); next != nil && next.step == step && f.CompareAndSwap(next, nil) {
		return next
	}
	return nil
}

// restClients prepare the drivers that are programs of their own.
var restClients = map[string]func(testing.TB) *exec.Cmd{
	"python":       func(t testing.TB) *exec.Cmd { return python(t, "driver.py", "sync") },
	"python-async": func(t testing.TB) *exec.Cmd { return python(t, "driver.py", "async") },
	"typescript":   func(t testing.TB) *exec.Cmd { return typeScript(t, "driver.ts") },
}

func launchDriver(t testing.TB, cmd *exec.Cmd) *driver {
	orders, err := cmd.StdinPipe()
	require.NoError(t, err)
	output, sink, err := os.Pipe()
	require.NoError(t, err)
	defer sink.Close()
	cmd.Stdout = sink
	process := teststack.Launch(t, cmd)
	d := &driver{events: make(chan event, 64), abort: func() { process.Signal(os.Interrupt) }}
	d.start = func(o order) { _ = json.NewEncoder(orders).Encode(o) } // A driver that has exited says so below.
	go func() {
		defer output.Close()
		defer close(d.events)
		for lines := json.NewDecoder(output); ; {
			var e event
			if lines.Decode(&e) != nil {
				return
			}
			d.events <- e
		}
	}()
	return d
}

// faultyProxy returns the URL of a proxy to edge that applies the faults.
func faultyProxy(t *testing.T, edge *teststack.Edge, f *faults) string {
	target, err := url.Parse(edge.URL)
	require.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch next := f.take(strings.Replace(path.Base(r.URL.Path), "approvals", "request", 1)); {
		case next == nil:
			forward.ServeHTTP(w, r)
		case next.forge != nil:
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.forge(w, r)
		default:
			_ = next.act(func() error { forward.ServeHTTP(httptest.NewRecorder(), r); return nil })
			panic(http.ErrAbortHandler)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func goDriver(t *testing.T, stack *teststack.Stack, f *faults) *driver {
	interceptor := func(ctx context.Context, name string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
		call := func() error { return invoke(ctx, name, req, reply, conn, opts...) }
		if next := f.take(strings.ToLower(strings.TrimSuffix(path.Base(name), "Approval"))); next != nil {
			return next.act(call)
		}
		return call()
	}
	client, err := sdk.Dial(sdk.Config{Addr: stack.Addr, Token: stack.Token("agent"), DialOptions: []grpc.DialOption{grpc.WithUnaryInterceptor(interceptor)}})
	require.NoError(t, err)
	t.Cleanup(func() { client.Close() })
	d := &driver{events: make(chan event, 64)}
	d.start = func(o order) {
		ctx, cancel := context.WithCancel(t.Context())
		d.abort = cancel
		go func() {
			defer cancel()
			d.events <- eventOf(callSDK(ctx, client, o, d.events))
		}()
	}
	return d
}

func callSDK(ctx context.Context, client *sdk.Client, o order, events chan<- event) (*approvaldv1.Approval, error) {
	r := o.Request
	req := sdk.Request{
		ID: r.ID, Action: sdk.ToolCall(r.Tool, "", r.Args), Timeout: time.Duration(r.TimeoutMs) * time.Millisecond, OnceOnly: r.OnceOnly, Durable: r.Durable,
		Initiator: r.Initiator, Delivery: &approvaldv1.DeliveryOptions{RequesterShowsLink: r.ShowsLink},
		OnPending: func(approval *approvaldv1.Approval) { events <- event{Event: "pending", ID: approval.GetId()} },
		OnOutage:  func(error) { events <- event{Event: "outage"} },
	}
	if r.Command != nil {
		req.Action = sdk.Command(r.Cwd, r.Command...)
	} else if r.Question != "" {
		req.Action = sdk.Question(r.Question, r.Choices...)
	}
	switch o.Op {
	case "submit":
		return client.Submit(ctx, req)
	case "wait":
		return client.Wait(ctx, sdk.WaitRequest{ID: req.ID, Action: req.Action, OnPending: req.OnPending, OnOutage: req.OnOutage})
	}
	return client.Ask(ctx, req)
}

func eventOf(approval *approvaldv1.Approval, err error) event {
	if refused, ok := errors.AsType[*sdk.RefusedError](err); ok {
		return event{Event: "failed", Reason: words.Of(refused.Reason()), Message: refused.Error(), Note: refused.Note()}
	}
	switch {
	case errors.Is(err, context.Canceled):
		return event{Event: "failed", Reason: "aborted"}
	case sdk.IsUnreachable(err):
		return event{Event: "failed", Reason: "shutting-down"}
	case err != nil:
		return event{Event: "failed", Reason: words.Of(sdk.Reason(err)), Message: sdk.Message(err)}
	}
	outcome := approval.GetOutcome()
	return event{Event: "done", ID: approval.GetId(), Note: outcome.GetNote(), Choices: outcome.GetAnswer().GetChoices()}
}
