package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const maxLine = 64 << 20

// The error codes of JSON-RPC.
const (
	codeParseError     = -32700
	codeInvalidRequest = -32600
	// codeNotAllowed is the gate's own, outside the range that JSON-RPC reserves.
	codeNotAllowed = 403
)

var errLongLine = fmt.Errorf("a message is over the limit of %d MiB", maxLine>>20)

type object = map[string]any

// message is the part of a JSON-RPC message that the gate looks at.
type message struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params jsontext.Value `json:"params"`
}

func (m message) isCall() bool { return strings.EqualFold(strings.TrimSpace(m.Method), "tools/call") }

func (m message) hasID() bool { return m.ID.Kind() == '"' || m.ID.Kind() == '0' }

type callParams struct {
	Name           string         `json:"name"`
	Arguments      jsontext.Value `json:"arguments"`
	InputResponses jsontext.Value `json:"inputResponses"`
	Task           jsontext.Value `json:"task"`
	Meta           struct {
		ProgressToken jsontext.Value `json:"progressToken"`
		Revision      jsontext.Value `json:"io.modelcontextprotocol/protocolVersion"`
	} `json:"_meta"`
}

// wantsTask reports whether the client expects a task in reply, and not the tool's result.
func (p callParams) wantsTask() bool { return p.Task.Kind() == '{' }

// inspect reads a message from the client, and refuses one that a server might read differently:
// some match names without regard to case, and they disagree about which of two wins.
func inspect(raw jsontext.Value) (m message, err error) {
	if err := json.Unmarshal(raw, &m); err != nil {
		return m, err
	}
	if err := checkSpelling(raw, "id", "method", "params"); err != nil || !m.isCall() {
		return m, err
	}
	if !m.hasID() {
		return m, errors.New("tools/call needs an id")
	}
	return m, errors.Join(checkSpelling(m.Params, "name", "arguments", "inputResponses"), checkTwins(m.Params))
}

func fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }

func checkSpelling(raw jsontext.Value, names ...string) error {
	var members map[string]jsontext.Value
	if json.Unmarshal(raw, &members) != nil || members == nil {
		return errors.New("want a JSON object")
	}
	for member := range members {
		for _, name := range names {
			if member != name && fold(member) == fold(name) {
				return fmt.Errorf("the name %q must be spelled %q", member, name)
			}
		}
	}
	return nil
}

// checkTwins refuses an object, at any depth, with two names that differ only in case.
func checkTwins(raw jsontext.Value) error {
	decoder := jsontext.NewDecoder(bytes.NewReader(raw))
	var open []map[string]bool
	for {
		container, count := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case token.Kind() == '{':
			open = append(open, map[string]bool{})
		case token.Kind() == '}':
			open = open[:len(open)-1]
		case container == '{' && count%2 == 0:
			seen, name := open[len(open)-1], token.String()
			if seen[fold(name)] {
				return fmt.Errorf("the name %q appears twice, in different case", name)
			}
			seen[fold(name)] = true
		}
	}
}

// key identifies an id or a progress token, however its sender escaped it.
func key(id jsontext.Value) string {
	var text string
	if json.Unmarshal(id, &text) == nil {
		return `"` + text
	}
	return string(id)
}

// readLine returns the next line without its surrounding space. It skips the whole of one that is too long.
func readLine(r *bufio.Reader) ([]byte, error) {
	var line []byte
	for {
		part, err := r.ReadSlice('\n')
		if len(line) <= maxLine {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case len(line) > maxLine:
			return nil, errLongLine
		case len(line) > 0:
			return bytes.TrimSpace(line), nil
		default:
			return nil, err
		}
	}
}

// outlet writes whole lines. It ignores errors: a side that has gone is noticed where it is read.
type outlet struct {
	mu sync.Mutex
	w  io.Writer
}

func (o *outlet) line(line []byte) { o.lineIf(line, func() bool { return true }) }

// lineIf decides and writes in one step, so that no later line overtakes this one.
func (o *outlet) lineIf(line []byte, wanted func() bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if wanted() {
		_, _ = o.w.Write(append(line, '\n'))
	}
}

// encode is given only values that were decoded or made here, which always encode.
func encode(value any) []byte {
	text, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
	return text
}

func failure(m message, code int, err error) object {
	reply := object{"jsonrpc": "2.0", "error": object{"code": code, "message": "approvald refused the message: " + err.Error()}}
	if m.hasID() && m.Method != "" {
		reply["id"] = m.ID
	}
	return reply
}

func textContent(text string) object { return object{"type": "text", "text": text} }

// toolError is a denial in the form that reaches the model.
func toolError(id jsontext.Value, params callParams, text string) object {
	if params.wantsTask() {
		// A client would reject any result but a task, and lose the text.
		return object{"jsonrpc": "2.0", "id": id, "error": object{"code": codeNotAllowed, "message": text}}
	}
	result := object{"isError": true, "content": []object{textContent(text)}}
	if params.Meta.Revision != nil {
		result["resultType"] = "complete"
	}
	return object{"jsonrpc": "2.0", "id": id, "result": result}
}
