package mcp

import "sync"

// turn is a call's place in line, so that the server gets calls in the order in which the client sent them.
// A call leaves the line when it is forwarded or refused, or starts to wait for a person.
type turn struct {
	// ahead is closed once every earlier call has left the line, and done once this one has too.
	ahead, done chan struct{}
	once        sync.Once
}

func firstTurn() *turn {
	t := &turn{done: make(chan struct{})}
	close(t.done)
	return t
}

func (t *turn) next() *turn { return &turn{ahead: t.done, done: make(chan struct{})} }

func (t *turn) isOver() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

func (t *turn) leave() {
	t.once.Do(func() {
		go func() {
			<-t.ahead
			close(t.done)
		}()
	})
}
