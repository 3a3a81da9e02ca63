package gateway

import (
	"context"

	"github.com/approvald/approvald/services/edge/internal/wire"
)

// streamKey names a subscription of one socket: a session's key, or a label that the client chose.
type streamKey struct {
	bridged bool
	name    string
}

// stream is a subscription that its client can end.
type stream struct {
	key    streamKey
	ctx    context.Context
	cancel context.CancelFunc
}

// openStream replaces the subscription under key.
func (s *socket) openStream(key streamKey) (*stream, error) {
	s.cancelStream(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.streams) >= maxStreams {
		return nil, wire.Invalid("a connection may have at most %d subscriptions; end one first", maxStreams)
	}
	if s.streams == nil {
		s.streams = map[streamKey]*stream{}
	}
	opened := &stream{key: key}
	opened.ctx, opened.cancel = context.WithCancel(s.ctx)
	s.streams[key] = opened
	return opened, nil
}

func (s *socket) cancelStream(key streamKey) {
	s.mu.Lock()
	current := s.streams[key]
	s.mu.Unlock()
	if current != nil {
		s.dropStream(current)
	}
}

// dropStream ends st, and leaves alone a subscription that has taken its key.
func (s *socket) dropStream(st *stream) {
	s.events.Lock()
	st.cancel()
	s.events.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.streams[st.key] == st {
		delete(s.streams, st.key)
	}
}

// broadcastOn sends an event unless st has been dropped, so that none follows the answer to an unsubscribe.
func (s *socket) broadcastOn(st *stream, name string, payload any) {
	s.events.Lock()
	defer s.events.Unlock()
	if st.ctx.Err() == nil {
		s.seq++
		s.send(&wire.Event{Event: name, Payload: payload, Seq: s.seq})
	}
}
