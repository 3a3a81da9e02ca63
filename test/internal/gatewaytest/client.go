package gatewaytest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience is how long a Client waits for something that should happen at once, on a loaded machine.
const patience = 60 * time.Second

// Client is a Conn that belongs to a test. Its methods fail the test where Conn's would return an error.
type Client struct {
	*Conn
	t testing.TB
}

// Open is Dial. The socket is closed when the test ends.
func Open(t testing.TB, url string, options Options) *Client {
	t.Helper()
	c := &Client{t: t}
	var err error
	c.Conn, err = Dial(c.ctx(), url, options)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func (c *Client) ctx() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	c.t.Cleanup(cancel)
	return ctx
}

// Device returns the device of the client's options.
func (c *Client) Device() *Device { return c.options.Device }

// Admitted sends connect, which must succeed.
func (c *Client) Admitted() *Client {
	c.t.Helper()
	require.NoError(c.t, c.Handshake(c.ctx()))
	return c
}

// Refused sends connect, which must get an error frame.
func (c *Client) Refused() *Error {
	c.t.Helper()
	return c.errorFrame(c.Handshake(c.ctx()))
}

func (c *Client) errorFrame(err error) (fault *Error) {
	c.t.Helper()
	require.ErrorAs(c.t, err, &fault)
	return fault
}

// Begin is Start.
func (c *Client) Begin(method string, params any) *Reply { return c.Start(c.ctx(), method, params) }

// Result returns the next response, which must be a success.
func (c *Client) Result(reply *Reply) Value {
	c.t.Helper()
	payload, err := reply.Next(c.ctx())
	require.NoError(c.t, err)
	return payload
}

// Failure returns the next response, which must be an error frame.
func (c *Client) Failure(reply *Reply) *Error {
	c.t.Helper()
	_, err := reply.Next(c.ctx())
	return c.errorFrame(err)
}

// Must makes a call that must succeed.
func (c *Client) Must(method string, params any) Value {
	c.t.Helper()
	return c.Result(c.Begin(method, params))
}

// Fails makes a call that must get an error frame.
func (c *Client) Fails(method string, params any) *Error {
	c.t.Helper()
	return c.Failure(c.Begin(method, params))
}

// Ask makes a two-phase request, which must be accepted. Result of the Reply is then the verdict.
func (c *Client) Ask(method string, params Params) (id string, verdict *Reply) {
	c.t.Helper()
	params["twoPhase"] = true
	verdict = c.Begin(method, params)
	accepted := c.Result(verdict)
	require.Equal(c.t, "accepted", accepted.Str("status"), "%s", accepted)
	return accepted.Str("id"), verdict
}

// Bridge calls a gRPC method such as "DeviceService/WhoAmI" through approvald.call, which must succeed.
func (c *Client) Bridge(method string, request Params) Value {
	c.t.Helper()
	return c.Must("approvald.call", Params{"method": "approvald.v1." + method, "request": request})
}

// Await returns the payload of the first past or future event of this name that has each wanted string.
// wanted is pairs of a path and the string at it.
func (c *Client) Await(name string, wanted ...string) Value {
	c.t.Helper()
	payload, err := c.Event(c.ctx(), name, func(payload Value) bool {
		for i := 0; i < len(wanted); i += 2 {
			if payload.Str(wanted[i]) != wanted[i+1] {
				return false
			}
		}
		return true
	})
	require.NoError(c.t, err, "waiting for %s %v", name, wanted)
	return payload
}

// Received returns the payloads of the events of this name so far.
func (c *Client) Received(name string) (payloads []Value) {
	for _, event := range c.Events() {
		if event.Name == name {
			payloads = append(payloads, event.Payload)
		}
	}
	return payloads
}

// CloseCode waits for the server to close the socket.
func (c *Client) CloseCode() int {
	c.t.Helper()
	code, err := c.Closed(c.ctx())
	require.NoError(c.t, err, "the socket is still open")
	return code
}
