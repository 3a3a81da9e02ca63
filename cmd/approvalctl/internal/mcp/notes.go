package mcp

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// allowNote is a reviewer's note on an allowed call, which is added to the server's reply for the model to read.
type allowNote struct{ tool, text string }

// addNote also picks up a note that an earlier round of the call could not deliver.
func (r *replies) addNote(id jsontext.Value, params callParams, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	text = strings.TrimSpace(r.undelivered[params.Name] + "\n" + text)
	delete(r.undelivered, params.Name)
	if text != "" {
		r.notes[key(id)] = allowNote{params.Name, text}
	}
}

// withNote returns a reply with the note of its call, if there is one.
func (r *replies) withNote(id jsontext.Value, line []byte) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	note, noted := r.notes[key(id)]
	var reply, body map[string]jsontext.Value
	if !noted || json.Unmarshal(line, &reply) != nil {
		return line
	}
	var (
		content []jsontext.Value
		message string
	)
	switch {
	case json.Unmarshal(reply["error"], &body) == nil && json.Unmarshal(body["message"], &message) == nil:
		body["message"] = encode(message + "\n" + note.text)
		reply["error"] = encode(body)
	case json.Unmarshal(reply["result"], &body) == nil && json.Unmarshal(body["content"], &content) == nil:
		body["content"] = encode(append(content, encode(textContent(note.text))))
		reply["result"] = encode(body)
	default:
		// The server wants input first, and the client will repeat the call.
		r.undelivered[note.tool] = note.text
		return line
	}
	return encode(reply)
}
