package gateway

import (
	"errors"
	"slices"

	"github.com/coder/websocket"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/heap"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

// maxWrongRoles is how many calls in a row may be for the other role.
const maxWrongRoles = 10

// call is one request on a socket.
type call struct {
	*socket
	request wire.Request
	size    int
	// repeatable starts as the method's.
	repeatable bool
	// answered keeps a request's verdict from following the error of a step that has panicked.
	answered bool
}

// deferred is the part of a call that may block, as a handler's result.
type deferred func() (any, error)

// awaiting is a handler's result that leaves the call open, for a callback to answer.
type awaiting struct{}

// followed is a handler's result whose then runs once payload is on its way, to send the events that follow it.
type followed struct {
	payload any
	then    func()
}

func (s *socket) dispatch(frame []byte) {
	request, err := wire.DecodeRequest(frame)
	if errors.Is(err, wire.ErrNotJSON) {
		return
	}
	c := &call{socket: s, request: request, size: len(frame)}
	var m method
	if err == nil {
		m, err = c.admit()
	}
	if err != nil {
		c.fail(err)
		if s.wrongRoles > maxWrongRoles {
			s.close(websocket.StatusPolicyViolation, "repeated unauthorized calls", 0)
		}
		return
	}
	c.repeatable = m.repeatable
	step := func() (any, error) { return m.handle(c) }
	if m.ordered || m.multiplexed && c.size <= maxMultiplexedBytes {
		c.run(step)
	} else {
		go c.runOnNewStack(step)
	}
}

// admit finds the method, checks the caller against it, and counts the call as open.
func (c *call) admit() (method, error) {
	m, known := methods[string(c.request.Method)]
	switch {
	case c.request.Method == handshakeMethod:
		return m, wire.Invalid("connect is only valid as the first request")
	case !known:
		return m, wire.Invalid("unknown method: %s", c.request.Method)
	case m.role != "" && m.role != c.hello.GetRole():
		c.wrongRoles++
		return m, wire.Invalid("unauthorized role: %s", c.hello.GetRole())
	}
	c.wrongRoles = 0
	if m.scope != "" && !c.hasScope(m.scope) {
		return m, wire.MissingScope(m.scope)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closing:
		return m, unavailable("the connection is closing; reconnect", true)
	case c.openCalls >= maxOpenCalls || c.openCallBytes+c.size > maxOpenCallBytes:
		return m, unavailable("too many calls are open on this connection; wait for some to end", true)
	}
	c.openCalls++
	c.openCallBytes += c.size
	return m, nil
}

func (s *socket) hasScope(scope string) bool {
	return slices.Contains(s.hello.GetEffectiveScopes(), scope)
}

// runOnNewStack is run for the first function of a goroutine.
func (c *call) runOnNewStack(step deferred) {
	heap.GrowStack()
	c.run(step)
}

// run takes one step of the call and answers, unless another step follows.
func (c *call) run(step deferred) {
	if c.answered {
		return
	}
	result, err := c.guard(step)
	var then func()
	switch result := result.(type) {
	case awaiting:
		return
	case deferred:
		go c.runOnNewStack(result)
		return
	case followed:
		c.reply(result.payload)
		then = result.then
	default:
		if err != nil {
			c.fail(err)
		} else {
			c.reply(result)
		}
	}

	c.answered = true
	c.mu.Lock()
	c.openCallBytes -= c.size
	c.openCalls--
	if c.openCalls == 0 && c.idle != nil {
		close(c.idle)
	}
	c.mu.Unlock()
	if then != nil {
		then()
	}
}

// guard keeps a fault in one call from ending every socket of the process.
func (c *call) guard(step deferred) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.options.Log.Error("a call panicked", zap.String("method", string(c.request.Method)), zap.Any("cause", cause), zap.Stack("stack"))
			result, err = nil, unavailable("internal error; see approval-edge's log", false)
		}
	}()
	return step()
}

// reply sends a response. A two-phase request sends its first one by itself.
func (c *call) reply(payload any) {
	c.send(wire.Success(c.request.ID, payload))
}

func (c *call) fail(err error) {
	c.send(wire.Failure(c.request.ID, clientError(err, c.repeatable)))
}

func (c *call) invalidParams(cause error) error {
	return wire.Invalid("invalid %s params: %v", c.request.Method, cause)
}
