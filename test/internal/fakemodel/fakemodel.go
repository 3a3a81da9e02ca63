// Package fakemodel is a model API on loopback that makes scripted tool calls, for testing real coding agents.
// It speaks Anthropic's Messages API, OpenAI's Responses API and the Gemini API, all streamed.
package fakemodel

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
	"testing"
)

type object = map[string]any

// Call is one use of a tool.
type Call struct {
	Tool  string
	Input map[string]any
	// Found adds fields to Input that only the agent knows: each is the first match of its pattern in what the model is sent.
	Found map[string]string
}

// Server answers a scripted prompt with its calls, and anything else with "Done."
type Server struct {
	// URL is the API's address. As a proxy it refuses everything, so an agent can be kept off the network with it.
	URL string

	mu       sync.Mutex
	scripts  map[string][][]Call
	received [][]byte
}

// New starts a server that stops with the test.
func New(t testing.TB) *Server {
	s := &Server{scripts: map[string][][]Call{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", s.answer(streamMessage))
	mux.HandleFunc("POST /v1/responses", s.answer(streamResponse))
	mux.HandleFunc("POST /v1beta/models/{method}", s.answer(streamContent))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Script returns a new prompt. The model answers it with the first group of calls, their results with the next, and so on.
func (s *Server) Script(turns ...[]Call) (prompt string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	prompt = "task-" + rand.Text()[:8]
	s.scripts[prompt] = turns
	return prompt
}

// Received reports whether the model has been sent this text, as JSON spells it.
func (s *Server) Received(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.received, func(body []byte) bool { return bytes.Contains(body, []byte(text)) })
}

// request holds the conversation under each API's name for it.
type request struct {
	Messages, Input, Contents, Tools []json.RawMessage
}

// next takes the next turn of the script whose prompt the user gave last.
func (s *Server) next(body []byte, req request) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.received = append(s.received, body)
	if len(req.Tools) == 0 {
		return nil // The agent wants a title or a summary.
	}
	for _, message := range slices.Backward(slices.Concat(req.Messages, req.Input, req.Contents)) {
		var from struct{ Role string }
		if json.Unmarshal(message, &from) != nil || from.Role != "user" {
			continue
		}
		for prompt, turns := range s.scripts {
			if len(turns) > 0 && bytes.Contains(message, []byte(prompt)) {
				s.scripts[prompt] = turns[1:]
				for _, call := range turns[0] {
					for name, pattern := range call.Found {
						call.Input[name] = string(regexp.MustCompile(pattern).Find(body))
					}
				}
				return turns[0]
			}
		}
	}
	return nil
}

// emitter sends one server-sent event.
type emitter func(kind string, fields object)

func (s *Server) answer(stream func(emitter, []Call)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var req request
		body, err := io.ReadAll(r.Body)
		if err != nil || json.Unmarshal(body, &req) != nil {
			http.Error(w, "want a JSON request", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		stream(func(kind string, fields object) {
			if kind != "" {
				fields["type"] = kind
				fmt.Fprintf(w, "event: %s\n", kind)
			}
			fmt.Fprintf(w, "data: %s\n\n", encode(fields))
		}, s.next(body, req))
	}
}

func encode(value any) string {
	text, _ := json.Marshal(value) // Scripts hold only what JSON can.
	return string(text)
}

func streamMessage(emit emitter, calls []Call) {
	usage := object{"input_tokens": 1, "output_tokens": 1}
	emit("message_start", object{"message": object{"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": "fake", "content": []any{}, "usage": usage}})
	block := func(index int, start, delta object) {
		emit("content_block_start", object{"index": index, "content_block": start})
		emit("content_block_delta", object{"index": index, "delta": delta})
		emit("content_block_stop", object{"index": index})
	}
	reason := "tool_use"
	for i, call := range calls {
		block(i, object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": call.Tool, "input": object{}},
			object{"type": "input_json_delta", "partial_json": encode(call.Input)})
	}
	if len(calls) == 0 {
		reason = "end_turn"
		block(0, object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "Done."})
	}
	emit("message_delta", object{"delta": object{"stop_reason": reason}, "usage": usage})
	emit("message_stop", object{})
}

func streamResponse(emit emitter, calls []Call) {
	response := object{"id": "resp_" + rand.Text()}
	emit("response.created", object{"response": response})
	for _, call := range calls {
		emit("response.output_item.done", object{"item": object{"type": "function_call", "call_id": "call_" + rand.Text(), "name": call.Tool, "arguments": encode(call.Input)}})
	}
	if len(calls) == 0 {
		emit("response.output_item.done", object{"item": object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "Done."}}}})
	}
	emit("response.completed", object{"response": response})
}

func streamContent(emit emitter, calls []Call) {
	var parts []object
	for _, call := range calls {
		parts = append(parts, object{"functionCall": object{"name": call.Tool, "args": call.Input}})
	}
	if len(calls) == 0 {
		parts = []object{{"text": "Done."}}
	}
	emit("", object{"candidates": []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}}})
}
