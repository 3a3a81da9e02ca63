package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/gate"
	"github.com/approvald/approvald/cmd/approvalctl/internal/pass"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const (
	maxHeld          = 256
	progressInterval = 5 * time.Second

	clientGone    = sdk.Withdrawal("The MCP client has gone.")
	serverGone    = sdk.Withdrawal("The MCP server has ended.")
	callCancelled = sdk.Withdrawal("The MCP client cancelled the call.")
)

// proxy relays messages between a client and a server, and holds each tool call until it is allowed.
type proxy struct {
	options
	cwd, session   string
	client, server outlet
	replies        *replies

	mu sync.Mutex
	// held withdraws the calls that wait, by id. It is nil once the proxy stops.
	held    map[string]context.CancelCauseFunc
	waiting sync.WaitGroup

	// last is the turn of the latest call. Only the reader of the client touches it.
	last *turn
}

// relay hands each line to handle, until r ends.
func relay(r io.Reader, handle func([]byte), tooLong func()) {
	for lines := bufio.NewReaderSize(r, 64<<10); ; {
		switch line, err := readLine(lines); {
		case errors.Is(err, errLongLine):
			tooLong()
		case err != nil:
			return
		case len(line) > 0:
			handle(line)
		}
	}
}

func (p *proxy) fromServer(line []byte) { p.client.line(p.replies.adjust(line)) }

func (p *proxy) fromClient(line []byte) {
	if !jsontext.Value(line).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		p.client.line(encode(failure(message{}, codeParseError, errors.New("it is not one JSON value"))))
		return
	}
	// In JSON a carriage return is mere space, but to some servers it would begin another message.
	line = bytes.ReplaceAll(line, []byte("\r"), []byte(" "))
	if line[0] == '[' {
		p.batch(line)
		return
	}
	m, err := inspect(line)
	switch {
	case err == nil && m.isCall():
		err = p.call(m, line)
	case err == nil && !p.withdraws(m):
		p.replies.expect(m)
		p.server.line(line)
	}
	if err != nil {
		p.client.line(encode(failure(identify(line), codeInvalidRequest, err)))
	}
}

// identify finds whom to answer about a message that was refused.
func identify(raw jsontext.Value) (m message) {
	_ = json.Unmarshal(raw, &m, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return m
}

// batch forwards a batch only if it holds no tool call.
func (p *proxy) batch(line []byte) {
	var (
		items    []jsontext.Value
		messages []message
	)
	refusal := json.Unmarshal(line, &items, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for _, item := range items {
		m, err := inspect(item)
		if m.isCall() {
			err = errors.New("send tools/call on its own, not in a batch")
		}
		refusal, messages = cmp.Or(refusal, err), append(messages, identify(item))
	}
	var failures []object
	for _, m := range messages {
		p.withdraws(m)
		if refusal != nil && (m.hasID() || m.isCall() || m.Method == "") {
			failures = append(failures, failure(m, codeInvalidRequest, refusal))
		}
	}
	if refusal == nil {
		p.server.line(line)
	} else if len(failures) > 0 {
		p.client.line(encode(failures))
	}
}

// withdraws reports whether m cancels a held call, which the server then never hears of.
func (p *proxy) withdraws(m message) bool {
	var params struct {
		ID jsontext.Value `json:"requestId"`
	}
	if m.Method != "notifications/cancelled" || json.Unmarshal(m.Params, &params) != nil {
		return false
	}
	p.replies.forget(params.ID)
	p.mu.Lock()
	defer p.mu.Unlock()
	cancel, held := p.held[key(params.ID)]
	if held {
		cancel(callCancelled)
	}
	return held
}

func (p *proxy) call(m message, line []byte) error {
	var params callParams
	if json.Unmarshal(m.Params, &params) != nil || params.Name == "" {
		return errors.New("tools/call needs the name of a tool")
	}
	passes := slices.Contains(p.pass, params.Name) || p.trustReadOnly && p.replies.isReadOnly(params.Name)
	if passes && p.last.isOver() {
		p.server.line(line)
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.held == nil:
		return errors.New("the server is stopping")
	case p.held[key(m.ID)] != nil:
		return errors.New("a call with this id is already waiting")
	case len(p.held) >= maxHeld:
		return fmt.Errorf("%d calls are already waiting, which is the limit", maxHeld)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	turn := p.last.next()
	p.held[key(m.ID)], p.last = cancel, turn
	p.waiting.Go(func() {
		defer cancel(nil)
		defer turn.leave()
		if passes || p.allowed(ctx, m, params, turn) {
			<-turn.ahead
			p.server.lineIf(line, func() bool { return p.release(ctx, m) })
		}
	})
	return nil
}

// allowed asks about a call, and answers the client if it is refused.
func (p *proxy) allowed(ctx context.Context, m message, params callParams, turn *turn) bool {
	progress := &progress{client: &p.client, token: params.Meta.ProgressToken}
	req := p.question(params)
	req.OnPending = func(approval *approvaldv1.Approval) {
		turn.leave()
		progress.start(ctx, cli.Link(approval))
	}
	note, err := gate.Ask(ctx, req, "")
	sent := progress.stop()
	if err != nil {
		p.client.lineIf(encode(toolError(m.ID, params, gate.Explain(err))), func() bool { return p.release(ctx, m) })
		return false
	}
	p.replies.shift(m.ID, params.Meta.ProgressToken, sent)
	if !req.IgnoresAllowNote {
		p.replies.addNote(m.ID, params, note)
	}
	return true
}

// release ends the holding of a call, and reports whether the client still wants it.
func (p *proxy) release(ctx context.Context, m message) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.held, key(m.ID))
	return ctx.Err() == nil
}

func (p *proxy) question(params callParams) sdk.Request {
	plugin := gate.Plugin(params.Name, fmt.Sprintf("An MCP client wants to call %s on the server %s.", params.Name, p.name))
	plugin.PluginId, plugin.ToolName, plugin.Cwd = gate.ServerID(p.name), params.Name, p.cwd
	plugin.ArgumentsJson = gate.Arguments(params.Arguments)
	workspace := pass.Project(p.cwd).Workspace()
	workspace.Url = pass.URL(params.Arguments)
	// No grant is bound to the answers that come with a repeated call, so a person has to see them.
	repeated := params.InputResponses != nil
	if repeated {
		plugin.Detail = "The client's answers to the server's questions: " + gate.Arguments(params.InputResponses)
	}
	return sdk.Request{
		Action:  &approvaldv1.Action{Kind: &approvaldv1.Action_Plugin{Plugin: plugin}, SessionKey: p.session, Workspace: workspace},
		Timeout: time.Duration(p.timeout), OnceOnly: repeated, IgnoresAllowNote: params.wantsTask(),
	}
}

// withdrawAll cancels the held calls and takes no more.
func (p *proxy) withdrawAll(why sdk.Withdrawal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, cancel := range p.held {
		cancel(why)
	}
	p.held = nil
}

// progress tells a client that asked for it that its call is still waiting.
type progress struct {
	client  *outlet
	token   jsontext.Value
	cancel  context.CancelFunc
	running sync.WaitGroup
	sent    int
}

func (p *progress) start(ctx context.Context, link string) {
	p.stop()
	if p.token.Kind() != '"' && p.token.Kind() != '0' {
		return
	}
	text := "Waiting for approval"
	if link != "" {
		text += ": " + link
	}
	ctx, p.cancel = context.WithCancel(ctx)
	p.running.Go(func() {
		for ticks := time.Tick(progressInterval); ; {
			p.sent++
			p.client.line(encode(object{"jsonrpc": "2.0", "method": methodProgress, "params": object{"progressToken": p.token, "progress": p.sent, "message": text}}))
			select {
			case <-ticks:
			case <-ctx.Done():
				return
			}
		}
	})
}

// stop returns the last value that was sent.
func (p *progress) stop() int {
	if p.cancel != nil {
		p.cancel()
	}
	p.running.Wait()
	return p.sent
}
