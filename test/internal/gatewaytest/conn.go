// Package gatewaytest is a client of the OpenClaw gateway protocol for tests. It shares no code with edge.
// Conn returns errors, for load and fault tests; Client fails the test instead.
package gatewaytest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/coder/websocket"
)

// Event is an event frame. Seq is 0 if it had none.
type Event struct {
	Name    string
	Payload Value
	Seq     int64
}

type frame struct {
	Type, ID, Event string
	Payload         Value
	Seq             int64
	Error           *Error
}

// Conn is one socket.
type Conn struct {
	// Challenge is the payload of connect.challenge, and Hello that of hello-ok.
	Challenge, Hello Value

	options Options
	ws      *websocket.Conn
	closed  chan struct{}
	cause   error // Set before closed is.

	mu      sync.Mutex
	lastID  int
	pending map[string]*Reply
	events  []Event
	changed chan struct{}
}

// Dial opens a socket and reads the challenge, but sends nothing.
func Dial(ctx context.Context, url string, options Options) (*Conn, error) {
	ws, _, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPHeader: options.Header, HTTPClient: options.HTTPClient}) //nolint:bodyclose // The library owns the body.
	if err != nil {
		return nil, err
	}
	ws.SetReadLimit(-1)
	c := &Conn{options: options, ws: ws, closed: make(chan struct{}), pending: map[string]*Reply{}, changed: make(chan struct{})}
	challenge, err := c.read(ctx)
	if err != nil {
		c.Close()
		return nil, err
	}
	c.Challenge = challenge.Payload
	go c.receive()
	return c, nil
}

// Connect is Dial and Handshake. A refusal is an *Error.
func Connect(ctx context.Context, url string, options Options) (*Conn, error) {
	c, err := Dial(ctx, url, options)
	if err != nil {
		return nil, err
	}
	if err := c.Handshake(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Handshake sends connect.
func (c *Conn) Handshake(ctx context.Context) (err error) {
	c.Hello, err = c.Call(ctx, "connect", c.options.params(c.Challenge))
	return err
}

func (c *Conn) read(ctx context.Context) (received frame, err error) {
	_, text, err := c.ws.Read(ctx)
	if err == nil {
		err = json.Unmarshal(text, &received)
	}
	return received, err
}

func (c *Conn) receive() {
	defer close(c.closed)
	for {
		received, err := c.read(context.Background())
		if err != nil {
			c.cause = err
			return
		}
		event := Event{received.Event, received.Payload, received.Seq}
		if received.Type == "event" && c.options.OnEvent != nil {
			c.options.OnEvent(c, event)
			continue
		}
		c.mu.Lock()
		if received.Type == "event" {
			c.events = append(c.events, event)
			close(c.changed)
			c.changed = make(chan struct{})
		} else if reply := c.pending[received.ID]; reply != nil {
			if received.Payload.Str("status") != "accepted" {
				delete(c.pending, received.ID)
			}
			reply.frames <- received
		}
		c.mu.Unlock()
	}
}

// Reply is the responses to one request: one, or two for a two-phase approval.
type Reply struct {
	conn   *Conn
	frames chan frame
}

// Expect returns the Reply for a request id, for a frame that is sent with Send.
func (c *Conn) Expect(id string) *Reply {
	reply := &Reply{conn: c, frames: make(chan frame, 2)}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pending[id] = reply
	return reply
}

// Send writes one text frame as it is.
func (c *Conn) Send(ctx context.Context, text []byte) error {
	return c.ws.Write(ctx, websocket.MessageText, text)
}

// Start sends a request. If that fails, the socket is closed and Next says so.
func (c *Conn) Start(ctx context.Context, method string, params any) *Reply {
	c.mu.Lock()
	c.lastID++
	request := Params{"type": "req", "id": strconv.Itoa(c.lastID), "method": method}
	c.mu.Unlock()
	if params != nil {
		request["params"] = params
	}
	reply := c.Expect(request["id"].(string))
	text, err := json.Marshal(request)
	if err != nil {
		panic(err)
	}
	_ = c.Send(ctx, text)
	return reply
}

// Next returns the next response. An error frame is an *Error.
func (r *Reply) Next(ctx context.Context) (Value, error) {
	var response frame
	select {
	case response = <-r.frames:
	case <-ctx.Done():
		return Value{}, ctx.Err()
	case <-r.conn.closed:
		if len(r.frames) == 0 {
			return Value{}, fmt.Errorf("the socket closed: %w", r.conn.cause)
		}
		response = <-r.frames
	}
	if response.Error != nil {
		return Value{}, response.Error
	}
	return response.Payload, nil
}

// Call sends a request and returns its first response.
func (c *Conn) Call(ctx context.Context, method string, params any) (Value, error) {
	return c.Start(ctx, method, params).Next(ctx)
}

// Events returns the events so far, without the challenge.
func (c *Conn) Events() []Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.events)
}

// Event returns the payload of the first past or future event of this name that match accepts.
func (c *Conn) Event(ctx context.Context, name string, match func(Value) bool) (Value, error) {
	for seen, open := 0, true; ; {
		c.mu.Lock()
		events, changed := c.events, c.changed
		c.mu.Unlock()
		for ; seen < len(events); seen++ {
			if event := events[seen]; event.Name == name && match(event.Payload) {
				return event.Payload, nil
			}
		}
		if !open {
			return Value{}, fmt.Errorf("the socket closed: %w", c.cause)
		}
		select {
		case <-changed:
		case <-c.closed:
			open = false
		case <-ctx.Done():
			return Value{}, ctx.Err()
		}
	}
}

// Closed waits for the socket to end, and returns the server's close code, or -1 if it sent none.
func (c *Conn) Closed(ctx context.Context) (int, error) {
	select {
	case <-c.closed:
		return int(websocket.CloseStatus(c.cause)), nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// Close drops the socket without a goodbye.
func (c *Conn) Close() { _ = c.ws.CloseNow() }

// IsOpen reports whether the socket has yet to end.
func (c *Conn) IsOpen() bool {
	select {
	case <-c.closed:
		return false
	default:
		return true
	}
}
