package conversation

import "sync"

const maxRecent = 1024

type eventKey struct{ channel, chat, sender, id string }

// recent remembers the responses to the last events, so that a worker which got none can ask again
// without redeeming an invite, or toggling a choice, twice.
type recent[Response any] struct {
	mu      sync.Mutex
	entries map[eventKey]*remembered[Response]
	ring    [maxRecent]eventKey
	next    int
}

type remembered[Response any] struct {
	mu       sync.Mutex
	done     bool
	response Response
}

// once calls handle unless it has succeeded for this event. An event without an id is always handled.
func (r *recent[Response]) once(key eventKey, handle func() (Response, error)) (Response, error) {
	if key.id == "" {
		return handle()
	}
	entry := r.entry(key)
	entry.mu.Lock()
	defer entry.mu.Unlock()
	var err error
	if !entry.done {
		entry.response, err = handle()
		entry.done = err == nil
	}
	return entry.response, err
}

func (r *recent[Response]) entry(key eventKey) *remembered[Response] {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		r.entries = map[eventKey]*remembered[Response]{}
	}
	if r.entries[key] == nil {
		delete(r.entries, r.ring[r.next])
		r.entries[key], r.ring[r.next], r.next = &remembered[Response]{}, key, (r.next+1)%maxRecent
	}
	return r.entries[key]
}
