package mcp

import (
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const methodProgress = "notifications/progress"

// replies follows what the server sends: the tools that it calls read-only, and the progress of forwarded calls.
type replies struct {
	mu sync.Mutex
	// listings holds the ids of the tools/list requests that are under way.
	listings map[string]bool
	readOnly map[string]bool
	// tokens holds the progress token of a forwarded call by its id, and offsets what to add to that token's values.
	tokens  map[string]string
	offsets map[string]float64
	// notes holds the note for a forwarded call by its id, and undelivered one for the next call of a tool.
	notes       map[string]allowNote
	undelivered map[string]string
}

func newReplies() *replies {
	return &replies{
		listings: map[string]bool{}, readOnly: map[string]bool{}, tokens: map[string]string{}, offsets: map[string]float64{},
		notes: map[string]allowNote{}, undelivered: map[string]string{},
	}
}

func (r *replies) expect(request message) {
	if request.Method == "tools/list" && request.hasID() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.listings[key(request.ID)] = true
	}
}

// shift keeps a call's progress rising, though the server will count from 0 after the gate has counted to sent.
func (r *replies) shift(id, token jsontext.Value, sent int) {
	if sent > 0 {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.tokens[key(id)], r.offsets[key(token)] = key(token), float64(sent+1)
	}
}

// forget ends the following of a request, and reports whether it was for the list of tools.
func (r *replies) forget(id jsontext.Value) (listing bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	listing = r.listings[key(id)]
	delete(r.offsets, r.tokens[key(id)])
	delete(r.tokens, key(id))
	delete(r.listings, key(id))
	delete(r.notes, key(id))
	return listing
}

func (r *replies) isReadOnly(tool string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.readOnly[tool]
}

// adjust notes a line from the server, and returns it as the client should get it.
func (r *replies) adjust(line []byte) []byte {
	switch m := identify(line); {
	case m.Method == "" && m.hasID():
		line = r.withNote(m.ID, line)
		if r.forget(m.ID) {
			r.noteTools(line)
		}
	case m.Method == "notifications/tools/list_changed":
		r.mu.Lock()
		defer r.mu.Unlock()
		clear(r.readOnly)
	case m.Method == methodProgress:
		if params := r.shifted(m.Params); params != nil {
			return encode(object{"jsonrpc": "2.0", "method": methodProgress, "params": params})
		}
	}
	return line
}

func (r *replies) noteTools(line []byte) {
	var listing struct {
		Result struct {
			Tools []struct {
				Name        string `json:"name"`
				Annotations struct {
					ReadOnly bool `json:"readOnlyHint"`
				} `json:"annotations"`
			} `json:"tools"`
		} `json:"result"`
	}
	err := json.Unmarshal(line, &listing)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, tool := range listing.Result.Tools {
		r.readOnly[tool.Name] = tool.Annotations.ReadOnly
	}
	if err != nil {
		clear(r.readOnly)
	}
}

// shifted returns nil for progress that needs no change.
func (r *replies) shifted(raw jsontext.Value) (params map[string]jsontext.Value) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if json.Unmarshal(raw, &params) != nil {
		return nil
	}
	offset, followed := r.offsets[key(params["progressToken"])]
	if !followed {
		return nil
	}
	for _, name := range []string{"progress", "total"} {
		var value float64
		if params[name].Kind() == '0' && json.Unmarshal(params[name], &value) == nil {
			params[name] = encode(value + offset)
		}
	}
	return params
}
